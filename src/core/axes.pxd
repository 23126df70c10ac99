from libc.stdint cimport int64_t

from core.view cimport MAX_RANK, OPERANDS, View


cdef struct Axis:
    int64_t extent
    int64_t strides[OPERANDS]


cdef struct IterSpace:
    # The three operands over one set of axes, innermost first. A unit axis follows the last.
    int rank
    char* data[OPERANDS]
    Axis axes[MAX_RANK + 1]


cdef extern nogil:
    void merge_axes(IterSpace* space, const View** views) noexcept
    void lay_out_like(View* out, const View* a, const View* b) noexcept
