"""Decides how a call runs: the shape of its rows and tiles, and each operand's way to the kernel.

The kernels want rows of adjacent elements in the compute dtype. An operand that is not like that
is staged: moved and cast, one tile at a time, through a buffer that stays in the cache.
"""

from libc.stdint cimport int64_t, uint8_t

from pyascend._engine.axes cimport A, B, OPERANDS, OUT, Axis, merge_axes
from pyascend._engine.dispatch cimport active_kernels
from pyascend._engine.view cimport View, magnitude
from pyascend._kernels.table cimport BOOL, DType, Operation, is_comparison, is_integer, itemsize_of

import os
cdef int64_t LONG_ROW = int(os.environ.get("T_LONG", 256))  # elements
cdef int64_t STAGED_TILE_BYTES = int(os.environ.get("T_STAGED", 8192))
cdef int64_t DIRECT_TILE_BYTES = int(os.environ.get("T_DIRECT", 2048))
cdef int64_t TRANSPOSED_TILE_BYTES = int(os.environ.get("T_TT", 65536))
cdef int64_t TRANSPOSED_RUN_BYTES = int(os.environ.get("T_TR", 512))
cdef int64_t SHARED_ROW_BYTES = int(os.environ.get("T_SR", 8192))
cdef int64_t SHARED_ROWS = int(os.environ.get("T_SRS", 8))

cdef int64_t REUSED_TILE_BYTES = 32768
cdef int64_t STREAM_FROM = 1LL << 50
def tune(k, v):
    global REUSED_TILE_BYTES, STREAM_FROM, LONG_ROW, STAGED_TILE_BYTES, DIRECT_TILE_BYTES, TRANSPOSED_TILE_BYTES, TRANSPOSED_RUN_BYTES, SHARED_ROW_BYTES, SHARED_ROWS
    if k == "LONG": LONG_ROW = v
    if k == "RT": REUSED_TILE_BYTES = v
    if k == "NT": STREAM_FROM = v
    if k == "ST": STAGED_TILE_BYTES = v
    if k == "DT": DIRECT_TILE_BYTES = v
    if k == "TT": TRANSPOSED_TILE_BYTES = v
    if k == "TR": TRANSPOSED_RUN_BYTES = v
    if k == "SR": SHARED_ROW_BYTES = v
    if k == "SRS": SHARED_ROWS = v


cdef enum:
    TILE_ALIGNMENT = 64  # elements; a cut at a multiple of this leaves no ragged vector
    MAX_SPREAD = 8  # a SPANNED row has at most this many elements for each one that counts


cdef bint same_bits(DType source, DType target) noexcept nogil:
    return source == target or (
        is_integer(source) and is_integer(target) and itemsize_of(source) == itemsize_of(target))


cdef void choose_casts(Plan* plan, const View** views) noexcept nogil:
    cdef DType compute = plan.compute, out = views[OUT].dtype, result = compute
    cdef uint8_t true = 1
    cdef Stream* stream
    cdef int i
    plan.kernel_call.wide, plan.kernel_call.one = True, 0
    if is_comparison(plan.kernel_call.operation):
        plan.kernel_call.wide = itemsize_of(out) == itemsize_of(compute) > 1
        result = out if plan.kernel_call.wide or itemsize_of(out) == 1 else BOOL
        if plan.kernel_call.wide:
            plan.kernels.cast[<int>BOOL][<int>out](&true, &plan.kernel_call.one, 1)
    for i in range(OPERANDS):
        stream = &plan.streams[i]
        stream.dtype, stream.swapped, stream.cast = views[i].dtype, views[i].swapped, NULL
        stream.itemsize = itemsize_of(stream.dtype)
        stream.kernel_itemsize = itemsize_of(result if i == OUT else compute)
        if i == OUT and not same_bits(result, out):
            stream.cast = plan.kernels.cast[<int>result][<int>out]
        elif i != OUT and not same_bits(stream.dtype, compute):
            stream.cast = plan.kernels.cast[<int>stream.dtype][<int>compute]


cdef bint is_adjacent(const Plan* plan, int operand, int rank) noexcept nogil:
    """Whether the operand's elements follow one another along the first `rank` axes."""
    cdef int64_t stride = plan.streams[operand].itemsize
    cdef int axis
    for axis in range(rank):
        if plan.space.axes[axis].strides[operand] != stride:
            return False
        stride *= plan.space.axes[axis].extent
    return True


