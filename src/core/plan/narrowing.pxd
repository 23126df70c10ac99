from libc.stdint cimport int64_t

from codes cimport DType, Operation
from core.call.view cimport View


cdef extern nogil:
    bint can_narrow(Operation, DType compute, const View** inputs, int64_t count) noexcept
