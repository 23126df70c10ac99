"""Runs a plan: walks its tiles, on as many threads as pay, and calls the loop on each."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from core.call.view cimport MAX_RANK
from core.plan.axes cimport Axis
from core.plan.plan cimport (
    OperandPlan, Plan, is_reduced, is_staged, loop_columns, loop_stride, product_of_extents,
    reduces, shareable_cycles, short_circuits,
)
from core.plan.spread cimport prepare_spread
from core.run.accumulator cimport (
    Accumulator, SharedReduction, aim_accumulator, are_sums_decided, flush_accumulator,
    is_call_decided,
)
from core.run.padding cimport run_loop
from core.run.pool cimport Threading, WorkCursor, parallel_for, take_items
from core.run.staging cimport (
    Scratch, Tile, deliver_results, forget_tiles, stage_input, thread_scratch,
)
from kernels.loop cimport LoopArgs
from machine cimport enter_ieee_mode, leave_ieee_mode, prefetch_all, pthread_mutex_init
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT


cdef enum:
    HEAD_LENGTH = 64  # elements
    LONG_ROW = 16 * HEAD_LENGTH
    HEAD_OF_TILE = 1 << MAX_RANK  # among a tile's short axes, so that it gets a copy of its own


cdef struct Job:
    const Plan* plan
    size_t plan_bytes  # without the operands that it does not have
    SharedReduction* shared  # NULL unless it reduces


cdef struct Walker:
    # One thread's part in a job.
    const Plan* plan
    Scratch* scratch  # NULL if the plan needs none
    LoopArgs args
    Accumulator accumulator


cdef void call_loop(const Plan* plan, const Tile* tile, int axis, char** data,
                    const LoopArgs* args) noexcept nogil:
    """Recurses over the axes from `axis` down, and calls the loop on each plane of rows."""
    cdef char* plane[MAX_OPERANDS]
    cdef int64_t strides[MAX_OPERANDS]
    cdef int i
    while axis >= plan.row_rank and (axis == plan.rows_axis or tile.extents[axis] == 1):
        axis -= 1
    if axis < plan.row_rank:
        run_loop(plan.loop, data, args)
        return
    for i in range(plan.space.operand_count):
        plane[i], strides[i] = data[i], loop_stride(plan, i, axis)
    for _ in range(tile.extents[axis]):
        call_loop(plan, tile, axis - 1, plane, args)
        for i in range(plan.space.operand_count):
            plane[i] += strides[i]


cdef inline void find_tile(const Plan* plan, const int64_t* index, int64_t joined, Tile* tile,
                           char** data) noexcept nogil:
    """The tile at this place in the grid, with the rest of `joined` tiles that follow it."""
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int64_t start, length
    cdef int axis, place, i
    memcpy(data, plan.space.data, sizeof(plan.space.data))
    memcpy(tile.extents, plan.tile, sizeof(tile.extents))
    tile.short_axes = 0
    for place in range(plan.walk.count):
        axis = plan.walk.axes[place]
        start = index[place] * plan.tile[axis]
        length = plan.tile[axis] * joined if place == 0 else plan.tile[axis]
        tile.extents[axis] = min(length, axes[axis].extent - start)
        if tile.extents[axis] < plan.tile[axis]:
            tile.short_axes |= 1 << axis
        for i in range(plan.space.operand_count):
            data[i] += start * axes[axis].strides[i]


cdef inline void compute_tile(Walker* walker, const Tile* tile, char** origins) noexcept nogil:
    """Stages the inputs, and runs the loop."""
    cdef const Plan* plan = walker.plan
    cdef char* data[MAX_OPERANDS]
    cdef int i
    for i in range(plan.space.operand_count):
        data[i] = origins[i]
        if is_staged(&plan.operands[i]):
            data[i] = walker.scratch.buffers[i]
            if i != OUT:
                stage_input(plan, i, tile, origins[i], walker.scratch)
    if reduces(plan):
        data[OUT] = walker.accumulator.sums
    walker.args.columns = loop_columns(plan, tile.extents)
    walker.args.rows = tile.extents[plan.rows_axis]
    call_loop(plan, tile, plan.space.rank - 1, data, &walker.args)


cdef void reduce_tile(Walker* walker, const Tile* tile, int64_t joined,
                      char** origins) noexcept nogil:
    """Before whole rows are staged, their first elements get a chance to decide them."""
    cdef const Plan* plan = walker.plan
    cdef Accumulator* own = &walker.accumulator
    cdef Tile head
    aim_accumulator(own, plan, tile, joined, origins[OUT], walker.scratch)
    if (own.tiles == joined and short_circuits(plan) and is_staged(&plan.operands[FIRST_INPUT])
            and is_reduced(plan, 0) and tile.extents[0] >= LONG_ROW):
        head = tile[0]
        head.extents[0], head.short_axes = HEAD_LENGTH, tile.short_axes | HEAD_OF_TILE
        compute_tile(walker, &head, origins)
    if not are_sums_decided(own, plan):
        compute_tile(walker, tile, origins)


cdef void run_tile(Walker* walker, const int64_t* index, int64_t joined) noexcept nogil:
    cdef const Plan* plan = walker.plan
    cdef char* origins[MAX_OPERANDS]
    cdef Tile tile
    find_tile(plan, index, joined, &tile, origins)
    if reduces(plan):
        reduce_tile(walker, &tile, joined, origins)
        return
    compute_tile(walker, &tile, origins)
    if is_staged(&plan.operands[OUT]):
        deliver_results(plan, &tile, origins[OUT], walker.scratch)


cdef bint run_tiles(Walker* walker, int64_t first, int64_t stop) noexcept nogil:
    """Returns False if the call's answer is known, so that no more tiles are needed."""
    cdef const Plan* plan = walker.plan
    cdef int64_t index[MAX_RANK]  # along each axis of the walk
    cdef int64_t rest = first, joined = 1, steps, tiles
    cdef int place
    for place in range(plan.walk.count):
        tiles = plan.grid[plan.walk.axes[place]]
        index[place], rest = rest % tiles, rest // tiles
    while first < stop:
        if plan.joins_tiles:
            joined = min(stop - first, plan.grid[plan.walk.axes[0]] - index[0])
        run_tile(walker, index, joined)
        if is_call_decided(&walker.accumulator, plan):
            return False
        first += joined
        steps = joined
        for place in range(plan.walk.count):
            index[place] += steps
            if index[place] < plan.grid[plan.walk.axes[place]]:
                break
            index[place], steps = 0, 1
    return True


