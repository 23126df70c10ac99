from libc.stdint cimport int64_t

from core.plan.copy cimport CopyLayout
from core.plan.plan cimport Plan


cdef extern nogil:
    void lay_out_buffers(Plan* plan) noexcept
    void describe_copy(const Plan*, int operand, const int64_t* extents, CopyLayout*) noexcept
