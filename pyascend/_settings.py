"""The settings, their starting values from the environment, and facts about this installation."""

from __future__ import annotations

import operator
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from pyascend._bindings import settings
from pyascend._errors import shown
from pyascend._rules.platforms import PLATFORMS, find_platform

if TYPE_CHECKING:
    from pathlib import Path


def set_platform(name: str) -> None:
    """Choose whose rules apply in this process, by a platform's or a chip's name."""
    settings.set_process_platform(name)


def get_platform() -> str:
    """The platform whose rules apply here and now."""
    return PLATFORMS[settings.platform_index(None)].name


def use_platform(name: str) -> AbstractContextManager[None]:
    """Choose the platform for a `with` block, in this thread or task only."""
    return _overridden(PLATFORMS.index(find_platform(name)))


@contextmanager
def _overridden(index: int) -> Iterator[None]:
    token = settings.override_platform(index)
    try:
        yield
    finally:
        token.var.reset(token)


def set_num_threads(n: int) -> None:
    """Let a call use up to `n` threads, counting the caller's. More than 256 means 256."""
    threads = operator.index(n)
    if threads < 1:
        raise ValueError(f"the number of threads must be at least 1, not {shown(threads)}")
    settings.set_threads(threads)


def get_num_threads() -> int:
    """How many threads a call may use."""
    return settings.get_threads()


def get_isa() -> str:
    """The instruction set in use: "baseline", "avx2" or "avx512". $PYASCEND_ISA caps it."""
    return settings.get_isa()


def get_toolkit_path() -> Path:
    """The folder that holds `include/` and `lib64/` for C and C++, as $ASCEND_HOME_PATH does."""
    from pathlib import Path  # not at start-up, which it would lengthen

    # It is installed beside the compiled modules. In a checkout, this file is elsewhere.
    return Path(settings.__file__).absolute().parents[1] / "_toolkit"


def cpu_name() -> str:
    machine = os.uname().machine
    try:
        with open("/proc/cpuinfo", encoding="utf-8", errors="replace") as lines:
            names = [line.partition(":")[2] for line in lines if line.startswith("model name")]
    except OSError:
        names = []
    return f"{names[0].strip()} ({machine})" if names else machine


def show_config() -> None:
    """Print the version, CPU, instruction set, thread count and platform."""
    supported = ", ".join(settings.isa_names(supported_only=True))
    print(f"pyascend {sys.modules['pyascend'].__version__}")
    print(f"CPU:      {cpu_name()}")
    print(f"ISA:      {get_isa()} (this CPU has {supported})")
    print(f"threads:  {get_num_threads()}")
    print(f"platform: {get_platform()}")


def _is_starting_our_command() -> bool:
    """Whether this import is the start of `python -m pyascend`, or of the `pyascend` script."""
    if sys.argv[:1] == ["-m"]:  # as it is while Python looks for the module to run
        module = sys.orig_argv[-len(sys.argv)]
        return re.fullmatch(r"(-\w*m)?pyascend", module) is not None
    return bool(sys.argv) and os.path.basename(sys.argv[0]) == "pyascend"


def read_environment() -> None:
    """Raises ValueError for a bad variable."""
    try:
        settings.read_environment()
    except ValueError as error:
        if not _is_starting_our_command():
            raise
        # The command's own code is inside the package, so it would never get to catch this.
        print(f"pyascend: error: {error}", file=sys.stderr)
        sys.exit(2)
