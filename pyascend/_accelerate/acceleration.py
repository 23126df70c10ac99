"""Puts our kernels into torch's dispatcher, and takes them out again."""

from __future__ import annotations

import os
import threading
import warnings
from collections import deque
from contextlib import suppress
from functools import cache
from typing import Any, Self

import torch

from pyascend._accelerate.overloads import COMPOSITE_KEY, Overload, overloads
from pyascend._bindings.aten_fallback import Replacement, connect

Calls = dict[str, tuple[int, int]]

# torch frees a kernel as it leaves the dispatcher, even if a thread has entered it and is still
# waiting for the GIL. So the kernels of the last few registrations are kept.
_recent_kernels: deque[list[Any]] = deque(maxlen=256)


@cache
def _prepare() -> tuple[Overload, ...]:
    connect(torch)
    return tuple(overloads())


class _Registration:
    """Our kernels are in the dispatcher for as long as its library exists."""

    def __init__(self) -> None:
        self.kernels: dict[str, Replacement] = {}
        self.library = torch.library.Library("aten", "IMPL")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            for overload in _prepare():
                self._replace(overload)
        _recent_kernels.append([torch.library.get_kernel(name, "CPU") for name in self.kernels])

    def _replace(self, overload: Overload) -> None:
        ours = overload.kernel_type(overload)
        key = COMPOSITE_KEY if overload.is_above_autograd else "CPU"
        with suppress(RuntimeError):  # the program has a kernel of its own there, which stays
            self.library.impl(overload.name, ours, key, allow_override=False)
            self.kernels[overload.name] = ours

    def calls(self) -> Calls:
        return {name: (ours.calls_run, ours.calls_left) for name, ours in self.kernels.items()}


_lock = threading.Lock()
_active: dict[Acceleration, _Registration] = {}  # they all share one
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


class Acceleration:
    """What `accelerate()` returns. It lasts until `undo()`, or the end of its `with` block."""

    def __init__(self) -> None:
        self._final_calls: Calls = {}
        with _lock:
            registration = next(iter(_active.values()), None) or _Registration()
            self._earlier_calls = registration.calls()
            _active[self] = registration

    @property
    def calls(self) -> Calls:
        """For each aten overload that was called: (calls that we ran, calls left to torch)."""
        registration = _active.get(self)
        if registration is None:
            return dict(self._final_calls)
        since = {
            name: (ran - self._earlier_calls[name][0], left - self._earlier_calls[name][1])
            for name, (ran, left) in registration.calls().items()
        }
        return {name: counts for name, counts in since.items() if any(counts)}

    def undo(self) -> None:
        """torch gets its kernels back once every acceleration is undone. Twice does no harm."""
        with _lock:
            self._final_calls = self.calls
            registration = _active.pop(self, None)
            if registration is not None and not _active:
                del registration.library

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def accelerate() -> Acceleration:
    """Runs torch's comparisons and mask operators on CPU tensors with our kernels, in every thread.

    Nothing but the time changes: any call that we cannot match exactly goes to torch's own kernel.
    It lasts for the rest of the process, unless it is used in a `with` block or undone.
    """
    if not hasattr(torch.library, "get_kernel"):
        raise RuntimeError(f"accelerate() needs torch 2.9 or later; this is {torch.__version__}")
    return Acceleration()
