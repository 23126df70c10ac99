"""Parses the command line, and hands it to a command."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from pyascend import __version__, get_toolkit_path, show_config
from pyascend._cli import UsageError, audit, check, run, script
from pyascend._tables import scalar_table, support_table


def _overview(arguments: argparse.Namespace) -> int:
    """With no command, prints this build's configuration and what each platform takes."""
    show_config()
    print(f"\n{support_table()}")
    for value in (5, 0.1):
        print(f"\nCompute dtype of a tensor with the scalar {value} (- is refused):\n")
        print(scalar_table(value))
    return 0


def _conform(arguments: argparse.Namespace) -> int:
    """Hold the aclnn libraries in a folder against pyascend, and exit 1 on a departure.

    It runs a seeded set of calls on device 0, and prints each whose status or answer is not what
    pyascend expects of that chip. It has never met a real CANN: if you have an NPU, source CANN's
    set_env.sh, point this at $ASCEND_HOME_PATH/lib64, and send us the output.
    """
    from pyascend._conform.library import LibraryError
    from pyascend._conform.report import conform

    try:
        return 1 if conform(arguments.folder, arguments.seed) else 0
    except LibraryError as error:
        raise UsageError(str(error)) from None


def _toolkit(arguments: argparse.Namespace) -> int:
    """Print the folder that holds include/ and lib64/ for C and C++ programs.

    It stands in for $ASCEND_HOME_PATH.
    """
    print(get_toolkit_path())
    return 0


# Each gives the exit status, or raises UsageError. Its docstring is the command's help.
COMMANDS: dict[str, Callable[[argparse.Namespace], int]] = {
    "audit": audit.audit,
    "check": check.check,
    "conform": _conform,
    "run": run.run,
    "toolkit": _toolkit,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def _make_parser() -> _Parser:
    parser = _Parser("pyascend", description=_overview.__doc__)
    parser.add_argument("--version", action="version", version=f"pyascend {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, command in COMMANDS.items():
        description = command.__doc__ or ""  # `python -OO` drops docstrings
        subparsers.add_parser(name, help=description.partition("\n")[0], description=description)
    audit.add_arguments(subparsers.choices["audit"])
    check.add_arguments(subparsers.choices["check"])
    script.add_arguments(subparsers.choices["run"])
    conform = subparsers.choices["conform"]
    conform.add_argument("folder", metavar="LIB64", type=Path, help="holds libopapi.so and others")
    conform.add_argument("--seed", type=int, default=0, metavar="N", help="for the calls' data")
    return parser


def _run(argv: list[str]) -> int:
    parser = _make_parser()
    try:
        arguments = parser.parse_args(argv)
        return COMMANDS.get(arguments.command, _overview)(arguments)
    except UsageError as error:
        name = f"pyascend {argv[0]}" if argv[0] in COMMANDS else "pyascend"
        parser.exit(2, f"{name}: error: {error}\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs `pyascend ARGV...`, and returns its exit status."""
    try:
        try:
            return _run(list(sys.argv[1:] if argv is None else argv))
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except OSError as error:
        # Python flushes again when it exits, and would report the same failure a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        with suppress(OSError):  # stderr may lead into the same pipe
            os.write(2, f"pyascend: error: {error}\n".encode())
        return 128 + signal.SIGPIPE if isinstance(error, BrokenPipeError) else 2
