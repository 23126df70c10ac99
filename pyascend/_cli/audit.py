"""Run a PyTorch script, and report what a chip would do with its comparisons.

The script needs no edit, and runs as under `python`. The exit status is the script's; if that is
0, it is 1 for a finding of a --fail-on kind.
"""

from __future__ import annotations

import argparse
import builtins
import json
import os
import sys
import types
from contextlib import suppress
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from typing import TYPE_CHECKING

from pyascend._cli import UsageError
from pyascend._findings import KINDS

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from pyascend.torch import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--platform P]... [--json FILE] [--fail-on KIND]... SCRIPT [ARG...]"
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
    # One argument for both, since argparse would drop a `--` that follows the script.
    parser.add_argument(
        "argv", nargs=argparse.REMAINDER, metavar="SCRIPT [ARG...]", help="as you would give python"
    )


def _make_audit(platforms: list[str]) -> AbstractContextManager[Report]:
    """Imports torch without the current folder, where a profile.py would stand in for Python's."""
    start = [] if sys.flags.safe_path else [sys.path.pop(0)]
    try:
        from pyascend.torch import audit
    finally:
        sys.path[:0] = start
    return audit(*platforms)


def _forget_namesakes(folder: str) -> None:
    """Or a module that torch has loaded would hide the script's own module of that name."""
    namesakes = set()
    for name in sys.modules.keys() - {"__main__", "pyascend", "torch"}:
        own = None if "." in name else PathFinder.find_spec(name, [folder])
        if own is not None and own.has_location:
            loaded = getattr(sys.modules[name], "__spec__", None)
            # Built-in and frozen modules have no location, and come first under `python` too.
            if loaded is not None and loaded.has_location and loaded.origin != own.origin:
                namesakes.add(name)
    for name in [name for name in sys.modules if name.partition(".")[0] in namesakes]:
        del sys.modules[name]


def _become_main(argv: list[str]) -> types.ModuleType:
    """Sets up what `python SCRIPT` does. runpy would undo it before the script's exit handlers."""
    main = types.ModuleType("__main__")
    main.__file__ = str(Path(argv[0]).absolute())
    main.__loader__ = SourceFileLoader("__main__", main.__file__)
    vars(main).update(__builtins__=builtins, __cached__=None, __annotations__={})
    sys.modules["__main__"], sys.argv = main, argv
    if not sys.flags.safe_path:
        sys.path[0] = str(Path(argv[0]).resolve().parent)
        _forget_namesakes(sys.path[0])
    return main


def _run_script(argv: list[str], source: bytes) -> int:
    """Returns the exit status that `python` would give."""
    main = _become_main(argv)
    try:
        exec(compile(source, str(main.__file__), "exec", dont_inherit=True), vars(main))
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) % 256  # all that the system keeps of it
        print(request.code, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        traceback = error.__traceback__ and error.__traceback__.tb_next  # from the script's frame
        sys.excepthook(type(error), error.with_traceback(traceback), traceback)
        return 1
    return 0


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


def _check_json_path(path: Path, script: str) -> None:
    """So that a bad path fails now, not after a long run."""
    # In `audit --json train.py config.yaml`, train.py was meant as the script.
    if path.suffix == ".py" or (path.exists() and path.samefile(script)):
        raise UsageError(f"--json takes the file to write, and {path.name!r} is a script")
    path.open("a").close()


def _write_json(report: Report, path: Path) -> None:
    fields = {
        "platforms": report.platforms,
        "calls": report.calls,
        "unchecked_calls": report.unchecked_calls,
        "findings": [finding._asdict() for finding in report.findings],
        "notes": report.notes,
    }
    try:
        path.write_text(json.dumps(fields, indent=2) + "\n", encoding="ascii")
    except OSError as error:
        raise UsageError(f"cannot write the JSON report: {error}") from None


def run(arguments: argparse.Namespace) -> int:
    argv = arguments.argv[1:] if arguments.argv[:1] == ["--"] else arguments.argv
    if not argv:
        raise UsageError("name the script to run")
    json_path = arguments.json and arguments.json.absolute()  # the script may change folder
    try:
        source = Path(argv[0]).read_bytes()
        auditing = _make_audit(arguments.platform)
        if json_path:
            _check_json_path(json_path, argv[0])
    except (ImportError, OSError, ValueError) as error:
        raise UsageError(str(error)) from None

    # The script may fork, and let its child exit through here.
    process, outputs = os.getpid(), _note_outputs()
    with auditing as report:
        try:
            status = _run_script(argv, source)
        finally:
            if os.getpid() == process:
                _print_report(report, outputs)
                if json_path:
                    _write_json(report, json_path)
    has_failed = os.getpid() == process and any(
        f.kind in arguments.fail_on for f in report.findings
    )
    return status or int(has_failed)
