"""Enters one of our modes, with the changes to the process that it needs to see all calls."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

import torch
from torch._dynamo import eval_frame
from torch.utils._python_dispatch import TorchDispatchMode

from pyascend.torch._audit import blind_spots, threads
from pyascend.torch._audit.composites import keeping_whole
from pyascend.torch._audit.frames import module_of, outwards
from pyascend.torch._audit.interceptor import Interceptor, open_modes
from pyascend.torch._audit.threads import Function

# ---- Compiled functions run as their Python, whose calls a mode sees with their lines ----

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


# ---- The changes to the process ----

_WRAPPERS = [
    *threads.WRAPPERS,  # these come first, or ThreadPool would inherit the wrappers of Pool
    *blind_spots.WRAPPERS,
    (eval_frame, "_callback_from_stance", _choose_compiler),
]


@contextmanager
def _wrapped(owner: object, name: str, wrapper: Function) -> Iterator[None]:
    """Calls of that function go to `wrapper`, which gets the function as its first argument."""
    original, is_inherited = getattr(owner, name), name not in vars(owner)

    @wraps(original)
    def call_wrapper(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, call_wrapper)
    try:
        yield
    finally:
        if is_inherited:
            delattr(owner, name)
        else:
            setattr(owner, name, original)


@contextmanager
def _changing_the_process() -> Iterator[None]:
    eval_frame.skip_code(Interceptor.__torch_dispatch__.__code__)
    # Under the default stance, a function with fullgraph=True raises if nothing is compiled.
    with torch.compiler.set_stance("force_eager"), keeping_whole(), ExitStack() as wrappers:
        for owner, name, wrapper in _WRAPPERS:
            wrappers.enter_context(_wrapped(owner, name, wrapper))
        yield


# The first block makes the changes and the last undoes them, so blocks may end in any order.
_lock = threading.Lock()
_blocks: set[Interceptor] = set()
_changes = ExitStack()


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _open(mode: Interceptor) -> None:
    with _lock:
        if not _blocks:
            _changes.enter_context(_changing_the_process())
        _blocks.add(mode)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _close(mode: Interceptor) -> None:
    mode.is_open = False
    with _lock:
        _blocks.remove(mode)
        if not _blocks:
            _changes.close()


@contextmanager
def intercepting(mode: Interceptor) -> Iterator[None]:
    """In this thread, and in those that it starts or gives tasks before the block ends."""
    _open(mode)
    try:
        with mode:
            yield
    finally:
        _close(mode)
