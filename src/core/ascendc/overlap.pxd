from libc.stdint cimport int64_t

from core.ascendc.call cimport VectorCall


cdef extern nogil:
    # `reaches` has, by slot, the bytes up to the end of the operand's furthest enabled lane.
    bint check_overlap(VectorCall* call, const int64_t* reaches) noexcept
