"""Decides in which order a plan's tiles are taken, and how the loop goes through each."""

from core.plan.axes cimport AxisOrder
from core.plan.plan cimport Plan, can_stop_early, is_reduced, is_staged, reduces
from operands cimport OUT


cdef inline void add_if_cut(Plan* plan, int axis) noexcept nogil:
    if plan.grid[axis] > 1:
        plan.walk.axes[plan.walk.count] = axis
        plan.walk.count += 1


cdef void order_axes(Plan* plan, int shared_input) noexcept nogil:
    """In the order of `out`, so that threads seldom write to one cache line.

    Two kinds of axis come first, so that a buffer serves many tiles in a row: those that are
    reduced, and those along which a shared input stays the same.
    """
    cdef const AxisOrder* order = &plan.operands[OUT].memory_order
    cdef bint stays, staying_axes
    cdef int axis, i
    plan.walk.count, plan.tiles_per_result = 0, 1
    for axis in range(plan.space.rank):
        if is_reduced(plan, axis):
            add_if_cut(plan, axis)
            plan.tiles_per_result *= plan.grid[axis]
    for staying_axes in (True, False):
        for i in range(order.count):
            axis = order.axes[i]
            stays = shared_input != NO_INPUT and plan.space.axes[axis].strides[shared_input] == 0
            if stays == staying_axes:
                add_if_cut(plan, axis)


cdef bint can_join_tiles(const Plan* plan) noexcept nogil:
    """Tiles can be joined only if no staged buffer would grow with them."""
    cdef int i
    if plan.walk.count == 0 or plan.is_crossed or can_stop_early(plan):
        return False
    for i in range(plan.space.operand_count):
        if is_staged(&plan.operands[i]) and plan.operands[i].buffer_strides[plan.walk.axes[0]]:
            return False
    return True


cdef int longest_outer_axis(const Plan* plan, bint only_reduced) noexcept nogil:
    """The tile's longest axis outside its row, or else the longest such axis that is reduced."""
    cdef int longest = plan.space.rank, axis
    for axis in reversed(range(plan.row_rank, plan.space.rank)):
        if plan.tile[axis] >= plan.tile[longest] and (is_reduced(plan, axis) or not only_reduced):
            longest = axis
    return longest


cdef int choose_rows_axis(const Plan* plan) noexcept nogil:
    """The longest, for the fewest calls of the loop."""
    if reduces(plan) and not is_reduced(plan, 0):  # the loop sums down the columns
        return longest_outer_axis(plan, True)
    if plan.joins_tiles:  # they are too big to take out of order
        return plan.row_rank
    return longest_outer_axis(plan, False)


cdef void choose_walk(Plan* plan, int shared_input) noexcept nogil:
    order_axes(plan, shared_input)
    plan.joins_tiles = can_join_tiles(plan)
    plan.rows_axis = choose_rows_axis(plan)
