cimport cython

from codes cimport Fault
from core.call.check cimport Call
from core.run.execution cimport Execution
from pyascend._bindings.operand cimport Operand


cdef enum:
    RELEASE_GIL_FROM = 30_000  # cycles; a shorter call would lose more by waiting to get it back


@cython.final
cdef class CheckedCall:
    cdef Call call
    cdef Fault fault_code
    cdef readonly Operand a, b, out

    cpdef int run(self, Operand workspace=*) except -1


cdef int run_execution(const Execution* execution) except -1


cdef inline bint releases_gil(const Execution* execution) noexcept:
    return execution.cycles >= RELEASE_GIL_FROM
