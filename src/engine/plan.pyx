"""Decides how a call runs: the shape of its rows, and each operand's way to the kernel.

The kernels want rows of adjacent elements in the compute dtype. An operand that is not like that
is staged: moved and cast, one tile at a time, through a buffer that stays in the cache.
"""

from libc.stdint cimport int64_t, uint8_t

from pyascend._engine.axes cimport A, B, OPERANDS, OUT, Axis, merge_axes
from pyascend._engine.dispatch cimport active_kernels
from pyascend._engine.tiling cimport choose_tiles
from pyascend._engine.view cimport View, divide_up
from pyascend._kernels.table cimport BOOL, DType, Operation, is_comparison, is_integer, itemsize_of


cdef enum:
    LONG_ROW = 256  # elements; short axes fold until a row has this many
    MAX_SPREAD = 4  # a SPANNED row has at most this many elements for each one that counts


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
    cdef int64_t spread = divide_up(max(span, plan.steps[last]), inner)
    if spread > MAX_SPREAD:
        return 0
    plan.strategy = SPANNED
    streams[A].moved, streams[B].moved, streams[OUT].moved = False, False, True
    return spread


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
    views[A], views[B], views[OUT] = a, b, out
    plan.kernels, plan.compute, plan.kernel_call.operation = active_kernels(), compute, operation
    merge_axes(&plan.space, views)
    choose_casts(plan, views)
    cdef int64_t inner = choose_row(plan)
    choose_routes(plan)
    choose_tiles(plan, inner, choose_spanning(plan, inner))
    plan.cost = estimate_cost(plan)
