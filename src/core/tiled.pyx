"""Runs a plan: walks its tiles, on as many threads as pay, and calls the kernel on each."""

from libc.stdint cimport int64_t, uint64_t

from core.axes cimport Axis
from core.plan cimport SPANNED, Plan, is_staged, span_of_row
from core.pool cimport WorkCursor, parallel_for, take_items
from core.staging cimport Scratch, Tile, deliver_results, forget_tiles, stage_input, thread_scratch
from core.view cimport OPERANDS, OUT, A, B
from kernels.table cimport KernelArgs
from machine cimport enter_ieee_mode, leave_ieee_mode, prefetch_all


cdef void run_tile(const Plan* plan, Tile* region, int64_t joined,
                   Scratch* scratch) noexcept nogil:
    cdef const Axis* axes = &plan.space.axes[0]
    cdef char* data[OPERANDS]
    cdef int64_t pitches[OPERANDS]
    cdef int64_t start
    cdef int axis, i
    for i in range(OPERANDS):
        data[i], pitches[i] = plan.space.data[i], axes[plan.row_rank].strides[i]
    region.columns = 1
    for axis in range(plan.space.rank + 1):
        start = region.index[axis] * plan.tile[axis]
        region.extents[axis] = min(plan.tile[axis] * (joined if axis == plan.joined_axis else 1),
                                   axes[axis].extent - start)
        for i in range(OPERANDS):
            data[i] += start * axes[axis].strides[i]
        if axis < plan.row_rank:
            region.columns *= region.extents[axis]
    region.rows = region.extents[plan.row_rank]

    cdef char* out = data[OUT]
    cdef KernelArgs tile = plan.kernel_args
    tile.columns = span_of_row(plan, region.extents) if plan.strategy == SPANNED else region.columns
    tile.rows = region.rows
    for i in range(OUT):
        if is_staged(&plan.operands[i]):
            data[i] = stage_input(plan, i, region, data[i], scratch, &pitches[i])
    if is_staged(&plan.operands[OUT]):
        data[OUT], pitches[OUT] = scratch.results, tile.columns * plan.operands[OUT].kernel_itemsize
    tile.a_pitch, tile.b_pitch, tile.out_pitch = pitches[A], pitches[B], pitches[OUT]
    plan.kernel(data[A], data[B], data[OUT], &tile)
    if is_staged(&plan.operands[OUT]):
        deliver_results(plan, region, out, scratch)


cdef void run_tiles(const Plan* plan, int64_t first, int64_t stop, Scratch* scratch) noexcept nogil:
    cdef Tile region
    cdef int64_t rest = first, joined = 1
    cdef int axis
    for axis in range(plan.space.rank + 1):
        region.index[axis] = 0
        if rest:
            region.index[axis], rest = rest % plan.grid[axis], rest // plan.grid[axis]
    while first < stop:
        axis = plan.joined_axis
        if axis >= 0:
            joined = min(stop - first, plan.grid[axis] - region.index[axis])
        run_tile(plan, &region, joined, scratch)
        first += joined
        if axis >= 0:
            region.index[axis] += joined - 1
        for axis in range(plan.space.rank):
            region.index[axis] += 1
            if region.index[axis] < plan.grid[axis]:
                break
            region.index[axis] = 0


cdef void work(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Plan* plan = <const Plan*>context
    cdef Scratch* scratch = NULL
    cdef int64_t first, stop
    if cursor.worker:
        prefetch_all(plan, sizeof(Plan))  # from the caller's core, at once and not line by line
    if plan.staged:
        scratch = thread_scratch()
        if scratch == NULL:  # only in a worker: the caller, which has checked, takes its tiles
            return
        forget_tiles(plan, scratch)
    cdef uint64_t mode = enter_ieee_mode()
    while take_items(cursor, &first, &stop):
        run_tiles(plan, first, stop, scratch)
    leave_ieee_mode(mode)


cdef bint run_plan(const Plan* plan) noexcept nogil:
    if plan.staged and thread_scratch() == NULL:
        return False
    parallel_for(work, plan, sizeof(Plan), plan.tile_count, plan.cost)
    return True
