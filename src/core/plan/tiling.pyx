"""Gives a plan tiles that suit the caches."""

from libc.stdint cimport int64_t

from core.call.view cimport divide_up, magnitude
from core.plan.axes cimport AxisOrder
from core.plan.buffers cimport lay_out_buffers
from core.plan.plan cimport (
    SPANNED, OperandPlan, Plan, is_reduced, is_staged, product_of_extents, reduces, row_length,
    short_circuits,
)
from core.plan.walk cimport NO_INPUT, choose_walk
from kernels.table cimport MAX_STEP
from machine cimport CACHE_LINE
from operands cimport FIRST_INPUT, OUT


cdef enum:  # bytes of a tile's widest operand
    STAGED_TILE_BYTES = 8 << 10  # a tile's buffers then stay in the L1 cache together
    REUSING_TILE_BYTES = 64 << 10  # if only broadcast inputs are staged, each start costs the most
    SHARED_ROW_BYTES = 8 << 10  # of an input that every row reads, so that it stays in the L1 cache
    L1_BYTES = 32 << 10  # a longer row does not stay in the L1 cache
    JOINED_TILE_BYTES = 2 << 10  # the unit in which threads share; adjacent tiles run as one
    CROSSED_TILE_BYTES = 16 << 10  # unless its operands need more for long runs
    MOST_CROSSED_TILE_BYTES = 64 << 10  # half of BUFFER_BYTES, which leaves room for padding


cdef enum:  # in elements
    LONGEST_RUN = 512  # of each operand, in a tile that operands cross in different directions
    SHORTEST_ROW = 128
    SMALLEST_SHARE = 4096  # no tile is made smaller for the sake of threads
    ALIGNED_FROM = 512
    ALIGNMENT = 64  # a cut at a multiple of this leaves no ragged vector


cdef enum:
    REDUCED_RUN_BYTES = 4 << 10  # of a reduction's input, before a tile grows in other directions
    REDUCED_TILE_BYTES = 32 << 10  # of that input, and at most as many of the sums
    SEARCHED_ROWS = 16  # in a tile, if each may be left at its first elements
    TILES_PER_THREAD = 4


# ---- The shape of a tile ----

cdef int64_t tile_size(const Plan* plan) noexcept nogil:
    cdef int64_t size = 1
    cdef int axis
    for axis in range(plan.space.rank):
        size *= plan.tile[axis]
    return size


cdef void start_tile(Plan* plan) noexcept nogil:
    """The smallest tile: one row, if that is short, or else a part of one."""
    cdef int64_t length = 1
    cdef int last = plan.row_rank - 1, axis
    for axis in range(plan.space.rank + 1):
        plan.tile[axis] = plan.space.axes[axis].extent if axis < last else 1
        length *= plan.tile[axis]
    lengthen(plan, last, divide_up(SHORTEST_ROW, length))


cdef void lengthen(Plan* plan, int axis, int64_t wanted) noexcept nogil:
    """An axis is taken whole where cutting it would leave a stub."""
    cdef int64_t extent = plan.space.axes[axis].extent
    plan.tile[axis] = extent if extent < 2 * wanted else max(plan.tile[axis], wanted)


cdef void cover_run(Plan* plan, const AxisOrder* order, int64_t run) noexcept nogil:
    """Grows the tile until it holds `run` elements that are neighbours in this order."""
    cdef int i
    for i in range(order.count):
        lengthen(plan, order.axes[i], run)
        if plan.tile[order.axes[i]] >= run:
            return
        run = divide_up(run, plan.tile[order.axes[i]])


cdef void cover_runs(Plan* plan, int64_t limit) noexcept nogil:
    """Gives every operand the longest runs that fit, so that it uses the cache lines it fetches."""
    cdef int64_t run = LONGEST_RUN
    cdef int i
    while True:
        for i in range(plan.space.operand_count):
            cover_run(plan, &plan.operands[i].memory_order, run)
        if tile_size(plan) <= limit:
            return
        start_tile(plan)
        run //= 2
        if run == 1:
            return


