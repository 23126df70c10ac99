"""Carries our modes into the threads that a block starts, and notices child processes.

A dispatch mode belongs to one thread, and Python has no hook for a thread's start that knows who
started it. So while any block is open, the functions that start threads and processes are wrapped.
"""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from multiprocessing.pool import Pool, ThreadPool
from multiprocessing.process import BaseProcess
from typing import Any
from unittest import mock

from torch.utils._python_dispatch import _get_current_dispatch_mode_stack, _pop_mode, _push_mode

from pyascend.torch._audit.interceptor import Interceptor
from pyascend.torch._audit.places import is_installed, launching_frame
from pyascend.torch._audit.shared_context import SharedContext

Function = Callable[..., Any]


def _open_modes() -> list[Interceptor]:
    modes = _get_current_dispatch_mode_stack()
    return [mode for mode in modes if isinstance(mode, Interceptor) and mode.is_open]


def _drop_our_modes() -> None:
    modes = [_pop_mode() for _ in _get_current_dispatch_mode_stack()]
    for mode in reversed(modes):
        if not isinstance(mode, Interceptor):
            _push_mode(mode)


def _run_under(modes: list[Interceptor], task: Function, /, *args: Any, **kwargs: Any) -> Any:
    _drop_our_modes()  # a pool's worker may still have those of the block that started it
    for mode in modes:
        _push_mode(mode)
    try:
        return task(*args, **kwargs)
    finally:
        _drop_our_modes()


def _start_thread(start: Function, thread: threading.Thread) -> None:
    if (modes := _open_modes()) and thread.ident is None:
        run = thread.run

        def run_under_modes() -> None:
            del thread.run  # or the thread would refer to itself, and be freed late
            _run_under(modes, run)

        thread.run = run_under_modes  # type: ignore[method-assign]
    start(thread)


def _submit(submit: Function, pool: Any, task: Function, /, *args: Any, **kwargs: Any) -> Any:
    """A pool's workers may be older than the block, and may outlive it."""
    if modes := _open_modes():
        task = partial(_run_under, modes, task)
    return submit(pool, task, *args, **kwargs)


def _use_process(use: Function, /, *args: Any, **kwargs: Any) -> Any:
    for mode in _open_modes():
        mode.note_child_process()
    return use(*args, **kwargs)


def _use_pool(check: Function, pool: Pool) -> Any:
    return check(pool) if isinstance(pool, ThreadPool) else _use_process(check, pool)


def _run_command(run: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Libraries run tools such as `uname` and the compiler, which hold no model."""
    frame = launching_frame()
    command = [x for x in (*args, kwargs.get("args")) if isinstance(x, str | bytes | list | tuple)]
    # `platform` names Python only to ask `file` about it.
    runs_python = "python" in repr(command) and frame.f_globals.get("__name__") != "platform"
    if is_installed(frame.f_code.co_filename) and not runs_python:
        return run(*args, **kwargs)
    return _use_process(run, *args, **kwargs)


def _patch(owner: object, name: str, wrapper: Function) -> Any:
    original = getattr(owner, name)

    @wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    return mock.patch.object(owner, name, wrapped)


@contextmanager
def _wrap_starters() -> Iterator[None]:
    with ExitStack() as patches:
        patches.enter_context(_patch(threading.Thread, "start", _start_thread))
        patches.enter_context(_patch(ThreadPoolExecutor, "submit", _submit))
        patches.enter_context(_patch(BaseProcess, "start", _use_process))
        # A pool's processes may be older than the block. Each way to use a Pool makes this check.
        patches.enter_context(_patch(ProcessPoolExecutor, "submit", _use_process))
        patches.enter_context(_patch(Pool, "_check_running", _use_pool))
        patches.enter_context(_patch(os, "fork", _use_process))
        patches.enter_context(_patch(os, "system", _run_command))
        patches.enter_context(_patch(subprocess.Popen, "__init__", _run_command))
        yield


_wrapped_starters = SharedContext(_wrap_starters)


@contextmanager
def following_threads(mode: Interceptor) -> Iterator[None]:
    """Enters the mode, in this thread and in those that it starts before the block ends."""
    try:
        with _wrapped_starters, mode:
            yield
    finally:
        mode.is_open = False
