"""Streams: each runs its work in order, on a background thread of its own."""

from __future__ import annotations

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from pyascend._errors import Refusal, aclnnStatus
from pyascend.acl._constants import aclError
from pyascend.acl._device import require_device
from pyascend.acl._status import instance, returns_status, returns_status_and


class aclrtStream:
    """What `aclrtCreateStream` returns. Python finishes its queued work before it exits."""

    def __init__(self) -> None:
        self._destroyed = False
        self._failures: deque[Refusal] = deque()
        self._queue: deque[tuple[str, Callable[[], object]]] = deque()
        self._start()
        _streams.add(weakref.ref(self, _streams.discard))

    def _start(self) -> None:
        self._lock = threading.RLock()
        self._running = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "aclrtStream")
        self._last: Future[None] | None = None

    def _check_alive(self) -> None:
        if self._destroyed:
            raise Refusal("the stream was destroyed")

    def _submit(self, caller: str, work: Callable[[], object]) -> None:
        with self._lock:
            self._check_alive()
            self._queue.append((caller, work))
            try:
                self._last = self._worker.submit(self._drain)
            except RuntimeError:  # Python is exiting, or has no thread to give
                self._drain()

    def _drain(self) -> None:
        with self._running:
            while self._queue:
                self._run(*self._queue[0])
                self._queue.popleft()

    def _run(self, caller: str, work: Callable[[], object]) -> None:
        try:
            work()
        except MemoryError as error:
            cause = f"{caller} ran out of memory: {error}"
            self._failures.append(Refusal(cause, aclError.ACL_ERROR_RT_MEMORY_ALLOCATION))
        except Exception as error:
            cause = f"{caller} failed: {error!r}"
            self._failures.append(Refusal(cause, aclnnStatus.ACLNN_ERR_INNER))

    def _wait(self) -> None:
        if (last := self._last) is not None:
            last.result()

    def _synchronize(self) -> None:
        self._wait()
        failures, self._failures = self._failures, deque()
        if failures:
            raise failures[0]

    def _restart_in_child(self) -> None:
        if self._queue:  # another thread added it while the fork was under way
            cause = f"{self._queue[0][0]} was still queued when the process forked"
            self._failures.append(Refusal(cause, aclnnStatus.ACLNN_ERR_RUNTIME_ERROR))
            self._queue.clear()
        self._start()


# Not a WeakSet, which cannot be copied while another thread adds to it.
_streams: set[weakref.ref[aclrtStream]] = set()


def _for_each_stream(action: Callable[[aclrtStream], None]) -> None:
    for reference in _streams.copy():
        if (stream := reference()) is not None:
            action(stream)


os.register_at_fork(
    before=lambda: _for_each_stream(aclrtStream._wait),  # so the child sees no half-written result
    after_in_child=lambda: _for_each_stream(aclrtStream._restart_in_child),
)


@returns_status_and
def aclrtCreateStream() -> aclrtStream:
    """`(status, stream)`. The device must be set."""
    require_device()
    return aclrtStream()


@returns_status
def aclrtSynchronizeStream(stream: aclrtStream | None) -> None:
    """Wait for the stream's work. Returns the first failure since the last wait, if any."""
    if stream is not None:
        instance(aclrtStream, stream, "stream")._check_alive()
        stream._synchronize()


@returns_status
def aclrtDestroyStream(stream: aclrtStream | None) -> None:
    """Finish the stream's work, and destroy it. Returns any failure not yet reported."""
    stream = instance(aclrtStream, stream, "stream")
    with stream._lock:
        stream._check_alive()
        stream._destroyed = True
    stream._worker.shutdown()
    stream._synchronize()
