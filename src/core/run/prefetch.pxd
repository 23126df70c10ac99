from libc.stdint cimport int64_t

from core.plan.plan cimport Plan


cdef extern nogil:
    void choose_prefetching(Plan* plan) noexcept
    void prefetch_tile(const Plan*, int operand, const int64_t* extents, const char* data) noexcept
