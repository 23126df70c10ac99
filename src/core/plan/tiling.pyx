"""Gives a plan tiles that suit the caches, an order to walk them in, and its buffers' layouts."""

from libc.stdint cimport int64_t

from core.call.view cimport INPUTS, OPERANDS, OUT, A, B, divide_up, magnitude
from core.plan.axes cimport AxisOrder, is_ascending
from core.plan.plan cimport SPANNED, OperandPlan, Plan, is_staged, kernel_stride
from core.run.pool cimport thread_limit
from kernels.table cimport MAX_STEP
from machine cimport CACHE_LINE


cdef enum:  # bytes of a tile's widest operand
    STAGED_TILE_BYTES = 8 << 10  # three such buffers stay in the L1 cache
    SHARED_ROW_BYTES = 8 << 10  # of an input that every row reads, so that it stays in the L1 cache
    LONG_ROW_BYTES = 32 << 10  # would not stay there
    JOINED_TILE_BYTES = 2 << 10  # only a grain for sharing out, as neighbours are joined
    CROSSED_TILE_BYTES = 16 << 10  # unless its operands need more for long runs
    MOST_CROSSED_TILE_BYTES = 64 << 10  # half of BUFFER_BYTES, which leaves room for padding


cdef enum:  # in elements
    LONGEST_RUN = 512  # of each operand, in a tile that operands cross in different directions
    SHORTEST_ROW = 128
    LARGEST_TILE = 64 << 10
    SMALLEST_SHARE = 4096  # no tile is made smaller for the sake of threads
    ALIGNED_FROM = 512
    ALIGNMENT = 64  # a cut at a multiple of this leaves no ragged vector


cdef enum:
    REUSED_BUFFER_BYTES = 32 << 10  # of a staged input that is broadcast
    TILES_PER_THREAD = 4
    NO_INPUT = -1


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
        for i in range(OPERANDS):
            cover_run(plan, &plan.operands[i].memory_order, run)
        if tile_size(plan) <= limit:
            return
        start_tile(plan)
        run //= 2
        if run == 1:
            return


