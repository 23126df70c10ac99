"""Print the folder that holds include/ and lib64/ for C and C++ programs.

It stands in for $ASCEND_HOME_PATH.
"""

from __future__ import annotations

import argparse

from pyascend import get_toolkit_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> int:
    print(get_toolkit_path())
    return 0
