"""Ascend C's vector instructions on the host. A call that the device would garble is refused."""

import typing as _typing

from pyascend._bindings import vector_call as _vector_call
from pyascend._bindings.instructions import (
    And as And,
    Ands as Ands,
    Compare as Compare,
    Compares as Compares,
    Duplicate as Duplicate,
    GetCmpMask as GetCmpMask,
    Not as Not,
    Or as Or,
    Ors as Ors,
    Select as Select,
    SetCmpMask as SetCmpMask,
)
from pyascend._errors import AscendCError as AscendCError
from pyascend._namespace import public_dir as _public_dir
from pyascend._rules.ascendc_types import (
    CMPMODE as CMPMODE,
    DEFAULT_BINARY_CONFIG as DEFAULT_BINARY_CONFIG,
    SELMODE as SELMODE,
    BinaryConfig as BinaryConfig,
    BinaryDefaultType as BinaryDefaultType,
    BinaryRepeatParams as BinaryRepeatParams,
    UnaryRepeatParams as UnaryRepeatParams,
)
from pyascend.ascendc import _front_end
from pyascend.ascendc._local_tensor import LocalTensor as LocalTensor
from pyascend.ascendc._mask_state import (
    ResetMask as ResetMask,
    SetMaskCount as SetMaskCount,
    SetMaskNorm as SetMaskNorm,
    SetVectorMask as SetVectorMask,
)

MASK_PLACEHOLDER = 0
CompareScalar = Compares  # CANN's older name

_vector_call.set_front_end(_front_end)

if not _typing.TYPE_CHECKING:  # a checker would take a computed __all__ to export nothing
    __all__ = [name for name in dir() if not name.startswith("_")]
    __dir__ = _public_dir(globals())
