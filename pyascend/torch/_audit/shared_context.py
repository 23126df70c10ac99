"""A change to the whole process that lasts for as long as any block, in any thread, needs it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

import torch


class SharedContext:
    """The first block enters the context that `make` gives, and the last one leaves it.

    So the blocks of several threads may end in any order.
    """

    def __init__(self, make: Callable[[], AbstractContextManager[object]]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._blocks = 0
        self._entered = ExitStack()

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __enter__(self) -> None:
        with self._lock:
            if self._blocks == 0:
                self._entered.enter_context(self._make())
            self._blocks += 1

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._blocks -= 1
            if self._blocks == 0:
                self._entered.close()
