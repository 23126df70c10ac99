"""CANN's operators that make and use masks, and Ascend C's mask instructions, on the host CPU.

pyascend          one call on arrays: lt, eq, bitwise_or, logical_and, where, masked_fill, any...
pyascend.aclnn    CANN's two-phase operator calls
pyascend.acl      tensors, scalars, memory and streams
pyascend.ascendc  Ascend C's vector instructions: Compare, Select, Ors and their neighbours
pyascend.torch    speed up a PyTorch program, or audit it for a chip; it imports torch
"""

import importlib as _importlib
import pkgutil as _pkgutil
import typing as _typing

from pyascend import _build

# In a checkout this folder shadows the installed package, which has the compiled modules.
__path__ = _pkgutil.extend_path(__path__, __name__)
__version__ = _build.verified_version(__path__)

from pyascend import _settings
from pyascend._bindings.functions import *  # noqa: F403
from pyascend._bindings.functions import set_general_path as _set_general_path
from pyascend._calls import one_call as _one_call
from pyascend._errors import AclnnError as AclnnError
from pyascend._explain import Explanation as Explanation, explain as explain
from pyascend._interop import threadpoolctl as _threadpoolctl
from pyascend._namespace import public_dir as _public_dir
from pyascend._settings import (
    get_isa as get_isa,
    get_num_threads as get_num_threads,
    get_platform as get_platform,
    get_toolkit_path as get_toolkit_path,
    set_num_threads as set_num_threads,
    set_platform as set_platform,
    show_config as show_config,
    use_platform as use_platform,
)
from pyascend._shapes import infer_shape as infer_shape
from pyascend._verdict.examination import Verdict as Verdict, verdict as verdict

_SUBMODULES = ("acl", "aclnn", "ascendc")  # imported on first use, to keep start-up short
_BUILT_INS = ("any", "all")  # not in __all__, or `from pyascend import *` would hide Python's own

_set_general_path(_one_call.general_path)
_settings.read_environment()
_threadpoolctl.register(__version__)

if _typing.TYPE_CHECKING:
    from pyascend import acl as acl, aclnn as aclnn, ascendc as ascendc, torch as torch
else:  # a checker would take a computed __all__ to export nothing
    __all__ = [name for name in dir() if not name.startswith("_") and name not in _BUILT_INS]
    __dir__ = _public_dir(globals(), (*_SUBMODULES, *_BUILT_INS))

    def __getattr__(name: str) -> object:
        if name in (*_SUBMODULES, "torch"):  # dir() omits it, or tools would import torch
            return _importlib.import_module(f"pyascend.{name}")
        raise AttributeError(f"module 'pyascend' has no attribute {name!r}")
