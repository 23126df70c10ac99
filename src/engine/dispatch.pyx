"""Chooses the kernel build for this CPU. No other build is loaded, since even its init may trap."""

import importlib
import os

from cpython.pycapsule cimport PyCapsule_GetPointer

from pyascend._engine.machine cimport cpu_isa_level
from pyascend._kernels.table cimport Kernels

LEVELS = ("baseline", "avx2", "avx512")
SUPPORTED = LEVELS[:cpu_isa_level() + 1]

cdef const Kernels* active
cdef str active_name


cdef const Kernels* active_kernels() noexcept nogil:
    return active


def get_isa():
    """The instruction set in use: "baseline", "avx2" or "avx512". $PYASCEND_ISA caps it."""
    return active_name


def cap_isa(str name not None):
    """Switch to the best supported level that is no higher than `name`."""
    global active, active_name
    if name.lower() not in LEVELS:
        raise ValueError(f"unknown ISA {name!r} in PYASCEND_ISA; use one of {', '.join(LEVELS)}")
    level = SUPPORTED[:LEVELS.index(name.lower()) + 1][-1]
    table = importlib.import_module(f"pyascend._kernels.{level}").TABLE
    active = <const Kernels*>PyCapsule_GetPointer(table, "pyascend.kernels")
    active_name = level


cap_isa(os.environ.get("PYASCEND_ISA") or LEVELS[-1])
