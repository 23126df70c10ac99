"""Streams: each runs its work in order, in the background."""

from __future__ import annotations

import threading
from collections.abc import Callable

from pyascend._errors import Refusal
from pyascend._rules.constants import aclnnStatus
from pyascend.acl._device import require_device
from pyascend.acl._status import instance, returns_status, returns_status_and
from pyascend.acl._work_queue import WorkQueue

_DESTROYED = "the stream was destroyed"


class aclrtStream:
    """What `aclrtCreateStream` returns. Python finishes its queued work before it exits."""

    def __init__(self) -> None:
        self._queue = WorkQueue()
        self._destroyed = threading.Lock()  # a flag that only one caller can set; never waited for

    def _check_alive(self) -> None:
        if self._destroyed.locked():
            raise Refusal(_DESTROYED)

    def _submit(self, caller: str, work: Callable[[], object]) -> None:
        self._check_alive()
        self._queue.put(caller, work)
        if self._destroyed.locked():  # just now, so nobody else will wait for this work
            self._queue.wait()

    def _wait(self) -> None:
        if not self._queue.wait():
            raise Refusal(
                "a finalizer interrupted one of the stream's launches, so it cannot wait for it",
                aclnnStatus.ACLNN_ERR_RUNTIME_ERROR,
            )

    def _synchronize(self) -> None:
        self._wait()
        if (failure := self._queue.take_failure()) is not None:
            raise failure

    def _destroy(self) -> None:
        self._wait()  # first, so that an interrupted call leaves the stream usable
        if not self._destroyed.acquire(blocking=False):
            raise Refusal(_DESTROYED)
        self._synchronize()


@returns_status_and
def aclrtCreateStream() -> aclrtStream:
    """`(status, stream)`. The device must be set."""
    require_device()
    return aclrtStream()


@returns_status
def aclrtSynchronizeStream(stream: aclrtStream | None) -> None:
    """Wait for the work queued so far. Returns the first failure since the last wait, if any."""
    if stream is not None:
        instance(aclrtStream, stream, "stream")._check_alive()
        stream._synchronize()


@returns_status
def aclrtDestroyStream(stream: aclrtStream | None) -> None:
    """Finish the stream's work, and destroy it. Returns any failure not yet reported."""
    instance(aclrtStream, stream, "stream")._destroy()
