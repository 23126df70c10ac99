"""CANN's operators that make and use masks, and Ascend C's mask instructions, on the host CPU.

pyascend          one call on arrays: lt, eq, bitwise_or, logical_and, where, masked_fill, any...
pyascend.aclnn    CANN's two-phase operator calls
pyascend.acl      tensors, scalars, memory and streams
pyascend.ascendc  Ascend C's vector instructions: Compare, Select, Ors and their neighbours
pyascend.torch    check a PyTorch model against a chip; it imports torch
"""

import importlib as _importlib
import pkgutil as _pkgutil
import typing as _typing

from pyascend import _build

# In a checkout this folder shadows the installed package, which has the compiled modules.
__path__ = _pkgutil.extend_path(__path__, __name__)
__version__ = _build.verified_version(__path__)

from pyascend import _settings
from pyascend._bindings.functions import (
    all as all,
    any as any,
    argwhere,
    bitwise_and,
    bitwise_and_,
    bitwise_not,
    bitwise_not_,
    bitwise_or,
    bitwise_or_,
    bitwise_xor,
    bitwise_xor_,
    count_nonzero,
    eq,
    eq_,
    ge,
    ge_,
    gt,
    gt_,
    isclose,
    isfinite,
    isinf,
    isnan,
    le,
    le_,
    logical_and,
    logical_and_,
    logical_not,
    logical_not_,
    logical_or,
    logical_or_,
    logical_xor,
    logical_xor_,
    lt,
    lt_,
    masked_assign_,
    masked_fill,
    masked_fill_,
    masked_index,
    masked_scatter,
    masked_scatter_,
    masked_select,
    ne,
    ne_,
    nonzero,
    set_general_path as _set_general_path,
    where,
)
from pyascend._calls import one_call as _one_call
from pyascend._errors import AclnnError
from pyascend._explain import Explanation, explain
from pyascend._interop import threadpoolctl as _threadpoolctl
from pyascend._namespace import public_dir as _public_dir
from pyascend._settings import (
    get_isa,
    get_num_threads,
    get_platform,
    get_toolkit_path,
    set_num_threads,
    set_platform,
    show_config,
    use_platform,
)
from pyascend._shapes import infer_shape
from pyascend._verdict.examination import Verdict, verdict

__all__ = [
    "AclnnError",
    "Explanation",
    "Verdict",
    "argwhere",
    "bitwise_and",
    "bitwise_and_",
    "bitwise_not",
    "bitwise_not_",
    "bitwise_or",
    "bitwise_or_",
    "bitwise_xor",
    "bitwise_xor_",
    "count_nonzero",
    "eq",
    "eq_",
    "explain",
    "ge",
    "ge_",
    "get_isa",
    "get_num_threads",
    "get_platform",
    "get_toolkit_path",
    "gt",
    "gt_",
    "infer_shape",
    "isclose",
    "isfinite",
    "isinf",
    "isnan",
    "le",
    "le_",
    "logical_and",
    "logical_and_",
    "logical_not",
    "logical_not_",
    "logical_or",
    "logical_or_",
    "logical_xor",
    "logical_xor_",
    "lt",
    "lt_",
    "masked_assign_",
    "masked_fill",
    "masked_fill_",
    "masked_index",
    "masked_scatter",
    "masked_scatter_",
    "masked_select",
    "ne",
    "ne_",
    "nonzero",
    "set_num_threads",
    "set_platform",
    "show_config",
    "use_platform",
    "verdict",
    "where",
]

_SUBMODULES = ("acl", "aclnn", "ascendc")  # imported on first use, to keep start-up short
# These two are not in __all__, or `from pyascend import *` would hide the built-ins.
__dir__ = _public_dir(globals(), (*_SUBMODULES, "any", "all"))

_set_general_path(_one_call.general_path)
_settings.read_environment()
_threadpoolctl.register(__version__)

if _typing.TYPE_CHECKING:
    from pyascend import acl as acl, aclnn as aclnn, ascendc as ascendc, torch as torch
else:

    def __getattr__(name: str) -> object:
        if name in (*_SUBMODULES, "torch"):  # dir() omits it, or tools would import torch
            return _importlib.import_module(f"pyascend.{name}")
        raise AttributeError(f"module 'pyascend' has no attribute {name!r}")
