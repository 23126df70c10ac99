"""Changes how torch.compile behaves for as long as any block, in any thread, needs that."""

from __future__ import annotations

import threading
from contextlib import ExitStack

import torch
from torch._dynamo import eval_frame
from torch.utils._python_dispatch import TorchDispatchMode

# An older torch cannot compile under a mode. It marks the function as one never to compile.
COMPILES_UNDER_MODES = hasattr(TorchDispatchMode, "ignore_compile_internals")


class _EagerKernels:
    """In this context a compiled function calls torch's own operators, which a mode can see.

    The stance belongs to the process, and the blocks of several threads may end in any order. So
    the first block sets it, and the last one restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks = 0
        self._restore = ExitStack()

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __enter__(self) -> None:
        with self._lock:
            if self._blocks == 0 and eval_frame._stance.stance != "force_eager":
                # torch.cond needs to be traced, if its branches capture a tensor with a gradient.
                options = {"force_backend": "eager"} if COMPILES_UNDER_MODES else {}
                stance = "default" if COMPILES_UNDER_MODES else "force_eager"
                self._restore.enter_context(torch.compiler.set_stance(stance, **options))
            self._blocks += 1

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._blocks -= 1
            if self._blocks == 0:
                self._restore.close()


eager_kernels = _EagerKernels()
