"""Hold the aclnn libraries in a folder against pyascend, and exit 1 on a departure.

It runs a seeded set of calls on device 0, and prints each whose status or answer is not what
pyascend expects of that chip. It has never met a real CANN: if you have an NPU, source CANN's
set_env.sh, point this at $ASCEND_HOME_PATH/lib64, and send us the output.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from pyascend._cli import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="LIB64", type=Path, help="holds libopapi.so and the others"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the calls' data")


def run(arguments: argparse.Namespace) -> int:
    from pyascend._conform.library import LibraryError
    from pyascend._conform.report import conform

    try:
        departures = conform(arguments.folder, arguments.seed)
    except LibraryError as error:
        raise UsageError(str(error)) from None
    return 1 if departures else 0
