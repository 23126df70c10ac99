"""Enters one of our modes, with all that it needs in order to see a program's calls."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pyascend.torch._audit import blind_spots, threads
from pyascend.torch._audit.compilation import running_eagerly
from pyascend.torch._audit.composites import keeping_whole
from pyascend.torch._audit.interceptor import Interceptor
from pyascend.torch._audit.wrapping import SharedContext, wrapped


@contextmanager
def _change_the_process() -> Iterator[None]:
    with running_eagerly(), keeping_whole(), ExitStack() as wrappers:
        # Threads come first, or ThreadPool would inherit the wrappers of Pool.
        for owner, name, wrapper in (*threads.WRAPPERS, *blind_spots.WRAPPERS):
            wrappers.enter_context(wrapped(owner, name, wrapper))
        yield


_changed_process = SharedContext(_change_the_process)


@contextmanager
def intercepting(mode: Interceptor) -> Iterator[None]:
    """In this thread, and in those that it starts or gives tasks before the block ends."""
    try:
        with _changed_process, mode:
            yield
    finally:
        mode.is_open = False
