from libc.stdint cimport int64_t

from core.call.view cimport MAX_RANK, OPERANDS, View


cdef struct Axis:
    int64_t extent
    int64_t strides[OPERANDS]  # in bytes; 0 for an input that is broadcast along it


cdef struct IterSpace:
    # The three operands over one set of axes, innermost first. A unit axis follows the last.
    int rank
    char* data[OPERANDS]
    Axis axes[MAX_RANK + 1]


cdef struct AxisOrder:
    # Some of a space's axes, as indices.
    int count
    int axes[MAX_RANK]


cdef extern nogil:
    void make_space(IterSpace* space, const View** views) noexcept
    void find_memory_order(const IterSpace* space, int operand, AxisOrder* order) noexcept
    bint follow_operand(IterSpace* space, int operand) noexcept
    void move_axis_first(IterSpace* space, int axis) noexcept


cdef inline bint is_ascending(const AxisOrder* order) noexcept nogil:
    cdef int i
    for i in range(1, order.count):
        if order.axes[i] < order.axes[i - 1]:
            return False
    return True
