"""Reads from /proc what a supervisor must know of the processes below it."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    parent: int
    is_zombie: bool
    image: int  # where its stack starts: a fork keeps that, and each exec draws a new one

    def _read(self, name: str) -> bytes:
        """Empty if the process has ended."""
        try:
            return Path(f"/proc/{self.pid}/{name}").read_bytes()
        except OSError:
            return b""

    def is_python(self) -> bool:
        try:
            return Path(f"/proc/{self.pid}/exe").readlink().name.startswith("python")
        except OSError:
            return False

    def has_torch(self) -> bool:
        return b"libtorch_python" in self._read("maps")

    def __str__(self) -> str:
        command = shlex.join(os.fsdecode(self._read("cmdline")).split("\0")[:-1])
        return f"process {self.pid}, {command[:200]!r}"


def read_process(pid: int) -> Process:
    # The name comes first, in brackets, and may hold anything.
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return Process(pid, int(fields[1]), fields[0] == b"Z", int(fields[25]))


def descendants() -> list[Process]:
    children = defaultdict(list)
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # it has just ended
            process = read_process(int(name))
            children[process.parent].append(process)
    found = children.pop(os.getpid(), [])
    for process in found:  # which grows
        found += children.pop(process.pid, [])
    return found