cdef bint is_constant(const Plan* plan, int operand, int first, int stop) noexcept nogil:
    cdef int axis
    for axis in range(first, stop):
        if plan.space.axes[axis].strides[operand]:
            return False
    return True


cdef bint folding_pays(const Plan* plan) noexcept nogil:
    """Rows shorter than a vector must fold. Longer ones do if that needs no copy for each tile."""
    cdef int i
    if plan.space.axes[0].extent < plan.kernels.lanes:
        return True
    for i in range(OPERANDS):
        if not (is_adjacent(plan, i, 2) or is_constant(plan, i, 1, plan.space.rank)):
            return False
    return True


cdef int64_t choose_row(Plan* plan) noexcept nogil:
    """Returns the length of a row without its last axis, the only one that a tile may cut."""
    cdef const Axis* axes = plan.space.axes
    cdef int64_t inner = 1
    plan.row_rank = 1
    plan.strategy = DENSE if plan.space.rank == 1 else ROWS
    if plan.space.rank > 1 and folding_pays(plan):
        while plan.row_rank < plan.space.rank and inner * axes[plan.row_rank - 1].extent < LONG_ROW:
            inner *= axes[plan.row_rank - 1].extent
            plan.row_rank += 1
            plan.strategy = FOLDED
    return inner


cdef void choose_routes(Plan* plan) noexcept nogil:
    cdef Stream* streams = plan.streams
    cdef int i
    for i in range(OPERANDS):
        streams[i].scalar = is_constant(plan, i, 0, plan.row_rank)
    if streams[A].scalar and streams[B].scalar:  # no kernel takes two, so one is spread out
        streams[B if is_constant(plan, B, 0, plan.space.rank) else A].scalar = False
    plan.kernel_call.form = form_of(streams[A].scalar, streams[B].scalar)
    plan.staged = False
    for i in range(OPERANDS):
        streams[i].moved = streams[i].swapped or not (
            streams[i].scalar or is_adjacent(plan, i, plan.row_rank))
        plan.staged |= is_staged(&streams[i])


cdef int64_t choose_spanning(Plan* plan, int64_t inner) noexcept nogil:
    """One narrow result is cheaper to pick out than its inputs are.

    Returns how many elements a row has for each one that counts, or 0 if it does not pay.
    """
    cdef Stream* streams = plan.streams
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int64_t item = streams[A].kernel_itemsize, span = 1, stride
    cdef int last = plan.row_rank - 1, first = B if streams[A].scalar else A, axis, i
    cdef bint both = not (streams[A].scalar or streams[B].scalar)
    if not streams[first].moved or streams[OUT].itemsize >= item * (1 + both):
        return 0
    for i in range(OPERANDS):
        if streams[i].swapped or streams[i].cast:
            return 0
    for axis in range(plan.row_rank):
        stride = axes[axis].strides[first]
        if stride <= 0 or stride % item or (both and stride != axes[axis].strides[B]):
            return 0
        plan.steps[axis] = stride // item
        span += (axes[axis].extent - 1) * plan.steps[axis] if axis < last else 0
    cdef int64_t spread = (max(span, plan.steps[last]) + inner - 1) // inner
    if spread > MAX_SPREAD or spread * item > 32:
        return 0
    plan.strategy = SPANNED
    streams[A].moved, streams[B].moved, streams[OUT].moved = False, False, True
    return spread


cdef void choose_streaming(Plan* plan, const View** views) noexcept nogil:
    """Results that could not stay in the cache anyway need not be read into it first."""
    cdef int64_t count = plan.space.axes[0].extent, size = 0
    cdef int i
    for i in range(OPERANDS):
        size += 0 if plan.streams[i].scalar else plan.streams[i].itemsize
    plan.streams_out = (count * size > STREAM_FROM and plan.strategy == DENSE and plan.kernels.stream != NULL and not plan.streams[OUT].moved
        and views[OUT].data != views[A].data and views[OUT].data != views[B].data)
    if plan.streams_out:
        plan.streams[OUT].moved = plan.staged = True


