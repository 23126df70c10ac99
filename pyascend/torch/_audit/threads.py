"""Carries our modes into other threads, and watches the threads that they cannot reach.

A dispatch mode belongs to one thread, and Python has no hook for a thread's start that knows who
started it. So while any block is open, the functions that start threads and tasks are wrapped.
"""

from __future__ import annotations

import _thread
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from torch.utils._python_dispatch import _get_current_dispatch_mode_stack, _pop_mode, _push_mode

from pyascend._report.places import Place
from pyascend.torch._audit import frames
from pyascend.torch._audit.interceptor import Interceptor, open_modes

Function = Callable[..., Any]
POOL_METHODS = ("apply_async", "_map_async", "imap", "imap_unordered")  # its others call these


def _swap_our_modes(ours: list[Interceptor]) -> list[Interceptor]:
    """Returns those that this thread had."""
    modes = [_pop_mode() for _ in _get_current_dispatch_mode_stack()][::-1]
    for mode in [*(mode for mode in modes if not isinstance(mode, Interceptor)), *ours]:
        _push_mode(mode)
    return [mode for mode in modes if isinstance(mode, Interceptor) and mode.is_open]


def _followed(task: Function) -> Function:
    """The task, to run in another thread under the modes of this one."""
    if not (modes := open_modes()):
        return task
    origin = frames.users_place(frames.calling_frame())

    def run(*args: Any, **kwargs: Any) -> Any:
        # A pool's worker has the modes of the block that started it.
        workers_modes, frames.threads_origin.place = _swap_our_modes(modes), origin
        try:
            return task(*args, **kwargs)
        finally:
            _swap_our_modes([mode for mode in workers_modes if mode.is_open])

    return run


def _start_thread(start: Function, thread: threading.Thread) -> None:
    if open_modes() and thread.ident is None:
        run = _followed(thread.run)

        def run_once() -> None:
            del thread.run  # or the thread would refer to itself, and be freed late
            run()

        thread.run = run_once  # type: ignore[method-assign]
    start(thread)


def _start_bare_thread(start: Function, task: Function, /, *args: Any) -> Any:
    return start(_followed(task), *args)


def _submit(submit: Function, pool: Any, task: Function, /, *args: Any, **kwargs: Any) -> Any:
    """A pool's workers may be older than the block, and may outlive it."""
    return submit(pool, _followed(task), *args, **kwargs)


def _use_pool(use: Function, pool: Any, /, func: Function, *args: Any, **kwargs: Any) -> Any:
    return use(pool, _followed(func), *args, **kwargs)


WRAPPERS: list[tuple[object, str, Function]] = [
    (threading.Thread, "start", _start_thread),
    (_thread, "start_new_thread", _start_bare_thread),
    (ThreadPoolExecutor, "submit", _submit),
    *((ThreadPool, name, _use_pool) for name in POOL_METHODS),
]


def _cpu_time(native_id: int) -> int | None:
    """None once the thread has ended, after which pthread_getcpuclockid could crash."""
    try:
        return time.clock_gettime_ns(~native_id << 3 | 6)  # Linux's number for a thread's clock
    except OSError:
        return None


class OlderThread(NamedTuple):
    name: str
    place: Place  # where it was when the block began
    native_id: int
    cpu_time: int | None

    def has_run(self) -> bool:
        return self.cpu_time is None or _cpu_time(self.native_id) != self.cpu_time


def older_threads() -> list[OlderThread]:
    """The other threads that are in the user's code. A library's own, such as tqdm's, are not."""
    stacks, found = sys._current_frames(), []
    for thread in threading.enumerate():
        stack = frames.outwards(stacks.get(thread.ident or 0))
        own = next(filter(frames.is_users_code, stack), None)
        if own and thread.native_id and thread is not threading.current_thread():
            cpu_time = _cpu_time(thread.native_id)
            found.append(OlderThread(thread.name, frames.place_of(own), thread.native_id, cpu_time))
    return found
