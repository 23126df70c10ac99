"""Run a PyTorch script, and report what a chip would do with its comparisons and masks.

The script needs no edit, and runs as under `python`. The exit status is the script's; if that is
0, it is 1 for a finding of a --fail-on kind.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pyascend._cli import UsageError
from pyascend._cli.script import Program
from pyascend._findings import KINDS

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from pyascend.torch import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [--platform P]... [--json FILE] [--fail-on KIND]... [--ignore PATTERN]... "
        "[-m MODULE | SCRIPT] [ARG...]"
    )
    parser.add_argument(
        "--platform",
        action="append",
        default=[],
        metavar="P",
        help="a chip to check against; may be repeated (default: Ascend910B and Ascend950)",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the report there")
    parser.add_argument(
        "--fail-on",
        action="append",
        default=[],
        choices=KINDS,
        metavar="KIND",
        help=f"exit 1 on a finding of this kind; may be repeated: {', '.join(KINDS)}",
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="PATTERN",
        help="give no finding for these files, or for one line, as in '*/model.py:120'; may be "
        "repeated",
    )
    parser.add_argument(
        "-m",
        dest="module",
        nargs=argparse.REMAINDER,
        help="run the module that follows, as in `-m pytest tests`",
    )
    # One argument for both, since argparse would drop a `--` that follows the script.
    parser.add_argument(
        "argv", nargs=argparse.REMAINDER, metavar="SCRIPT [ARG...]", help="as you would give python"
    )


def _make_audit(platforms: list[str], ignore: list[str]) -> AbstractContextManager[Report]:
    """Imports torch without the current folder, where a profile.py would stand in for Python's."""
    start = [] if sys.flags.safe_path else [sys.path.pop(0)]
    try:
        from pyascend.torch import audit
    finally:
        sys.path[:0] = start
    return audit(*platforms, ignore=ignore)


def _note_outputs() -> dict[int, os.stat_result]:
    """The descriptors that the report may go to, best first, and the file that each has now.

    The first is a copy of standard output, since the script may close or redirect the original.
    """
    outputs = {}
    with suppress(OSError):  # if it is closed
        outputs[os.dup(1)] = os.fstat(1)
        outputs[1] = os.fstat(1)
        outputs[2] = os.fstat(2)
    return outputs


def _is_same_file(descriptor: int, file: os.stat_result) -> bool:
    """A script that closes every descriptor gets the same numbers back for its own files."""
    try:
        return os.path.samestat(os.fstat(descriptor), file)
    except OSError:
        return False


def _print_report(report: Report, outputs: dict[int, os.stat_result]) -> None:
    for scripts_stream in (sys.stdout, sys.__stdout__):  # its output comes first
        with suppress(AttributeError, OSError, ValueError):  # if it is None, or closed
            scripts_stream.flush()  # type: ignore[union-attr]
    descriptor = next((fd for fd, file in outputs.items() if _is_same_file(fd, file)), None)
    if descriptor is None:
        return
    # A reader such as `head` may have gone, which must not change the exit status.
    with (
        suppress(BrokenPipeError),
        open(descriptor, "w", errors="backslashreplace", closefd=False) as stream,
    ):
        print(report, file=stream)


def _check_json_path(path: Path, script: str | None) -> None:
    """So that a bad path fails now, not after a long run."""
    # In `audit --json train.py config.yaml`, train.py was meant as the script.
    if path.suffix == ".py" or (script and path.exists() and path.samefile(script)):
        raise UsageError(f"--json takes the file to write, and {path.name!r} is a script")
    path.open("a").close()


def _write_json(report: Report, path: Path) -> None:
    fields = {
        "platforms": report.platforms,
        "calls": report.calls,
        "ignored_calls": report.ignored_calls,
        "unchecked_calls": report.unchecked_calls,
        "findings": [finding._asdict() | vars(finding) for finding in report.findings],
        "notes": report.notes,
    }
    try:
        path.write_text(json.dumps(fields, indent=2) + "\n", encoding="ascii")
    except OSError as error:
        raise UsageError(f"cannot write the JSON report: {error}") from None


def run(arguments: argparse.Namespace) -> int:
    is_module = arguments.module is not None
    argv = arguments.argv[1:] if arguments.argv[:1] == ["--"] else arguments.argv
    if is_module:
        argv = arguments.module + arguments.argv  # argparse ends the first at a `--`
    if not argv:
        raise UsageError("name the script to run, or the module after -m")
    json_path = arguments.json and arguments.json.absolute()  # the script may change folder
    try:
        program = Program(argv, is_module=is_module)
        auditing = _make_audit(arguments.platform, arguments.ignore)
        if json_path:
            _check_json_path(json_path, None if is_module else argv[0])
        program.become_main()
    except (ImportError, OSError, ValueError) as error:
        raise UsageError(str(error)) from None

    # The script may fork, and let its child exit through here.
    process, outputs = os.getpid(), _note_outputs()
    with auditing as report:
        try:
            status = program.run()
        finally:
            if os.getpid() == process:
                _print_report(report, outputs)
                if json_path:
                    _write_json(report, json_path)
    has_failed = os.getpid() == process and any(
        f.kind in arguments.fail_on for f in report.findings
    )
    return status or int(has_failed)
