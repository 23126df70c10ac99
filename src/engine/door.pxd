cimport cython

from pyascend._engine.call cimport Call
from pyascend._engine.reader cimport Use
from pyascend._kernels.table cimport Operation


@cython.final
cdef class Door:
    cdef readonly object operator
    cdef readonly str label
    cdef readonly tuple names
    cdef readonly bint in_place
    cdef int index
    cdef Operation operation
    cdef bint swap
    cdef Use input_use

    cdef Call check(self, a, b, out, dtype, platform)
