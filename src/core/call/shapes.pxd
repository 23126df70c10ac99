from codes cimport Fault
from core.call.check cimport Call


cdef extern nogil:
    Fault check_shapes(Call* call) noexcept
    void describe_result(Call* call) noexcept
