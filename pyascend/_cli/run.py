"""The `run` command, and its hook for startup/sitecustomize.py."""

from __future__ import annotations

import argparse
import os
import sys
from typing import NoReturn

from pyascend._cli import script


def run(arguments: argparse.Namespace) -> NoReturn:
    """Run a PyTorch program with pyascend's kernels in the place of torch's.

    It is `python SCRIPT`, with pyascend.torch.accelerate() called as soon as torch is imported, in
    the program and in each Python that it starts. Nothing but the time changes.
    """
    program = script.Program(arguments)
    program.check()
    os.execve(sys.executable, program.command(), program.environment(__name__))


def before_torch(environment: dict[str, str]) -> None:
    """Nothing is needed until torch has loaded."""


def after_torch() -> None:
    from pyascend._accelerate.acceleration import accelerate

    accelerate()
