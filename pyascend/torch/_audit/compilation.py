"""Runs compiled functions as their Python, whose calls a dispatch mode sees with their lines."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pyascend.torch._audit.frames import module_of, outwards
from pyascend.torch._audit.interceptor import Interceptor, open_modes
from pyascend.torch._audit.wrapping import Function, wrapped

# An older torch cannot trace under a mode. It marks the function as one never to compile.
TRACES_UNDER_MODES = hasattr(TorchDispatchMode, "ignore_compile_internals")

# These are wrong without a trace. That is how torch.cond finds the tensors that a branch captures.
_NEED_A_TRACE = (
    *("torch._higher_order_ops", "torch.nn.attention"),
    *("torch.export", "torch._export", "torch._dynamo"),
)
_PASSED_THROUGH = ("pyascend", "torch._dynamo.eval_frame", "torch.nn.modules.module")


def _choose_compiler(by_stance: Function, compiler: Any) -> Any:
    """None runs the function as it is. A program may have set a stance of its own since ours."""
    if not compiler:
        return by_stance(compiler)
    modules = map(module_of, outwards(sys._getframe()))
    caller = next((name for name in modules if not name.startswith(_PASSED_THROUGH)), "")
    if TRACES_UNDER_MODES and caller.startswith(_NEED_A_TRACE):
        return compiler
    return None if open_modes() else by_stance(compiler)


@contextmanager
def running_eagerly() -> Iterator[None]:
    from torch._dynamo import eval_frame  # which takes as long to import as torch

    eval_frame.skip_code(Interceptor.__torch_dispatch__.__code__)
    # Under the default stance, a function with fullgraph=True raises if nothing is compiled.
    with (
        torch.compiler.set_stance("force_eager"),
        wrapped(eval_frame, "_callback_from_stance", _choose_compiler),
    ):
        yield
