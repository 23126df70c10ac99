from libc.stdint cimport int64_t

from core.plan cimport Plan


cdef extern nogil:
    void choose_tiles(Plan* plan, int64_t inner, int64_t spread) noexcept
