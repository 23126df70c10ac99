"""The queue behind a stream: launches run in order, on a thread that lives while there is work.

A caller can be interrupted between any two bytecodes: by KeyboardInterrupt, or by a signal
handler or finalizer that uses the same stream. So callers hold no lock, and each of their steps
is one atomic call on a deque or a SimpleQueue. `threading.Thread`, `Event` and `Condition` are
written in Python and do not survive such interruptions, which is why they are not used.
"""

from __future__ import annotations

import _thread
import atexit
import os
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from pyascend._errors import Refusal
from pyascend._rules.constants import aclError, aclnnStatus

CAPACITY = 1024  # launches
IDLE_SECONDS = 0.02  # how long a thread waits for more work before it ends

Signal = SimpleQueue[None]  # one thread puts, and another waits for that


class Launch:
    __slots__ = ("caller", "finished", "started", "work")

    def __init__(self, caller: str, work: Callable[[], object]) -> None:
        self.caller = caller
        self.work = work  # keeps the operands alive
        self.started = self.finished = False


class _ThisThread(threading.local):
    is_worker = False


_this_thread = _ThisThread()


class WorkQueue:
    def __init__(self) -> None:
        # A Signal stands for a caller who waits for the entries before it.
        self._entries: deque[Launch | Signal] = deque()
        self._failures: list[Refusal] = []  # at most one: the first that nobody has taken
        self._make_locks()
        _queues.add(weakref.ref(self, _queues.discard))

    def _make_locks(self) -> None:
        self._has_worker = threading.Lock()  # held by the one thread that removes entries
        self._running = threading.RLock()  # held while a launch runs
        self._new_entry = Signal()

    def put(self, caller: str, work: Callable[[], object]) -> None:
        """Queues `work`. If that fills the queue, waits for it."""
        self._entries.append(Launch(caller, work))
        if len(self._entries) >= CAPACITY or sys.is_finalizing():
            self.wait()
        else:
            self._wake_worker()

    def wait(self) -> bool:
        """Waits for the launches queued so far. False in a finalizer that interrupted one."""
        if not self._entries:
            return True
        # A worker gets here from a finalizer, and could end up waiting for itself. And once
        # Python is finalizing, no other thread runs.
        if _this_thread.is_worker or sys.is_finalizing():
            launches = [entry for entry in self._entries.copy() if isinstance(entry, Launch)]
            self._wake_worker()
            return all(self._run(launch) for launch in launches)
        reached = Signal()
        self._entries.append(reached)
        self._wake_worker()
        reached.get()
        return True

    def take_failure(self) -> Refusal | None:
        """The first failure since the last call, if any."""
        try:
            return self._failures.pop()
        except IndexError:
            return None

    def _wake_worker(self) -> None:
        if self._new_entry.empty():
            self._new_entry.put(None)
        if self._has_worker.locked() or sys.is_finalizing():
            return
        started = Signal()
        try:
            _thread.start_new_thread(self._serve, (started, IDLE_SECONDS))
        except RuntimeError:  # Python is exiting, or has no thread to give
            self._serve(started, 0)
        started.get()  # or else each launch would start a thread until the first one runs

    def _serve(self, started: Signal, idle_seconds: float) -> None:
        started.put(None)
        was_worker, _this_thread.is_worker = _this_thread.is_worker, True
        try:
            # An entry that came just before the release started no thread, so look again.
            while self._entries and self._has_worker.acquire(blocking=False):
                try:
                    self._work_until_idle(idle_seconds)
                finally:
                    self._has_worker.release()
        finally:
            _this_thread.is_worker = was_worker

    def _work_until_idle(self, idle_seconds: float) -> None:
        with suppress(Empty):
            while True:
                while self._entries:
                    self._retire_first()
                self._new_entry.get(timeout=idle_seconds)

    def _retire_first(self) -> None:
        entry = self._entries[0]
        if isinstance(entry, Launch):
            self._run(entry)
            del entry.work  # runs the operands' finalizers, outside the lock and before any waiter
        else:
            entry.put(None)
        self._entries.popleft()

    def _run(self, launch: Launch) -> bool:
        """Runs it, unless that was done. False if a launch is under way and cannot go on."""
        if not self._running.acquire(blocking=not sys.is_finalizing()):
            return False
        try:
            if not launch.started:
                self._call(launch)
            return launch.finished
        finally:
            self._running.release()

    def _call(self, launch: Launch) -> None:
        try:
            launch.started = True
            launch.work()
        except MemoryError as error:
            cause = f"{launch.caller} ran out of memory: {error}"
            self._fail(cause, aclError.ACL_ERROR_RT_MEMORY_ALLOCATION)
        except BaseException as error:
            self._fail(f"{launch.caller} failed: {error!r}", aclnnStatus.ACLNN_ERR_INNER)
        launch.finished = True

    def _fail(self, cause: str, status: aclError | aclnnStatus) -> None:
        if not self._failures:
            self._failures.append(Refusal(cause, status))

    def _reset_in_child(self) -> None:
        """Gives up what other threads queued while the fork was waiting for earlier work."""
        self._make_locks()
        for entry in self._entries.copy():
            if not isinstance(entry, Launch):
                entry.put(None)
            elif not entry.finished:
                entry.started = entry.finished = True
                cause = f"{entry.caller} was still queued when the process forked"
                self._fail(cause, aclnnStatus.ACLNN_ERR_RUNTIME_ERROR)


# Not a WeakSet, which cannot be copied while another thread adds to it.
_queues: set[weakref.ref[WorkQueue]] = set()


def _live_queues() -> list[WorkQueue]:
    return [queue for reference in _queues.copy() if (queue := reference()) is not None]


def _wait_for_all() -> None:
    for queue in _live_queues():
        queue.wait()


def _reset_all_in_child() -> None:
    for queue in _live_queues():
        queue._reset_in_child()


class _AfterExitHandlers:
    """Waits for what `atexit` handlers queue.

    A handler of our own could run before theirs, or never, if one of them is importing this
    module. But `atexit` drops all handlers and their arguments once the last has run.
    """

    def __del__(self) -> None:
        _wait_for_all()


# The wait is so that the child sees no half-written result.
os.register_at_fork(before=_wait_for_all, after_in_child=_reset_all_in_child)
atexit.register(id, _AfterExitHandlers())
# The hook of concurrent.futures. Unlike atexit, it also runs when a multiprocessing child ends.
with suppress(RuntimeError):  # that moment has passed
    threading._register_atexit(_wait_for_all)  # type: ignore[attr-defined]
