"""Reports on this build and this machine."""

from __future__ import annotations

import os
import sys

from pyascend._bindings.settings import isa_names
from pyascend._settings import get_isa, get_num_threads, get_platform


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
    print(f"pyascend {sys.modules['pyascend'].__version__}")
    print(f"CPU:      {cpu_name()}")
    print(f"ISA:      {get_isa()} (this CPU has {', '.join(isa_names(supported_only=True))})")
    print(f"threads:  {get_num_threads()}")
    print(f"platform: {get_platform()}")
