"""Parses the command line, and hands it to a command."""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from pyascend import __version__, show_config
from pyascend._cli import UsageError
from pyascend._tables import scalar_table, support_table

COMMANDS: tuple[str, ...] = (
    # Each is the name of a file in this folder.
    "audit",
    "check",
    "conform",
    "run",
    "toolkit",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, without the usage text that argparse would put before it."""
        self.exit(2, f"{self.prog}: error: {message}\n")


def _make_parser() -> _Parser:
    parser = _Parser(
        "pyascend",
        description="With no command, prints this build's configuration and what each platform "
        "takes.",
    )
    parser.add_argument("--version", action="version", version=f"pyascend {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"pyascend._cli.{name}")
        description = module.__doc__ or ""  # `python -OO` drops docstrings
        subparser = subparsers.add_parser(
            name, help=description.partition("\n")[0], description=description
        )
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run, usage_error=subparser.error)
    return parser


def _print_overview() -> None:
    show_config()
    print(f"\n{support_table()}")
    for value in (5, 0.1):
        print(f"\nCompute dtype of a tensor with the scalar {value} (- is refused):\n")
        print(scalar_table(value))


def _run(argv: Sequence[str] | None) -> int:
    arguments = _make_parser().parse_args(argv)
    if arguments.command is None:
        _print_overview()
        return 0
    try:
        status: int = arguments.run(arguments)
    except UsageError as error:
        arguments.usage_error(str(error))
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Runs `pyascend ARGV...`, and returns its exit status."""
    try:
        try:
            return _run(argv)
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except OSError as error:
        # Python flushes again when it exits, and would report the same failure a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        with suppress(OSError):  # stderr may lead into the same pipe
            os.write(2, f"pyascend: error: {error}\n".encode())
        return 128 + signal.SIGPIPE if isinstance(error, BrokenPipeError) else 2