cdef void fill_tile(Plan* plan, int64_t limit, bint only_reduced) noexcept nogil:
    """Grows the tile from its innermost axis outwards, up to `limit` elements."""
    cdef int64_t size = tile_size(plan), extent, others
    cdef int axis
    for axis in range(plan.space.rank):
        extent = plan.space.axes[axis].extent
        if plan.tile[axis] == extent or (only_reduced and not is_reduced(plan, axis)):
            continue
        others = size // plan.tile[axis]
        plan.tile[axis] = max(plan.tile[axis], min(extent, limit // others))
        if plan.tile[axis] < extent:
            return
        size = others * extent


cdef void cut_evenly(Plan* plan) noexcept nogil:
    """Shrinks the tile until the last one along each axis is about as long as the others."""
    cdef int64_t extent, unit, units
    cdef int axis
    plan.tile_count = 1
    for axis in range(plan.space.rank + 1):
        extent, plan.grid[axis] = plan.space.axes[axis].extent, 1
        if plan.tile[axis] == extent:
            continue
        unit = ALIGNMENT if plan.tile[axis] >= ALIGNED_FROM else 1
        units = divide_up(extent, unit)
        plan.grid[axis] = divide_up(units, plan.tile[axis] // unit)
        plan.tile[axis] = divide_up(units, plan.grid[axis]) * unit
        plan.tile_count *= plan.grid[axis]


# ---- Its size ----

cdef bint is_reused(const Plan* plan, int operand) noexcept nogil:
    """Whether the operand is broadcast along an axis that tiles may cut."""
    cdef int axis
    for axis in range(plan.row_rank - 1, plan.space.rank):
        if plan.space.axes[axis].strides[operand] == 0:
            return True
    return False


cdef bint stages_little(const Plan* plan) noexcept nogil:
    """Whether a tile has whole rows, and all that is staged for them is used many times."""
    cdef int last = plan.row_rank - 1, i
    for i in range(plan.space.operand_count):
        if is_staged(&plan.operands[i]) and not is_reused(plan, i):
            return False
    return plan.has_staging and plan.tile[last] == plan.space.axes[last].extent


cdef int find_shared_input(const Plan* plan) noexcept nogil:
    """A broadcast input that is costly to fetch again: it is staged, or exceeds the L1 cache.

    A narrow one, such as a mask beside floats, is not worth breaking up the others' rows for.
    """
    cdef const OperandPlan* operand
    cdef int i
    for i in range(FIRST_INPUT, plan.space.operand_count):
        operand = &plan.operands[i]
        if operand.is_scalar or not is_reused(plan, i):
            continue
        if is_staged(operand) or (row_length(plan) * operand.itemsize > L1_BYTES
                                  and operand.itemsize >= plan.operands[OUT].itemsize):
            return i
    return NO_INPUT


cdef int64_t widest_element(const Plan* plan, bint staged_only) noexcept nogil:
    """In bytes. A SPANNED result counts with its share of the gaps."""
    cdef const OperandPlan* operand
    cdef int64_t widest = 1, inner
    cdef int last = plan.row_rank - 1, i
    if plan.strategy == SPANNED:
        operand = &plan.operands[OUT]
        inner = product_of_extents(plan, last)
        widest = operand.itemsize * divide_up(operand.buffer_strides[last], inner)
        staged_only = True
    for i in range(plan.space.operand_count):
        operand = &plan.operands[i]
        if is_staged(operand) or not staged_only:
            widest = max(widest, operand.loop_itemsize)
            # A broadcast input that is only cast is read once for many tiles.
            if plan.is_crossed or operand.needs_copy or not is_reused(plan, i):
                widest = max(widest, operand.itemsize)
    return widest


cdef int64_t streaming_tile_bytes(const Plan* plan, int shared_input) noexcept nogil:
    """For a plan whose operands all run the same way."""
    if plan.has_staging:
        return STAGED_TILE_BYTES
    if shared_input != NO_INPUT:
        return SHARED_ROW_BYTES
    if plan.row_rank == plan.space.rank:
        return JOINED_TILE_BYTES
    # Whole rows, so that one call of the loop can take many.
    return max(<int64_t>JOINED_TILE_BYTES,
               min(row_length(plan) * widest_element(plan, False), <int64_t>L1_BYTES))


cdef int64_t streaming_tile_size(const Plan* plan, int shared_input) noexcept nogil:
    """In elements. A tile that gathers from far apart is small, so as not to hold up the others."""
    cdef int64_t widest = widest_element(plan, False), step
    cdef int i
    for i in range(FIRST_INPUT, plan.space.operand_count):
        step = magnitude(plan.space.axes[0].strides[i])
        if plan.operands[i].needs_copy and step > MAX_STEP * plan.operands[i].itemsize:
            if not is_reused(plan, i):
                widest = max(widest, min(step, <int64_t>CACHE_LINE))
    return streaming_tile_bytes(plan, shared_input) // widest


cdef int64_t largest_share(const Plan* plan) noexcept nogil:
    """The most elements that a tile can have, and leave enough tiles for every thread."""
    cdef int64_t count = product_of_extents(plan, plan.space.rank)
    if count <= SMALLEST_SHARE:
        return SMALLEST_SHARE
    return max(<int64_t>SMALLEST_SHARE, divide_up(count, TILES_PER_THREAD * plan.threads))


# ---- The choice ----

cdef void shape_for_elements(Plan* plan, int shared_input) noexcept nogil:
    cdef int64_t share = largest_share(plan), widest
    if plan.is_crossed:
        widest = widest_element(plan, plan.has_staging)
        cover_runs(plan, min(share, MOST_CROSSED_TILE_BYTES // widest))
        fill_tile(plan, min(share, CROSSED_TILE_BYTES // widest), False)
    else:
        fill_tile(plan, min(share, streaming_tile_size(plan, shared_input)), False)
        if stages_little(plan):
            fill_tile(plan, min(share, REUSING_TILE_BYTES // widest_element(plan, False)), False)


cdef void shape_for_reduction(Plan* plan) noexcept nogil:
    """Long in the reduced directions, so that a tile has few sums to start and to deliver."""
    cdef const OperandPlan* source = &plan.operands[FIRST_INPUT]
    cdef int64_t limit = REDUCED_TILE_BYTES // (source.itemsize if source.needs_copy else 1)
    cdef int64_t most_sums = REDUCED_TILE_BYTES // plan.operands[OUT].itemsize, reduced = 1
    cdef int64_t length = row_length(plan)
    cdef int axis
    if short_circuits(plan) and is_reduced(plan, 0) and not is_staged(source):
        limit = max(limit, length * min(largest_share(plan) // length, <int64_t>SEARCHED_ROWS))
    if plan.is_crossed:
        cover_runs(plan, min(limit, 2 * most_sums))
    else:
        fill_tile(plan, REDUCED_RUN_BYTES // source.itemsize, False)
    fill_tile(plan, limit, True)
    for axis in range(plan.space.rank):
        if is_reduced(plan, axis):
            reduced *= plan.tile[axis]
    fill_tile(plan, min(limit, reduced * most_sums), False)


cdef void choose_tiles(Plan* plan) noexcept nogil:
    """For a plan that has its rows and routes. Gives it tiles, their order and its buffers."""
    cdef int shared_input = NO_INPUT, i
    plan.has_staging = False
    for i in range(plan.space.operand_count):
        plan.has_staging |= is_staged(&plan.operands[i])
    start_tile(plan)
    if reduces(plan):
        shape_for_reduction(plan)
    else:
        shared_input = find_shared_input(plan)
        shape_for_elements(plan, shared_input)
    cut_evenly(plan)
    lay_out_buffers(plan)
    choose_walk(plan, shared_input)
