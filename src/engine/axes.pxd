from libc.stdint cimport int64_t

from pyascend._engine.view cimport MAX_RANK, View


cdef enum:
    A = 0
    B = 1
    OUT = 2
    OPERANDS = 3


cdef struct Axis:
    int64_t extent
    int64_t strides[OPERANDS]


cdef struct Space:
    # The three operands over one set of axes, innermost first. A unit axis follows the last.
    int rank
    char* data[OPERANDS]
    Axis axes[MAX_RANK + 1]


cdef void merge_axes(Space* space, const View** views) noexcept nogil
cdef void lay_out_like(View* out, const View* a, const View* b) noexcept nogil
