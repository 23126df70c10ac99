"""Check a PyTorch program against an Ascend chip, with no NPU.

audit    tells which lines the chip would refuse, answer differently, run on its AICPU or wait at
emulate  makes those lines give the chip's answers

Importing this module also makes pyascend.lt and its siblings torch operators,
`torch.ops.pyascend.*`, so that they can be compiled, exported and vmapped.
"""

try:
    import torch as _torch  # noqa: F401
except ImportError as _error:
    raise ModuleNotFoundError(
        f"pyascend.torch needs PyTorch ({' '.join(str(_error).split())}); "
        "get it with: pip install 'pyascend[torch]'",
        name="torch",
    ) from None

from pyascend._accelerate.acceleration import Acceleration, accelerate
from pyascend._namespace import public_dir as _public_dir
from pyascend._report.finding import Finding
from pyascend._report.report import Report
from pyascend.torch._audit.auditor import audit
from pyascend.torch._audit.emulator import emulate
from pyascend.torch._operators import redirect as _redirect

__all__ = ["Acceleration", "Finding", "Report", "accelerate", "audit", "emulate"]
__dir__ = _public_dir(globals())

_redirect.install()
