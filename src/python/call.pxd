cimport cython

from codes cimport Fault
from core.check cimport Call
from core.pool cimport Crew
from pyascend._bindings.operand cimport Operand


@cython.final
cdef class CheckedCall:
    cdef Call call
    cdef Fault fault_code
    cdef readonly Operand a, b, out

    cpdef int run(self, Operand workspace=*) except -1


cdef int run_call(const Call* call, char* workspace, Crew crew) except -1
