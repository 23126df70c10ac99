"""The script or module that a command runs, in a Python of its own."""

from __future__ import annotations

import argparse
import importlib.util
import os
import subprocess
import sys
from importlib.machinery import PathFinder

from pyascend._cli import UsageError

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")


def add_arguments(parser: argparse.ArgumentParser, other_usage: str = "") -> None:
    parser.usage = f"%(prog)s {other_usage}[-m MODULE | SCRIPT] [ARG...]"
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


class Program:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.is_module = arguments.module is not None
        self.argv: list[str] = arguments.argv
        if self.is_module:
            self.argv = arguments.module + self.argv  # argparse ends the first at a `--`
        elif self.argv[:1] == ["--"]:
            self.argv = self.argv[1:]
        if not self.argv:
            raise UsageError("name the script to run, or the module after -m")

    def check(self) -> None:
        """Raises UsageError if it cannot start, or torch is missing."""
        name = self.argv[0]
        if self.is_module:
            package = name.partition(".")[0]
            is_here = package and PathFinder.find_spec(package, [os.getcwd()])
            if not (is_here or (package and importlib.util.find_spec(package))):
                raise UsageError(f"no module named {name!r}")
        elif not os.path.exists(name):
            raise UsageError(f"no script named {name!r}")
        if importlib.util.find_spec("torch") is None:
            raise UsageError("this needs PyTorch; get it with: pip install 'pyascend[torch]'")

    def command(self) -> list[str]:
        """With the options that this Python was given, such as -O."""
        options = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        if getattr(sys.stdout, "write_through", False):
            options.append("-u")
        return [sys.executable, *options, "-m" if self.is_module else "--", *self.argv]

    @staticmethod
    def environment(hook: str) -> dict[str, str]:
        """`hook` names a module with `before_torch(environment)` and `after_torch()`.

        The program calls them around its import of torch, and so does each Python that it starts.
        """
        path = os.pathsep.join(filter(None, [_STARTUP, os.environ.get("PYTHONPATH")]))
        ours = {"PYTHONPATH": path, "PYASCEND_STARTUP": _STARTUP, "PYASCEND_TORCH_HOOK": hook}
        return {**os.environ, **ours}
