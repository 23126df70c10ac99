from codes cimport Fault
from core.call.check cimport Call


cdef extern nogil:
    Fault check_dtypes(Call* call) noexcept
    Fault check_scalars(Call* call) noexcept
