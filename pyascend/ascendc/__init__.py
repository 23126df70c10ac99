"""Ascend C's vector instructions on the host. A call that the device would garble is refused."""

from pyascend._bindings import vector_call as _vector_call
from pyascend._bindings.instructions import (
    And,
    Ands,
    Compare,
    Compares,
    Duplicate,
    GetCmpMask,
    Not,
    Or,
    Ors,
    Select,
    SetCmpMask,
)
from pyascend._errors import AscendCError
from pyascend._namespace import public_dir as _public_dir
from pyascend._rules.ascendc_types import (
    CMPMODE,
    DEFAULT_BINARY_CONFIG,
    SELMODE,
    BinaryConfig,
    BinaryDefaultType,
    BinaryRepeatParams,
    UnaryRepeatParams,
)
from pyascend.ascendc import _front_end
from pyascend.ascendc._local_tensor import LocalTensor
from pyascend.ascendc._mask_state import ResetMask, SetMaskCount, SetMaskNorm, SetVectorMask

__all__ = [
    "CMPMODE",
    "DEFAULT_BINARY_CONFIG",
    "MASK_PLACEHOLDER",
    "SELMODE",
    "And",
    "Ands",
    "AscendCError",
    "BinaryConfig",
    "BinaryDefaultType",
    "BinaryRepeatParams",
    "Compare",
    "CompareScalar",
    "Compares",
    "Duplicate",
    "GetCmpMask",
    "LocalTensor",
    "Not",
    "Or",
    "Ors",
    "ResetMask",
    "Select",
    "SetCmpMask",
    "SetMaskCount",
    "SetMaskNorm",
    "SetVectorMask",
    "UnaryRepeatParams",
]
__dir__ = _public_dir(globals())

MASK_PLACEHOLDER = 0
CompareScalar = Compares  # CANN's older name

_vector_call.set_front_end(_front_end)
