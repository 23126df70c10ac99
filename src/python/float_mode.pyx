"""Keeps the caller's floating-point mode out of conversions that Python or NumPy makes."""

cimport cython
from libc.stdint cimport uint64_t

from machine cimport enter_ieee_mode, leave_ieee_mode


@cython.final
cdef class ieee_mode:
    """In `with ieee_mode():`, this thread keeps subnormals and rounds to nearest, as kernels do."""

    cdef uint64_t outer_mode

    def __enter__(self):
        self.outer_mode = enter_ieee_mode()

    def __exit__(self, *exception):
        leave_ieee_mode(self.outer_mode)