cdef void fill_tile(Plan* plan, int64_t limit) noexcept nogil:
    """Grows the tile from its innermost axis outwards, up to `limit` elements."""
    cdef int64_t size = tile_size(plan), extent, others
    cdef int axis
    for axis in range(plan.space.rank):
        extent = plan.space.axes[axis].extent
        if plan.tile[axis] == extent:
            continue
        others = size // plan.tile[axis]
        plan.tile[axis] = max(plan.tile[axis], min(extent, limit // others))
        if plan.tile[axis] < extent:
            return
        size = others * extent


cdef int64_t buffer_bytes(const Plan* plan, int i) noexcept nogil:
    cdef const OperandPlan* operand = &plan.operands[i]
    cdef int64_t size = max(operand.itemsize, operand.kernel_itemsize)
    cdef int axis
    for axis in range(plan.space.rank):
        if plan.space.axes[axis].strides[i] or (axis < plan.row_rank and not operand.is_scalar):
            size *= plan.tile[axis]
    return size


cdef void add_rows(Plan* plan, int64_t limit) noexcept nogil:
    """Where an input is broadcast, its buffer serves more rows at no cost."""
    cdef int64_t times
    cdef int axis, i
    for axis in range(plan.row_rank, plan.space.rank):
        times = limit // tile_size(plan)
        for i in range(INPUTS):
            if is_staged(&plan.operands[i]) and plan.space.axes[axis].strides[i]:
                times = min(times, REUSED_BUFFER_BYTES // buffer_bytes(plan, i))
        if times > 1:
            plan.tile[axis] = min(plan.space.axes[axis].extent, plan.tile[axis] * times)


cdef void cut_evenly(Plan* plan) noexcept nogil:
    cdef int64_t extent
    cdef int axis
    plan.tile_count = 1
    for axis in range(plan.space.rank + 1):
        extent, plan.grid[axis] = plan.space.axes[axis].extent, 1
        if plan.tile[axis] == extent:
            continue
        if plan.tile[axis] >= ALIGNED_FROM:
            plan.tile[axis] -= plan.tile[axis] % ALIGNMENT
        plan.grid[axis] = divide_up(extent, plan.tile[axis])
        if plan.tile[axis] < ALIGNED_FROM:
            plan.tile[axis] = divide_up(extent, plan.grid[axis])
        plan.tile_count *= plan.grid[axis]


# ---- Its size ----

cdef bint is_crossed(const Plan* plan) noexcept nogil:
    """Whether an operand's memory order is not that of the axes."""
    cdef int i
    for i in range(OPERANDS):
        if not plan.operands[i].is_scalar and not is_ascending(&plan.operands[i].memory_order):
            return True
    return False


cdef int64_t row_length(const Plan* plan) noexcept nogil:
    cdef int64_t length = 1
    cdef int axis
    for axis in range(plan.row_rank):
        length *= plan.space.axes[axis].extent
    return length


cdef bint is_reused(const Plan* plan, int operand) noexcept nogil:
    """Whether the operand is broadcast along an axis that tiles may cut."""
    cdef int axis
    for axis in range(plan.row_rank - 1, plan.space.rank):
        if plan.space.axes[axis].strides[operand] == 0:
            return True
    return False


cdef bint stages_little(const Plan* plan) noexcept nogil:
    """Whether all that is staged is used many times."""
    cdef int i
    for i in range(OPERANDS):
        if is_staged(&plan.operands[i]) and not is_reused(plan, i):
            return False
    return True


cdef int find_shared_input(const Plan* plan) noexcept nogil:
    """A broadcast input that is dear to get again: it is staged, or too long for the L1 cache."""
    cdef const OperandPlan* operand
    cdef int i
    for i in range(INPUTS):
        operand = &plan.operands[i]
        if operand.is_scalar or not is_reused(plan, i):
            continue
        if is_staged(operand) or row_length(plan) * operand.itemsize > LONG_ROW_BYTES:
            return i
    return NO_INPUT


cdef int64_t widest_element(const Plan* plan, bint staged_only) noexcept nogil:
    """In bytes. A SPANNED result counts with its share of the gaps."""
    cdef const OperandPlan* operand
    cdef int64_t widest = 1, inner = 1
    cdef int last = plan.row_rank - 1, axis, i
    if plan.strategy == SPANNED:
        operand = &plan.operands[OUT]
        for axis in range(last):
            inner *= plan.space.axes[axis].extent
        widest = operand.itemsize * divide_up(operand.buffer_strides[last], inner)
        staged_only = True
    for i in range(OPERANDS):
        operand = &plan.operands[i]
        if is_staged(operand) or not staged_only:
            widest = max(widest, operand.kernel_itemsize)
            if plan.is_crossed or not is_reused(plan, i):  # else it is read once for many tiles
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
    # Whole rows, so that one kernel call can take many.
    return max(<int64_t>JOINED_TILE_BYTES,
               min(row_length(plan) * widest_element(plan, False), <int64_t>LONG_ROW_BYTES))


cdef int64_t streaming_tile_size(const Plan* plan, int shared_input) noexcept nogil:
    """In elements. A gather from far apart is kept short, as the other operands wait for it."""
    cdef int64_t widest = widest_element(plan, False), step
    cdef int i
    for i in range(INPUTS):
        step = magnitude(plan.space.axes[0].strides[i])
        if plan.operands[i].needs_copy and step > MAX_STEP * plan.operands[i].itemsize:
            if not is_reused(plan, i):
                widest = max(widest, min(step, <int64_t>CACHE_LINE))
    return streaming_tile_bytes(plan, shared_input) // widest


cdef int64_t largest_share(const Plan* plan) noexcept nogil:
    """The most elements that a tile can have, and leave enough tiles for every thread."""
    cdef int64_t count = 1
    cdef int axis
    for axis in range(plan.space.rank):
        count *= plan.space.axes[axis].extent
    if count <= SMALLEST_SHARE:
        return SMALLEST_SHARE
    return max(<int64_t>SMALLEST_SHARE, divide_up(count, TILES_PER_THREAD * thread_limit()))


# ---- The walk ----

cdef void choose_walk(Plan* plan, int shared_input) noexcept nogil:
    """In the order of `out`, so that threads seldom write to one cache line.

    Before all those axes come the ones along which a shared input stays the same.
    """
    cdef const AxisOrder* order = &plan.operands[OUT].memory_order
    cdef bint stays, staying_axes
    cdef int axis, i
    plan.walk.count = 0
    for staying_axes in (True, False):
        for i in range(order.count):
            axis = order.axes[i]
            stays = shared_input != NO_INPUT and plan.space.axes[axis].strides[shared_input] == 0
            if plan.grid[axis] > 1 and stays == staying_axes:
                plan.walk.axes[plan.walk.count] = axis
                plan.walk.count += 1


cdef bint can_join_tiles(const Plan* plan) noexcept nogil:
    """A longer tile must need no longer buffer."""
    cdef int i
    if plan.walk.count == 0:
        return False
    for i in range(OPERANDS):
        if is_staged(&plan.operands[i]) and plan.operands[i].buffer_strides[plan.walk.axes[0]]:
            return False
    return True


cdef void choose_rows_axis(Plan* plan) noexcept nogil:
    """The longest, for the fewest kernel calls. Joined tiles are too big to take out of order."""
    cdef int axis
    plan.rows_axis = plan.row_rank
    if plan.joins_tiles:
        return
    for axis in range(plan.row_rank + 1, plan.space.rank):
        if plan.tile[axis] > plan.tile[plan.rows_axis]:
            plan.rows_axis = axis


# ---- Buffers ----

cdef int64_t padded(int64_t length, int64_t itemsize) noexcept nogil:
    """An odd number of cache lines, so that a column of the buffer spreads over all cache sets."""
    if length * itemsize < 4 * CACHE_LINE:
        return length
    return (divide_up(length * itemsize, CACHE_LINE) | 1) * CACHE_LINE // itemsize


cdef void lay_out_buffer(Plan* plan, int i) noexcept nogil:
    """A row comes first. The other axes keep the operand's order, so that its copy merges them."""
    cdef OperandPlan* operand = &plan.operands[i]
    cdef int64_t length = 1
    cdef int last = plan.row_rank - 1, axis, place
    if plan.strategy == SPANNED and i == OUT:  # its row has the inputs' gaps already
        length = operand.buffer_strides[last] * plan.tile[last]
    else:
        for axis in range(plan.row_rank):
            operand.buffer_strides[axis] = 0
            if not operand.is_scalar:
                operand.buffer_strides[axis] = length
                length *= plan.tile[axis]
    if plan.is_crossed and operand.needs_copy:
        length = padded(length, operand.itemsize)

    for axis in range(plan.row_rank, plan.space.rank + 1):
        operand.buffer_strides[axis] = 0
    for place in range(operand.memory_order.count):
        axis = operand.memory_order.axes[place]
        if axis >= plan.row_rank:
            operand.buffer_strides[axis] = length
            length *= plan.tile[axis]


cdef void set_kernel_strides(Plan* plan) noexcept nogil:
    plan.kernel_args.a_step = kernel_stride(plan, A, 0)
    plan.kernel_args.b_step = kernel_stride(plan, B, 0)
    plan.kernel_args.out_step = kernel_stride(plan, OUT, 0)
    plan.kernel_args.a_pitch = kernel_stride(plan, A, plan.rows_axis)
    plan.kernel_args.b_pitch = kernel_stride(plan, B, plan.rows_axis)
    plan.kernel_args.out_pitch = kernel_stride(plan, OUT, plan.rows_axis)


cdef void choose_tiles(Plan* plan) noexcept nogil:
    """For a plan that has its rows and routes."""
    cdef int shared_input = find_shared_input(plan), i
    cdef int64_t share = largest_share(plan), widest
    plan.is_crossed, plan.has_staging = is_crossed(plan), False
    for i in range(OPERANDS):
        plan.has_staging |= is_staged(&plan.operands[i])

    start_tile(plan)
    if plan.is_crossed:
        widest = widest_element(plan, plan.has_staging)
        cover_runs(plan, min(share, MOST_CROSSED_TILE_BYTES // widest))
        fill_tile(plan, min(share, CROSSED_TILE_BYTES // widest))
    else:
        fill_tile(plan, min(share, streaming_tile_size(plan, shared_input)))
        if plan.has_staging and stages_little(plan):
            add_rows(plan, min(share, LARGEST_TILE))
    cut_evenly(plan)

    for i in range(OPERANDS):
        if is_staged(&plan.operands[i]):
            lay_out_buffer(plan, i)
    choose_walk(plan, shared_input)
    plan.joins_tiles = not plan.is_crossed and can_join_tiles(plan)
    choose_rows_axis(plan)
    set_kernel_strides(plan)
