"""The `audit` command."""

from __future__ import annotations

import argparse
import json
from contextlib import suppress
from pathlib import Path

from pyascend._cli import UsageError, script
from pyascend._report import KINDS
from pyascend._report.places import Patterns
from pyascend._report.report import Report, find_chips

_FOUND, _UNCHECKED = 1, 3  # exit statuses


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
        help=f"exit 1 on a finding of this kind or a worse one, and else 3 if anything went "
        f"unchecked; the kinds, worst first: {', '.join(KINDS)}",
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="PATTERN",
        help="give no finding for these files or this folder, or for one line, as in "
        "'*/model.py:120'; may be repeated",
    )
    parser.add_argument(
        "--capture",
        action="store_true",
        help="the code is meant for graph capture, so reading a value on the host is a finding too",
    )
    usage = "[--platform P]... [--json FILE] [--fail-on KIND] [--ignore PATTERN]... [--capture] "
    script.add_arguments(parser, usage)


def _clear_json(path: Path, program: script.Program) -> None:
    """So that a bad path fails before a long run, and an earlier report never passes for this."""
    # In `audit --json train.py config.yaml`, train.py was meant as the script.
    if path.suffix == ".py" or path.resolve() == Path(program.argv[0]).resolve():
        raise UsageError(f"--json takes the file to write, and {path.name!r} is a script")
    if path.is_file() or path.is_dir() or not path.exists():  # unlike a pipe or a terminal
        path.write_bytes(b"")
        if not path.is_symlink():
            path.unlink()


def _write_json(report: Report, status: int, path: Path) -> None:
    fields = {
        "platforms": report.platforms,
        "exit_status": status,
        "calls": report.calls,
        "ignored_calls": report.ignored_calls,
        "unchecked_calls": report.unchecked_calls,
        "host_reads": report.host_reads,
        "findings": [finding._asdict() | vars(finding) for finding in report.findings],
        "unchecked": report.unchecked,
        "notes": report.notes,
    }
    try:
        path.write_text(json.dumps(fields, indent=2) + "\n", encoding="ascii")
    except OSError as error:
        raise UsageError(f"cannot write the JSON report: {error}") from None


def _print_report(report: Report) -> None:
    # Standard output may be closed, or a reader such as `head` may have gone. The status stands.
    with suppress(OSError), open(1, "w", errors="backslashreplace", closefd=False) as stream:
        print(report, file=stream)


def _judge(report: Report, fail_on: list[str]) -> int:
    if not fail_on:
        return 0
    failing = KINDS[: 1 + max(map(KINDS.index, fail_on))]
    if any(finding.kind in failing for finding in report.findings):
        return _FOUND
    return _UNCHECKED if report.unchecked else 0


def audit(arguments: argparse.Namespace) -> int:
    """Run a PyTorch script, and report what a chip would do with its comparisons and masks.

    The script needs no edit, and runs as under `python`. Its child processes are audited too. The
    exit status is the script's, unless that is 0 and --fail-on is given.
    """
    from pyascend._cli.supervisor import supervise

    program = script.Program(arguments)
    try:
        if arguments.json:
            _clear_json(arguments.json, program)
        report, ignored = Report(find_chips(arguments.platform)), Patterns(arguments.ignore)
    except (OSError, ValueError) as error:
        raise UsageError(str(error)) from None
    program.check()

    options = {"platforms": report.platforms, "ignore": ignored.texts, "capture": arguments.capture}
    status = supervise(program, options, report)
    _print_report(report)
    if arguments.json:
        _write_json(report, status, arguments.json)
    return status or _judge(report, arguments.fail_on)
