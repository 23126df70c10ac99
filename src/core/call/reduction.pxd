from libc.stdint cimport int64_t

from core.call.check cimport Call


cdef enum:
    EVERY_AXIS = -1  # as a count of axes


cdef extern nogil:
    void choose_axes "pyascend_choose_axes"(Call* call, const int64_t* axes, int64_t count,
                                            bint keeps_dims) noexcept
    int64_t count_results(const Call* call) noexcept
    void lay_out_reduced(Call* call) noexcept
