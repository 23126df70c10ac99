"""Puts axes in memory order, and merges those that every operand crosses without a jump."""

from libc.stdint cimport int64_t

from codes cimport itemsize_of
from core.call.view cimport View, magnitude, shifted, stride_within
from operands cimport MAX_OPERANDS, OUT


cdef inline int sign(int64_t value) noexcept nogil:
    return (value > 0) - (value < 0)


cdef bint belongs_inside(const Axis* x, const Axis* y, const int64_t* votes) noexcept nogil:
    cdef int64_t balance = 0
    cdef int i
    for i in range(MAX_OPERANDS):
        if x.strides[i] and y.strides[i]:
            balance += votes[i] * sign(magnitude(y.strides[i]) - magnitude(x.strides[i]))
    return balance > 0


cdef void run_forwards(Axis* axis, IterSpace* space, const int64_t* votes) noexcept nogil:
    """Reverses the axis if the vote says that it runs backwards through memory."""
    cdef int64_t balance = 0
    cdef int i
    for i in range(MAX_OPERANDS):
        balance += votes[i] * sign(axis.strides[i])
    if balance < 0:
        for i in range(MAX_OPERANDS):
            space.data[i] = shifted(space.data[i], (axis.extent - 1) * axis.strides[i])
            axis.strides[i] = -axis.strides[i]


cdef bint continues(const Axis* inner, const Axis* outer) noexcept nogil:
    cdef int i
    for i in range(MAX_OPERANDS):
        if outer.strides[i] != inner.strides[i] * inner.extent:
            return False
    return True


cdef int merge_axes(Axis* axes, int rank) noexcept nogil:
    """Makes one axis of neighbours that every operand crosses without a jump. Returns the rank."""
    cdef int merged = min(rank, 1), i
    for i in range(1, rank):
        if continues(&axes[merged - 1], &axes[i]):
            axes[merged - 1].extent *= axes[i].extent
        else:
            axes[merged] = axes[i]
            merged += 1
    return merged


cdef void merge_neighbours(IterSpace* space) noexcept nogil:
    cdef int i
    space.rank = merge_axes(space.axes, space.rank)
    space.axes[space.rank].extent = 1
    for i in range(MAX_OPERANDS):
        space.axes[space.rank].strides[i] = 0


cdef void make_space(IterSpace* space, const View** views, int operand_count,
                     int leader) noexcept nogil:
    """Over the shape of the operand `leader`, to which the others broadcast.

    Operands vote on order and direction by their item size, and the leader breaks ties. The small
    `out` of a reduction, whose input leads, has no vote.
    """
    cdef const View* whole = views[leader]
    cdef Axis* axes = space.axes
    cdef int64_t votes[MAX_OPERANDS]
    cdef Axis axis
    cdef int position, i
    for i in range(MAX_OPERANDS):
        space.data[i], votes[i], axis.strides[i] = NULL, 0, 0
    for i in range(operand_count):
        space.data[i], votes[i] = views[i].data, 2 * itemsize_of(views[i].dtype)
    votes[leader] += 1
    if leader != OUT:
        votes[OUT] = 0

    space.rank, space.operand_count = 0, operand_count
    for position in reversed(range(whole.rank)):
        if whole.shape[position] == 1:
            continue
        axis.extent = whole.shape[position]
        for i in range(operand_count):
            axis.strides[i] = stride_within(views[i], whole.rank, position)
        run_forwards(&axis, space, votes)
        i = space.rank
        while i > 0 and belongs_inside(&axis, &axes[i - 1], votes):
            axes[i] = axes[i - 1]
            i -= 1
        axes[i] = axis
        space.rank += 1
    if space.rank == 0:  # a single element is a row of one
        axis.extent = 1
        for i in range(operand_count):
            axis.strides[i] = itemsize_of(views[i].dtype)
        space.rank, axes[0] = 1, axis
    merge_neighbours(space)


cdef void find_memory_order(const IterSpace* space, int operand, AxisOrder* order) noexcept nogil:
    """The axes that the operand varies along, smallest stride first."""
    cdef int64_t stride
    cdef int axis, i
    order.count = 0
    for axis in range(space.rank):
        stride = magnitude(space.axes[axis].strides[operand])
        if stride == 0:
            continue
        i = order.count
        while i > 0 and magnitude(space.axes[order.axes[i - 1]].strides[operand]) > stride:
            order.axes[i] = order.axes[i - 1]
            i -= 1
        order.axes[i] = axis
        order.count += 1


cdef bint follow_operand(IterSpace* space, int operand) noexcept nogil:
    """Puts the axes in the operand's memory order. Returns False if they already are.

    The axes that it is broadcast along keep their places.
    """
    cdef AxisOrder order
    find_memory_order(space, operand, &order)
    if is_ascending(&order):
        return False
    cdef IterSpace before = space[0]
    cdef int axis, placed = 0
    for axis in range(space.rank):
        if before.axes[axis].strides[operand] != 0:
            space.axes[axis] = before.axes[order.axes[placed]]
            placed += 1
    merge_neighbours(space)
    return True


cdef void move_axis_first(IterSpace* space, int axis) noexcept nogil:
    cdef Axis moved = space.axes[axis]
    cdef int i
    for i in reversed(range(axis)):
        space.axes[i + 1] = space.axes[i]
    space.axes[0] = moved
