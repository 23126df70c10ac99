"""Decides how a call runs: the shape of its rows, and each operand's way to the kernel.

The kernels want rows of adjacent elements in the compute dtype. An operand that is not like that
is staged: moved and cast, one tile at a time, through a buffer that stays in the cache.
"""

from libc.stdint cimport int64_t, uint8_t

from codes cimport BOOL, DType, Operation, is_comparison, is_integer, itemsize_of
from core.axes cimport Axis, merge_axes
from core.dispatch cimport active_kernels
from core.tiling cimport choose_tiles
from core.view cimport OPERANDS, OUT, A, B, View, divide_up
from kernels.table cimport find_binary_kernel
from machine cimport SMALLEST_PAGE


cdef enum:
    LONG_ROW = 256  # elements; short axes fold until a row has this many
    MAX_SPREAD = 4  # a SPANNED row has at most this many elements for each one that counts


cdef bint same_bits(DType source, DType target) noexcept nogil:
    return source == target or (
        is_integer(source) and is_integer(target) and itemsize_of(source) == itemsize_of(target))


cdef void choose_casts(Plan* plan, const View** views) noexcept nogil:
    cdef DType compute = plan.compute, out = views[OUT].dtype, result = compute
    cdef uint8_t true = 1
    cdef OperandPlan* stream
    cdef int i
    plan.kernel_args.full_width_out, plan.kernel_args.one = True, 0
    if is_comparison(plan.operation):
        plan.kernel_args.full_width_out = itemsize_of(out) == itemsize_of(compute) > 1
        result = out if plan.kernel_args.full_width_out or itemsize_of(out) == 1 else BOOL
        if plan.kernel_args.full_width_out:
            plan.kernels.cast[<int>BOOL][<int>out](&true, &plan.kernel_args.one, 1)
    for i in range(OPERANDS):
        stream = &plan.operands[i]
        stream.dtype, stream.byte_swapped, stream.cast = views[i].dtype, views[i].byte_swapped, NULL
        stream.itemsize = itemsize_of(stream.dtype)
        stream.kernel_itemsize = itemsize_of(result if i == OUT else compute)
        if i == OUT and not same_bits(result, out):
            stream.cast = plan.kernels.cast[<int>result][<int>out]
        elif i != OUT and not same_bits(stream.dtype, compute):
            stream.cast = plan.kernels.cast[<int>stream.dtype][<int>compute]


cdef bint is_adjacent(const Plan* plan, int operand, int rank) noexcept nogil:
    """Whether the operand's elements follow one another along the first `rank` axes."""
    cdef int64_t stride = plan.operands[operand].itemsize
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
    cdef OperandPlan* operands = plan.operands
    cdef int i
    for i in range(OPERANDS):
        operands[i].scalar = is_constant(plan, i, 0, plan.row_rank)
    if operands[A].scalar and operands[B].scalar:  # no kernel takes two, so one is spread out
        operands[B if is_constant(plan, B, 0, plan.space.rank) else A].scalar = False
    plan.kernel_args.form = form_of(operands[A].scalar, operands[B].scalar)
    plan.staged = False
    for i in range(OPERANDS):
        operands[i].needs_copy = operands[i].byte_swapped or not (
            operands[i].scalar or is_adjacent(plan, i, plan.row_rank))
        plan.staged |= is_staged(&operands[i])


cdef int64_t choose_spanning(Plan* plan, int64_t inner) noexcept nogil:
    """One narrow result is cheaper to pick out than its inputs are.

    Returns how many elements a row has for each one that counts, or 0 if it does not pay.
    """
    cdef OperandPlan* operands = plan.operands
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int64_t item = operands[A].kernel_itemsize, span = 1, stride
    cdef int last = plan.row_rank - 1, first = B if operands[A].scalar else A, axis, i
    cdef bint both = not (operands[A].scalar or operands[B].scalar)
    if not operands[first].needs_copy or operands[OUT].itemsize >= item * (1 + both):
        return 0
    for i in range(OPERANDS):
        if operands[i].byte_swapped or operands[i].cast:
            return 0
    for axis in range(plan.row_rank):
        stride = axes[axis].strides[first]
        if stride <= 0 or stride % item or (both and stride != axes[axis].strides[B]):
            return 0
        if stride - span * item >= SMALLEST_PAGE:  # the gap could hold a page that is not mapped
            return 0
        plan.steps[axis] = stride // item
        span += (axes[axis].extent - 1) * plan.steps[axis] if axis < last else 0
    cdef int64_t spread = divide_up(max(span, plan.steps[last]), inner)
    if spread > MAX_SPREAD:
        return 0
    plan.strategy = SPANNED
    operands[A].needs_copy, operands[B].needs_copy, operands[OUT].needs_copy = False, False, True
    return spread


cdef int64_t estimate_cost(const Plan* plan) noexcept nogil:
    cdef int64_t cost = arithmetic_cost(plan.compute)
    cdef const OperandPlan* stream
    cdef int i, axis
    for i in range(OPERANDS):
        stream = &plan.operands[i]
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
    plan.kernels, plan.compute, plan.operation = active_kernels(), compute, operation
    plan.kernel = find_binary_kernel(plan.kernels, operation, compute)
    merge_axes(&plan.space, views)
    choose_casts(plan, views)
    cdef int64_t inner = choose_row(plan)
    choose_routes(plan)
    choose_tiles(plan, inner, choose_spanning(plan, inner))
    plan.cost = estimate_cost(plan)
