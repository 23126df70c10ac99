"""Matches each operand against what a loop takes, and marks the rest to be copied or cast."""

from codes cimport ELEMENT_LOOP, ONE_PASS_LOOP, VECTOR_LOOP, DType, LoopKind, itemsize_of
from core.plan.axes cimport Axis, is_ascending
from core.plan.plan cimport (
    DENSE, FOLDED, ROWS, STRIDED, TRANSPOSED, OperandPlan, Plan, is_spread, loop_step,
    product_of_extents, reduces, row_length,
)
from kernels.loop cimport (
    ADJACENT, CONSTANT, IRREGULAR, MAX_REPEATS, SPREAD, Access, Spacing, contains, spacing_of,
    takes_dtype, takes_row,
)
from kernels.table cimport find_cast_kernel, find_loop
from operands cimport FIRST_INPUT, OUT


cdef int count_broadcast_axes(const Plan* plan, int operand, int rank) noexcept nogil:
    """Along how many of the first `rank` axes in a row the operand stays the same."""
    cdef int axis = 0
    while axis < rank and plan.space.axes[axis].strides[operand] == 0:
        axis += 1
    return axis


cdef Spacing find_spacing(const Plan* plan, int i) noexcept nogil:
    """How the operand's elements are spaced along a row, or a scalar's from row to row."""
    cdef const OperandPlan* operand = &plan.operands[i]
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int axis
    if operand.is_scalar:
        if operand.memory_order.count == 0:
            return ADJACENT
        return spacing_of(axes[operand.memory_order.axes[0]].strides[i], operand.itemsize)
    for axis in range(operand.constant_axes + 1, plan.row_rank):
        if axes[axis].strides[i] != axes[axis - 1].strides[i] * axes[axis - 1].extent:
            return IRREGULAR
    return spacing_of(axes[operand.constant_axes].strides[i], operand.itemsize)


cdef void find_constant_axes(Plan* plan) noexcept nogil:
    """Which operands the loop takes as scalars, and which one it spreads over a short axis."""
    cdef OperandPlan* operand
    cdef unsigned int spacings
    cdef bint may_spread = True, all_are_scalars = True
    cdef int axes, repeated = FIRST_INPUT, i
    for i in range(plan.space.operand_count):
        operand, spacings = &plan.operands[i], plan.loop.access[i].spacings
        axes = count_broadcast_axes(plan, i, plan.row_rank)
        operand.is_scalar = axes == plan.row_rank and contains(spacings, CONSTANT)
        if not operand.is_scalar and axes:
            if may_spread and contains(spacings, SPREAD) and (
                    product_of_extents(plan, axes) <= MAX_REPEATS):
                may_spread = False
            else:
                axes = 0
        operand.constant_axes = axes
        if i != OUT:
            all_are_scalars &= operand.is_scalar
            if operand.memory_order.count == 0:
                repeated = i
    # A vector loop needs one input that is a vector, so one is repeated in its buffer: if possible,
    # one that is the same in every row.
    if all_are_scalars and plan.loop.kind == VECTOR_LOOP:
        plan.operands[repeated].is_scalar, plan.operands[repeated].constant_axes = False, 0


cdef void route_operand(Plan* plan, int i) noexcept nogil:
    cdef OperandPlan* operand = &plan.operands[i]
    cdef const Access* access = &plan.loop.access[i]
    cdef Spacing spacing = find_spacing(plan, i)
    cdef bint can_step = contains(access.dtypes, operand.dtype)

    operand.loop_dtype, operand.cast = operand.dtype, NULL
    if not takes_dtype(access, operand.dtype, CONSTANT if operand.constant_axes else ADJACENT):
        operand.loop_dtype = <DType>access.dtype
        if i == OUT:
            operand.cast = find_cast_kernel(plan.kernels, operand.loop_dtype, operand.dtype)
        else:
            operand.cast = find_cast_kernel(plan.kernels, operand.dtype, operand.loop_dtype)
    operand.loop_itemsize = itemsize_of(operand.loop_dtype)

    # Bytes are swapped in a buffer, and a reduction keeps its sums in one.
    if operand.byte_swapped or (i == OUT and reduces(plan)):
        operand.needs_copy = True
    elif not can_step or is_spread(operand):  # a cast, too, takes only adjacent elements
        operand.needs_copy = spacing != ADJACENT
    elif operand.is_scalar:
        operand.needs_copy = False
    else:
        operand.needs_copy = spacing == CONSTANT or not contains(access.spacings, spacing)


cdef bint is_crossed(const Plan* plan) noexcept nogil:
    """Whether an operand's memory order is not that of the axes."""
    cdef int i
    for i in range(plan.space.operand_count):
        if not plan.operands[i].is_scalar and not is_ascending(&plan.operands[i].memory_order):
            return True
    return False


cdef void name_strategy(Plan* plan) noexcept nogil:
    if plan.loop.kind == ELEMENT_LOOP:
        plan.strategy = STRIDED
    elif plan.is_crossed:
        plan.strategy = TRANSPOSED
    elif plan.row_rank > 1:
        plan.strategy = FOLDED
    else:
        plan.strategy = DENSE if plan.space.rank == 1 else ROWS


cdef bint needs_one_pass(const Plan* plan) noexcept nogil:
    """Whether an input reaches the loop in a form that the plain vector loop does not take."""
    cdef const OperandPlan* operand
    cdef int i
    for i in range(FIRST_INPUT, plan.space.operand_count):
        operand = &plan.operands[i]
        if (is_spread(operand) or loop_step(plan, i) not in (0, operand.loop_itemsize)
                or contains(plan.loop.access[i].converted, operand.loop_dtype)):
            return True
    return False


cdef bint route_to_loop(Plan* plan, LoopKind kind, int row_rank) noexcept nogil:
    """For a plan that has its operands' memory orders.

    Returns False if there is no such loop, or it would gain nothing over the vector loop.
    """
    cdef int i
    plan.loop = find_loop(plan.kernels, plan.operation, plan.compute, kind)
    plan.row_rank = row_rank
    if not takes_row(plan.loop, row_length(plan)):
        return False
    find_constant_axes(plan)
    for i in range(plan.space.operand_count):
        route_operand(plan, i)
    plan.is_crossed = is_crossed(plan)
    name_strategy(plan)
    return kind != ONE_PASS_LOOP or needs_one_pass(plan)
