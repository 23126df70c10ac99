"""Runs a plan: walks its tiles, on as many threads as pay, and calls the kernel on each."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from core.call.view cimport INPUTS, MAX_RANK, OPERANDS, OUT, A, B
from core.plan.axes cimport Axis
from core.plan.plan cimport Plan, is_staged, kernel_columns, kernel_stride, shareable_cycles
from core.run.pool cimport Crew, WorkCursor, parallel_for, take_items
from core.run.prefetch cimport prefetch_tile
from core.run.staging cimport (
    Scratch, Tile, deliver_results, forget_tiles, stage_input, thread_scratch,
)
from kernels.table cimport KernelArgs
from machine cimport enter_ieee_mode, leave_ieee_mode, prefetch_all


cdef inline void call_kernel(const Plan* plan, const Tile* tile, int axis, const char* a,
                             const char* b, char* out, const KernelArgs* args) noexcept nogil:
    """On each plane of rows that the axes up to `axis` hold."""
    cdef int64_t i
    while axis >= plan.row_rank and (axis == plan.rows_axis or tile.extents[axis] == 1):
        axis -= 1
    if axis < plan.row_rank:
        plan.kernel(a, b, out, args)
        return
    for i in range(tile.extents[axis]):
        call_kernel(plan, tile, axis - 1, a + i * kernel_stride(plan, A, axis),
                    b + i * kernel_stride(plan, B, axis), out + i * kernel_stride(plan, OUT, axis),
                    args)


cdef void run_tile(const Plan* plan, const int64_t* index, int64_t joined,
                   Scratch* scratch) noexcept nogil:
    """The tile at this place in the grid, and the rest of `joined` tiles that follow it."""
    cdef const Axis* axes = &plan.space.axes[0]
    cdef char* data[OPERANDS]
    cdef Tile tile
    cdef int64_t start, length
    cdef int axis, place, i
    for i in range(OPERANDS):
        data[i] = plan.space.data[i]
    memcpy(tile.extents, plan.tile, sizeof(tile.extents))
    tile.short_axes = 0
    for place in range(plan.walk.count):
        axis = plan.walk.axes[place]
        start = index[place] * plan.tile[axis]
        length = plan.tile[axis] * joined if place == 0 else plan.tile[axis]
        tile.extents[axis] = min(length, axes[axis].extent - start)
        if tile.extents[axis] < plan.tile[axis]:
            tile.short_axes |= 1 << axis
        for i in range(OPERANDS):
            data[i] += start * axes[axis].strides[i]

    for i in range(OPERANDS):
        if plan.operands[i].is_prefetched:
            prefetch_tile(plan, i, tile.extents, data[i])
    cdef char* out = data[OUT]
    cdef KernelArgs args = plan.kernel_args
    args.columns, args.rows = kernel_columns(plan, tile.extents), tile.extents[plan.rows_axis]
    for i in range(INPUTS):
        if is_staged(&plan.operands[i]):
            stage_input(plan, i, &tile, data[i], scratch)
            data[i] = scratch.buffers[i]
    if is_staged(&plan.operands[OUT]):
        data[OUT] = scratch.buffers[OUT]
    call_kernel(plan, &tile, plan.space.rank - 1, data[A], data[B], data[OUT], &args)
    if is_staged(&plan.operands[OUT]):
        deliver_results(plan, &tile, out, scratch)


cdef void run_tiles(const Plan* plan, int64_t first, int64_t stop, Scratch* scratch) noexcept nogil:
    cdef int64_t index[MAX_RANK]  # along each axis of the walk
    cdef int64_t rest = first, joined = 1, steps, tiles
    cdef int place
    for place in range(plan.walk.count):
        tiles = plan.grid[plan.walk.axes[place]]
        index[place], rest = rest % tiles, rest // tiles
    while first < stop:
        if plan.joins_tiles:
            joined = min(stop - first, plan.grid[plan.walk.axes[0]] - index[0])
        run_tile(plan, index, joined, scratch)
        first += joined
        steps = joined
        for place in range(plan.walk.count):
            index[place] += steps
            if index[place] < plan.grid[plan.walk.axes[place]]:
                break
            index[place], steps = 0, 1


cdef void work(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Plan* plan = <const Plan*>context
    cdef Scratch* scratch = NULL
    cdef int64_t first, stop
    if cursor.worker:
        prefetch_all(plan, sizeof(Plan))  # from the caller's core, at once and not line by line
    if plan.has_staging:
        scratch = thread_scratch()
        if scratch == NULL:  # only in a worker: the caller, which has checked, takes its tiles
            return
        forget_tiles(scratch)
    cdef uint64_t mode = enter_ieee_mode()
    while take_items(cursor, &first, &stop):
        run_tiles(plan, first, stop, scratch)
    leave_ieee_mode(mode)


cdef bint run_plan(const Plan* plan, Crew crew) noexcept nogil:
    """Returns False, having written nothing, if there is no memory for the staging buffers."""
    if plan.has_staging and thread_scratch() == NULL:
        return False
    parallel_for(work, plan, sizeof(Plan), plan.tile_count, shareable_cycles(plan), crew)
    return True
