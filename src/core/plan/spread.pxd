from libc.stdint cimport int64_t

from kernels.loop cimport Spread


cdef extern nogil:
    void prepare_spread(Spread* spread, int64_t repeats, int64_t itemsize) noexcept
