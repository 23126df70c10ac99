from libc.stdint cimport int64_t

from core.call.view cimport MAX_RANK, View
from operands cimport MAX_OPERANDS


cdef struct Axis:
    int64_t extent
    int64_t strides[MAX_OPERANDS]  # in bytes; 0 where an operand is broadcast, reduced or absent


cdef enum:  # the two sides of a copy, as the operands of its axes
    TARGET = 0
    SOURCE = 1


cdef struct IterSpace:
    # A call's operands over one set of axes, innermost first. A unit axis follows the last.
    int rank, operand_count
    char* data[MAX_OPERANDS]
    Axis axes[MAX_RANK + 1]


cdef struct AxisOrder:
    # Some of a space's axes, as indices.
    int count
    int axes[MAX_RANK]


cdef extern nogil:
    int merge_axes(Axis* axes, int rank) noexcept
    void make_space(IterSpace* space, const View** views, int operand_count, int leader) noexcept
    void find_memory_order(const IterSpace* space, int operand, AxisOrder* order) noexcept
    bint follow_operand(IterSpace* space, int operand) noexcept
    void move_axis_first(IterSpace* space, int axis) noexcept


cdef inline Axis copy_axis(int64_t extent, int64_t source, int64_t target) noexcept nogil:
    cdef Axis axis
    cdef int i
    for i in range(MAX_OPERANDS):
        axis.strides[i] = 0
    axis.extent, axis.strides[SOURCE], axis.strides[TARGET] = extent, source, target
    return axis


cdef inline bint is_ascending(const AxisOrder* order) noexcept nogil:
    cdef int i
    for i in range(1, order.count):
        if order.axes[i] < order.axes[i - 1]:
            return False
    return True
