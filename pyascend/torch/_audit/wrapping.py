"""Changes to the whole process that last for as long as any block, in any thread, needs them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import wraps
from typing import Any

import torch

Function = Callable[..., Any]


@contextmanager
def wrapped(owner: object, name: str, wrapper: Function) -> Iterator[None]:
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


class SharedContext:
    """The first block enters the context that `make` gives, and the last one leaves it.

    So the blocks of several threads may end in any order.
    """

    def __init__(self, make: Callable[[], AbstractContextManager[object]]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._blocks = 0
        self._entered = ExitStack()

    @torch._disable_dynamo  # type: ignore[untyped-decorator]
    def __enter__(self) -> None:
        with self._lock:
            if self._blocks == 0:
                self._entered.enter_context(self._make())
            self._blocks += 1

    @torch._disable_dynamo  # type: ignore[untyped-decorator]
    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._blocks -= 1
            if self._blocks == 0:
                self._entered.close()
