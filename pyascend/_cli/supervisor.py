"""Runs a program as a child, and fills one report from what all of its processes send.

Each event is a datagram that is sent as it arises, so no way of ending a process loses any.
audited.py is the other end.
"""

from __future__ import annotations

import ctypes
import json
import os
import pickle
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from pyascend._cli import audited
from pyascend._cli.processes import Process, descendants
from pyascend._cli.script import Program
from pyascend._report.events import Unchecked
from pyascend._report.report import Report

_POLL_SECONDS = 0.1  # importing torch takes far longer, so no process does that unnoticed
_GRACE_SECONDS = 10  # for children that outlive the program
_MAX_DATAGRAM_BYTES = 1 << 18
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_FORWARDED_SIGNALS = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")


@contextmanager
def _open_inbox() -> Iterator[socket.socket]:
    """Only this user can reach its folder, so what arrives is safe to unpickle."""
    with (
        tempfile.TemporaryDirectory(prefix="pyascend-") as folder,
        closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)) as inbox,
    ):
        descriptor = os.open(folder, os.O_PATH)  # its own path may be too long for an address
        try:
            inbox.bind(f"/proc/{os.getpid()}/fd/{descriptor}/inbox")
            yield inbox
        finally:
            os.close(descriptor)


def _is_in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


@contextmanager
def _forwarding_signals(child: subprocess.Popen[bytes]) -> Iterator[None]:
    def forward(number: int, frame: object) -> None:
        # A terminal sends its Ctrl-C to the child too.
        if number != signal.SIGINT or not _is_in_foreground():
            child.send_signal(number)

    numbers = [signal.Signals[name] for name in _FORWARDED_SIGNALS]
    handlers = {number: signal.signal(number, forward) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


class _Supervisor:
    def __init__(self, child: subprocess.Popen[bytes], inbox: socket.socket, report: Report):
        self.child, self.inbox, self.report = child, inbox, report
        self.audited_images: set[int] = set()
        self.images_with_torch: dict[int, str] = {}  # each with words for its first process

    def _receive(self, seconds: float) -> bool:
        """Takes one message, if one comes in that time."""
        if not select.select([self.inbox], [], [], max(seconds, 0))[0]:
            return False
        message = pickle.loads(self.inbox.recv(_MAX_DATAGRAM_BYTES))
        if isinstance(message, Process):
            self.audited_images.add(message.image)
        else:
            self.report._record(message)
        return True

    def _watch(self) -> list[Process]:
        """Looks at the program's processes, and then receives for a while. Returns its Pythons."""
        processes = descendants()
        for process in processes:
            if process.is_zombie:
                if process.parent == os.getpid() and process.pid != self.child.pid:
                    os.waitpid(process.pid, os.WNOHANG)  # an orphan that fell to us
            elif process.image not in self.audited_images and process.has_torch():
                self.images_with_torch.setdefault(process.image, str(process))
        pythons = [process for process in processes if process.is_python()]
        end = time.monotonic() + _POLL_SECONDS
        while (pythons or self.child.poll() is None) and time.monotonic() < end:
            self._receive(end - time.monotonic())
        return pythons

    def run(self) -> None:
        while self.child.poll() is None:
            self._watch()
        deadline = time.monotonic() + _GRACE_SECONDS
        while (stragglers := self._watch()) and time.monotonic() < deadline:
            pass
        while self._receive(0) and time.monotonic() < deadline + _GRACE_SECONDS:
            pass

        for process in stragglers:
            sentence = f"The audit ended before {process}. Make the program wait for it."
            self.report._record(Unchecked(sentence))
        for image, words in self.images_with_torch.items():
            if image not in self.audited_images:
                sentence = (
                    f"The audit could not follow {words}, which used torch. It needs this "
                    "environment's variables, and a Python that has pyascend and runs without -S."
                )
                self.report._record(Unchecked(sentence))


def supervise(program: Program, options: dict[str, Any], report: Report) -> int:
    """`options` are those of `audit`. Returns the program's exit status, as a shell gives it."""
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that orphans stay among our descendants
    with _open_inbox() as inbox:
        environment = program.environment(audited.__name__)
        environment[audited.VARIABLE] = json.dumps({"inbox": inbox.getsockname(), **options})
        child = subprocess.Popen(
            program.command(),
            env=environment,
            close_fds=False,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0),
        )
        with _forwarding_signals(child):
            _Supervisor(child, inbox, report).run()
    return child.returncode if child.returncode >= 0 else 128 - child.returncode