cdef int64_t choose_rows_axis(Plan* plan) noexcept nogil:
    """If an operand runs across the rows, counts rows along its finest axis. Returns that stride."""
    cdef Axis* axes = plan.space.axes
    cdef int64_t finest, stride
    cdef int rows = plan.row_rank, across, axis, i
    for i in range(OPERANDS):
        across, finest = 0, magnitude(axes[rows - 1].strides[i])
        for axis in range(rows, plan.space.rank if plan.streams[i].moved else 0):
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
    cdef int64_t limit = budget // slice_bytes
    return limit - limit % TILE_ALIGNMENT if limit > TILE_ALIGNMENT else max(limit, 1)


cdef bint shares_a_long_row(const Plan* plan, int64_t row_bytes) noexcept nogil:
    """Whether every row reads one input's same elements, too many to stay in the L1 cache."""
    cdef const Axis* rows = &plan.space.axes[plan.row_rank]
    cdef int i
    for i in range(OUT if rows.extent > 1 and row_bytes > 2 * SHARED_ROW_BYTES else 0):
        if rows.strides[i] == 0 and not plan.streams[i].scalar:
            return True
    return False


cdef bint stages_little(const Plan* plan) noexcept nogil:
    """Whether all that is staged is broadcast, and so is small or is used many times."""
    cdef bint reused
    cdef int i, axis
    for i in range(OPERANDS):
        reused = plan.streams[i].scalar
        for axis in range(plan.row_rank, plan.space.rank):
            reused |= plan.space.axes[axis].strides[i] == 0
        if is_staged(&plan.streams[i]) and not reused:
            return False
    return True


cdef void choose_tile(Plan* plan, int64_t inner, int64_t spread) noexcept nogil:
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int64_t across = 0 if spread else choose_rows_axis(plan), widest = 1, rows = 1
    cdef int64_t budget = STAGED_TILE_BYTES if plan.staged else DIRECT_TILE_BYTES
    cdef int last = plan.row_rank - 1, axis, i
    for i in range(OPERANDS):
        widest = max(widest, plan.streams[i].itemsize, plan.streams[i].kernel_itemsize)
    if spread:  # only results pass through a buffer
        widest = spread * plan.streams[OUT].itemsize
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
            plan.grid[axis] = (axes[axis].extent + plan.tile[axis] - 1) // plan.tile[axis]
            if joins and plan.tile_count == 1 and axis <= plan.row_rank:
                plan.joined_axis = axis
            plan.tile_count *= plan.grid[axis]


cdef void choose_slots(Plan* plan, int operand) noexcept nogil:
    """A broadcast input meets each of its tiles many times. Keep them all staged, if they fit."""
    cdef Stream* stream = &plan.streams[operand]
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
    stream.slot_bytes = (size + TILE_ALIGNMENT - 1) // TILE_ALIGNMENT * TILE_ALIGNMENT
    stream.slots = 1
    if slots < plan.tile_count and slots <= MAX_SLOTS and slots * stream.slot_bytes <= CACHE_BYTES:
        stream.slots = slots


cdef int64_t estimate_cost(const Plan* plan) noexcept nogil:
    cdef int64_t cost = arithmetic_cost(plan.compute)
    cdef const Stream* stream
    cdef int i, axis
    for i in range(OPERANDS):
        stream = &plan.streams[i]
        if not stream.scalar:
            cost += stream.kernel_itemsize
            if is_staged(stream) and not is_constant(plan, i, plan.space.rank > 1, plan.space.rank):
                cost += stream.itemsize + stream.kernel_itemsize
    cost *= 1 + (plan.strategy == SPANNED)
    for axis in range(plan.space.rank):
        cost *= plan.space.axes[axis].extent
    return cost


cdef void make_plan(Plan* plan, Operation operation, DType compute,
                    const View* a, const View* b, const View* out) noexcept nogil:
    """The inputs must broadcast to `out`, which must not be empty."""
    cdef const View* views[OPERANDS]
    cdef int i
    views[A], views[B], views[OUT] = a, b, out
    plan.kernels, plan.compute, plan.kernel_call.operation = active_kernels(), compute, operation
    merge_axes(&plan.space, views)
    choose_casts(plan, views)
    cdef int64_t inner = choose_row(plan)
    choose_routes(plan)
    choose_streaming(plan, views)
    choose_tile(plan, inner, choose_spanning(plan, inner))
    for i in range(OUT):
        if is_staged(&plan.streams[i]):
            choose_slots(plan, i)
    plan.cost = estimate_cost(plan)
