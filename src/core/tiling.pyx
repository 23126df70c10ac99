"""Cuts a plan's rows into tiles that suit the caches, and decides which staged tiles are kept."""

from libc.stdint cimport int64_t

from core.axes cimport Axis
from core.plan cimport BLOCKED, CACHE_BYTES, MAX_SLOTS, TRANSPOSED, OperandPlan, Plan, is_staged
from core.view cimport OPERANDS, OUT, divide_up, magnitude


cdef enum:  # bytes of a tile's widest operand
    STAGED_TILE_BYTES = 8 << 10  # three such buffers stay in the L1 cache
    REUSED_TILE_BYTES = 32 << 10  # little is staged, so the cost of each tile matters more
    DIRECT_TILE_BYTES = 2 << 10  # only a grain for sharing out, as neighbours are joined
    TRANSPOSED_TILE_BYTES = 64 << 10
    TRANSPOSED_RUN_BYTES = 512  # read in one go from an operand that lies across the rows
    SHARED_ROW_BYTES = 8 << 10  # of a row that SHARED_ROWS rows read in turn


cdef enum:
    SHARED_ROWS = 8
    TILE_ALIGNMENT = 64  # elements; a cut at a multiple of this leaves no ragged vector


cdef int64_t choose_rows_axis(Plan* plan) noexcept nogil:
    """If an operand lies across the rows, counts rows along its finest stride, and returns it."""
    cdef Axis* axes = plan.space.axes
    cdef int64_t finest, stride
    cdef int rows = plan.row_rank, across, axis, i
    for i in range(OPERANDS):
        across, finest = 0, magnitude(axes[rows - 1].strides[i])
        for axis in range(rows, plan.space.rank if plan.operands[i].needs_copy else 0):
            stride = magnitude(axes[axis].strides[i])
            if 0 < stride < finest:
                across, finest = axis, stride
        if across:
            axes[rows], axes[across] = axes[across], axes[rows]
            plan.strategy = TRANSPOSED
            return finest
    return 0


cdef inline int64_t cut(int64_t extent, int64_t slice_bytes, int64_t budget) noexcept nogil:
    """How much of an axis fits the budget."""
    if extent == 1 or extent * slice_bytes <= budget:
        return extent
    cdef int64_t limit = max(budget // slice_bytes, 1)
    if limit > TILE_ALIGNMENT:
        return limit - limit % TILE_ALIGNMENT
    return divide_up(extent, divide_up(extent, limit))  # even parts


cdef bint shares_a_long_row(const Plan* plan, int64_t row_bytes) noexcept nogil:
    """Whether every row reads one input's same elements, too many to stay in the L1 cache."""
    cdef const Axis* rows = &plan.space.axes[plan.row_rank]
    cdef int i
    for i in range(OUT if rows.extent > 1 and row_bytes > 2 * SHARED_ROW_BYTES else 0):
        if rows.strides[i] == 0 and not plan.operands[i].scalar:
            return True
    return False


cdef bint stages_little(const Plan* plan) noexcept nogil:
    """Whether all that is staged is broadcast, and so is small or is used many times."""
    cdef bint reused
    cdef int i, axis
    for i in range(OPERANDS):
        reused = plan.operands[i].scalar
        for axis in range(plan.row_rank, plan.space.rank):
            reused |= plan.space.axes[axis].strides[i] == 0
        if is_staged(&plan.operands[i]) and not reused:
            return False
    return True


cdef void choose_shape(Plan* plan, int64_t inner, int64_t spread) noexcept nogil:
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int64_t across = 0 if spread else choose_rows_axis(plan), widest = 1, rows = 1
    cdef int64_t budget = STAGED_TILE_BYTES if plan.staged else DIRECT_TILE_BYTES
    cdef int last = plan.row_rank - 1, axis, i
    for i in range(OPERANDS):
        widest = max(widest, plan.operands[i].itemsize, plan.operands[i].kernel_itemsize)
    if spread:  # only results pass through a buffer
        widest = spread * plan.operands[OUT].itemsize
    cdef int64_t slice_bytes = widest * inner, row_bytes = slice_bytes * axes[last].extent
    cdef bint joins = False
    if across:
        budget = TRANSPOSED_TILE_BYTES
        rows = cut(axes[last + 1].extent, 1,
                   min(TRANSPOSED_RUN_BYTES // across, budget // slice_bytes))
    elif not plan.staged and shares_a_long_row(plan, row_bytes):
        plan.strategy = BLOCKED
        rows = min(axes[last + 1].extent, SHARED_ROWS)
        budget = SHARED_ROW_BYTES * rows
    elif plan.staged and row_bytes <= REUSED_TILE_BYTES and stages_little(plan):
        budget = REUSED_TILE_BYTES
    elif not plan.staged:
        joins = True
        if plan.row_rank < plan.space.rank and row_bytes < 16 * budget:
            budget = max(budget, row_bytes)  # whole rows, so that one kernel call can take many
    plan.tile_count, plan.joined_axis = 1, -1
    for axis in range(plan.space.rank + 1):
        plan.tile[axis] = axes[axis].extent if axis < last else 1
        if axis == last:
            plan.tile[axis] = cut(axes[axis].extent, slice_bytes * rows, budget)
        elif axis == last + 1:
            plan.tile[axis] = cut(axes[axis].extent, slice_bytes * plan.tile[last], budget)
        plan.grid[axis] = 1
        if plan.tile[axis] < axes[axis].extent:
            plan.grid[axis] = divide_up(axes[axis].extent, plan.tile[axis])
            if joins and plan.tile_count == 1 and axis <= plan.row_rank:
                plan.joined_axis = axis
            plan.tile_count *= plan.grid[axis]


cdef void choose_slots(Plan* plan, int operand) noexcept nogil:
    """A broadcast input meets each of its tiles many times. Keep them all staged, if they fit."""
    cdef OperandPlan* stream = &plan.operands[operand]
    cdef int64_t slots = 1, size = stream.kernel_itemsize
    cdef bint varies
    cdef int axis
    for axis in range(plan.space.rank + 1):
        varies = plan.space.axes[axis].strides[operand] != 0
        stream.slot_steps[axis] = slots if varies else 0
        if varies:
            slots *= plan.grid[axis]
        if varies or (axis < plan.row_rank and not stream.scalar):
            size *= plan.tile[axis]
    stream.slot_bytes = divide_up(size, TILE_ALIGNMENT) * TILE_ALIGNMENT
    stream.slots = 1
    if slots < plan.tile_count and slots <= MAX_SLOTS and slots * stream.slot_bytes <= CACHE_BYTES:
        stream.slots = slots


cdef void choose_tiles(Plan* plan, int64_t inner, int64_t spread) noexcept nogil:
    """`inner` is a row's length without its last axis. `spread` is 0 unless the plan is SPANNED."""
    cdef int i
    choose_shape(plan, inner, spread)
    for i in range(OUT):
        if is_staged(&plan.operands[i]):
            choose_slots(plan, i)
