"""The three ways for operands to reach the kernel. Each says which of them must be copied."""

from libc.stdint cimport int64_t

from core.call.view cimport INPUTS, OPERANDS, OUT, A, B
from core.plan.axes cimport Axis, find_memory_order, is_ascending
from core.plan.plan cimport (
    DENSE, FOLDED, ROWS, SPANNED, STRIDED, TRANSPOSED, OperandPlan, Plan,
)
from kernels.table cimport ANY_STEPS, form_of
from machine cimport SMALLEST_PAGE


cdef enum:
    MAX_SPREAD = 8  # a SPANNED row has at most this many elements for each one that counts


cdef bint is_adjacent(const Plan* plan, int operand) noexcept nogil:
    """Whether the operand's elements follow one another along a row."""
    cdef int64_t stride = plan.operands[operand].itemsize
    cdef int axis
    for axis in range(plan.row_rank):
        if plan.space.axes[axis].strides[operand] != stride:
            return False
        stride *= plan.space.axes[axis].extent
    return True


cdef bint is_constant(const Plan* plan, int operand, int rank) noexcept nogil:
    """Whether the operand is broadcast along all of the first `rank` axes."""
    cdef int axis
    for axis in range(rank):
        if plan.space.axes[axis].strides[operand] != 0:
            return False
    return True


cdef void describe_rows(Plan* plan, int row_rank) noexcept nogil:
    cdef int i
    plan.row_rank = row_rank
    for i in range(OPERANDS):
        plan.operands[i].is_scalar = is_constant(plan, i, row_rank)
        find_memory_order(&plan.space, i, &plan.operands[i].memory_order)


cdef bint must_be_packed(const Plan* plan, int i) noexcept nogil:
    """Bytes are swapped in a buffer, and a cast takes adjacent elements."""
    cdef const OperandPlan* operand = &plan.operands[i]
    if operand.byte_swapped:
        return True
    if operand.cast == NULL or operand.memory_order.count == 0:
        return False
    if operand.is_scalar:  # the scalars of many rows are cast together
        return plan.space.axes[operand.memory_order.axes[0]].strides[i] != operand.itemsize
    return not is_adjacent(plan, i)


cdef void route_densely(Plan* plan, int row_rank) noexcept nogil:
    """The kernel gets rows of adjacent elements, or one element for each row."""
    cdef OperandPlan* operands = plan.operands
    cdef int i
    describe_rows(plan, row_rank)
    if operands[A].is_scalar and operands[B].is_scalar:  # no kernel takes two, so one is spread out
        operands[B if is_constant(plan, B, plan.space.rank) else A].is_scalar = False
    plan.kernel_args.form = form_of(operands[A].is_scalar, operands[B].is_scalar)

    if row_rank > 1:
        plan.strategy = FOLDED
    else:
        plan.strategy = DENSE if plan.space.rank == 1 else ROWS
    for i in range(OPERANDS):
        operands[i].needs_copy = must_be_packed(plan, i) or not (
            operands[i].is_scalar or is_adjacent(plan, i))
        if not operands[i].is_scalar and not is_ascending(&operands[i].memory_order):
            plan.strategy = TRANSPOSED


cdef bint route_with_gaps(Plan* plan) noexcept nogil:
    """Turns dense routes into SPANNED ones: one narrow result is cheaper to pick than its inputs.

    The results' buffer gets the inputs' gaps. Returns False if they have no small gaps in common.
    """
    cdef OperandPlan* operands = plan.operands
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int first = B if operands[A].is_scalar else A, axis, i
    cdef int64_t itemsize = operands[first].itemsize, span = 1, count = 1, stride
    if not operands[first].needs_copy or operands[OUT].byte_swapped or operands[OUT].cast:
        return False
    for axis in range(plan.row_rank):
        stride = axes[axis].strides[first]
        for i in range(INPUTS):
            if operands[i].is_scalar:
                continue
            if axes[axis].strides[i] != stride or operands[i].byte_swapped or operands[i].cast:
                return False
        if stride % itemsize or not span <= stride // itemsize <= MAX_SPREAD * count:
            return False
        if stride - span * itemsize >= SMALLEST_PAGE:  # the gap could hold a page with no element
            return False
        operands[OUT].buffer_strides[axis] = stride // itemsize
        span += (axes[axis].extent - 1) * (stride // itemsize)
        count *= axes[axis].extent

    plan.strategy = SPANNED
    operands[OUT].needs_copy = True
    for i in range(INPUTS):
        if not operands[i].is_scalar:
            operands[i].needs_copy = False
    return True


cdef void route_in_place(Plan* plan) noexcept nogil:
    """The kernel steps through each operand where it lies, unless that must be converted."""
    cdef int i
    describe_rows(plan, 1)
    plan.strategy, plan.kernel_args.form = STRIDED, ANY_STEPS
    for i in range(OPERANDS):
        plan.operands[i].needs_copy = must_be_packed(plan, i)
