"""Makes compiled functions call torch's own operators, which a dispatch mode can see."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

import torch
from torch._dynamo import eval_frame
from torch.utils._python_dispatch import TorchDispatchMode

from pyascend.torch._audit.shared_context import SharedContext

# An older torch cannot compile under a mode. It marks the function as one never to compile.
COMPILES_UNDER_MODES = hasattr(TorchDispatchMode, "ignore_compile_internals")


def _set_stance() -> Any:
    if eval_frame._stance.stance == "force_eager":
        return nullcontext()
    if not COMPILES_UNDER_MODES:
        return torch.compiler.set_stance("force_eager")
    # It must still trace: that is how torch.cond finds the tensors that its branches capture.
    return torch.compiler.set_stance(force_backend="eager")


eager_kernels = SharedContext(_set_stance)
