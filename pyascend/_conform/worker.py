"""Keeps the libraries in a child process, so that a crash in one is a finding and not the end."""

from __future__ import annotations

import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pyascend._conform.cases import Case
from pyascend._conform.library import Libraries, LibraryError, Outcome

_PROCESSES = multiprocessing.get_context("fork")  # which starts quickly again after a crash


class _Crash(LibraryError):
    """The child process ended without an answer."""


def _serve(folder: Path, pipe: Connection, parents_end: Connection) -> None:
    parents_end.close()  # or the pipe would stay open after the parent has gone
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        try:
            libraries = Libraries(folder)
            with libraries.session() as chip_name:
                pipe.send((chip_name, tuple(libraries.operator_libraries)))
                while True:
                    for outcome in libraries.run(*pipe.recv()):
                        pipe.send(outcome)
                    pipe.send(None)
        except LibraryError as error:
            pipe.send(error)


class Worker:
    """Runs cases in the libraries of one folder. Raises LibraryError if they cannot start."""

    chip_name: str
    library_names: tuple[str, ...]  # of those that hold the operators

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._start()

    def _start(self) -> None:
        self._pipe, childs_end = _PROCESSES.Pipe()
        self._process = _PROCESSES.Process(
            target=_serve, args=(self._folder, childs_end, self._pipe), daemon=True
        )
        self._process.start()
        childs_end.close()
        try:
            self.chip_name, self.library_names = self._receive()
        except _Crash as crash:
            raise LibraryError(f"the runtime {crash} while it started") from None

    def _receive(self) -> Any:
        try:
            answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            self.close()
            status = self._process.exitcode or 0
            if status < 0:
                raise _Crash(f"crashed ({signal.strsignal(-status)})") from None
            raise _Crash(f"ended the process with exit status {status}") from None
        if isinstance(answer, LibraryError):
            raise answer
        return answer

    def run(self, cases: list[Case], library_name: str) -> Iterator[Outcome]:
        """As `Libraries.run`, but a crash is the last outcome."""
        if self._pipe.closed:
            self._start()
        with suppress(ConnectionError):  # the child has died since its last answer
            self._pipe.send((cases, library_name))
        try:
            yield from iter(self._receive, None)
        except _Crash as crash:
            yield Outcome(failure=f"it {crash}, so this function's other calls are skipped")

    def close(self) -> None:
        self._pipe.close()
        self._process.join()