cdef inline bint needs_scratch(const Plan* plan) noexcept nogil:
    return plan.has_staging or plan.loop_args.spread_input != OUT


cdef bint start_walker(Walker* walker, const Job* job) noexcept nogil:
    """Returns False if there is no memory for this thread's scratch."""
    cdef const Plan* plan = job.plan
    cdef const OperandPlan* spread = &plan.operands[plan.loop_args.spread_input]
    walker.plan, walker.args, walker.scratch = plan, plan.loop_args, NULL
    walker.accumulator.shared, walker.accumulator.target = job.shared, NULL
    if not needs_scratch(plan):
        return True
    walker.scratch = thread_scratch()
    if walker.scratch == NULL:
        return False
    forget_tiles(walker.scratch)
    if plan.loop_args.spread_input != OUT:
        walker.args.spread = &walker.scratch.spread
        prepare_spread(&walker.scratch.spread, product_of_extents(plan, spread.constant_axes),
                       spread.loop_itemsize)
    return True


cdef void walk_tiles(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Walker walker
    cdef int64_t first, stop
    if cursor.worker:  # fetch the plan from the caller's cache at once, not one miss at a time
        prefetch_all(job.plan, job.plan_bytes)
    if not start_walker(&walker, job):  # only in a worker, whose tiles the caller then takes
        return
    cdef uint64_t mode = enter_ieee_mode()
    while take_items(cursor, &first, &stop) and run_tiles(&walker, first, stop):
        pass
    flush_accumulator(&walker.accumulator, job.plan, walker.scratch)
    leave_ieee_mode(mode)


cdef bint has_memory_for(const Plan* plan) noexcept nogil:
    """Whether this thread has the scratch that the plan needs, or can get it."""
    return not needs_scratch(plan) or thread_scratch() != NULL


cdef void run_plan(const Plan* plan, Threading threading) noexcept nogil:
    """The caller has asked `has_memory_for` it."""
    cdef Job job = Job(plan, <char*>&plan.operands[plan.space.operand_count] - <char*>plan, NULL)
    cdef SharedReduction shared
    if reduces(plan):
        pthread_mutex_init(&shared.lock, NULL)
        job.shared, shared.is_decided = &shared, False
    parallel_for(walk_tiles, &job, sizeof(job), plan.tile_count, shareable_cycles(plan), threading)
