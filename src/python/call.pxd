cimport cython

from codes cimport Fault
from core.call.check cimport Call
from core.filter.call cimport Filter, filter_cycles
from core.run.execution cimport Execution
from core.run.pool cimport Threading
from pyascend._bindings.operand cimport Operand


cdef enum:
    RELEASE_GIL_FROM = 30_000  # cycles; a shorter call would lose more by waiting to get it back


@cython.final
cdef class CheckedCall:
    cdef Call call
    cdef Fault fault_code
    cdef Filter* filter  # NULL unless it is a filter that has counted its hits
    cdef readonly tuple inputs
    cdef readonly Operand out
    cdef readonly tuple attributes

    cpdef int run(self, Operand workspace=*) except -1


cpdef CheckedCall check(int op, int platform, tuple inputs, Operand out, bint is_new=*,
                        tuple attributes=*, int options=*)
cdef bint read_attribute(Call* call, int place, object value) except -1
cdef int find_default_float(Call* call) except -1
cdef object new_result(Call* call, Filter* filter, bint as_torch_tensor)
cdef int count_hits(Filter* filter, Call* call, Threading threading) except -1
cdef int run_counted(Filter* filter, const Call* call) except -1
cdef int run_execution(const Execution* execution) except -1


cdef inline bint releases_gil(const Execution* execution) noexcept:
    return execution.cycles >= RELEASE_GIL_FROM


cdef inline bint is_long_filter(const Call* call) noexcept:
    """Whether it releases the GIL."""
    return filter_cycles(call) >= RELEASE_GIL_FROM
