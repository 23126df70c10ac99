"""Lets the loop run straight through small gaps that its inputs share, as in `rgba[..., :3]`.

The results' buffer then has the same gaps. Picking the results out of it is up to twice as fast
as closing the gaps in each input, whose elements are mostly wider.
"""

from libc.stdint cimport int64_t

from codes cimport VECTOR_LOOP
from core.plan.axes cimport Axis
from core.plan.plan cimport SPANNED, OperandPlan, Plan
from machine cimport SMALLEST_PAGE
from operands cimport FIRST_INPUT, OUT


cdef enum:
    MOST_SPAN = 8  # a row has at most this many elements for each one that counts


cdef bint has_small_gaps(const Plan* plan, int i) noexcept nogil:
    """Whether a row ascends in whole elements, and no gap could hold a page with no element."""
    cdef const Axis* axes = &plan.space.axes[0]
    cdef int64_t itemsize = plan.operands[i].itemsize, span = itemsize, used = itemsize, stride
    cdef int axis
    for axis in range(plan.row_rank):
        stride = axes[axis].strides[i]
        if stride % itemsize or not span <= stride <= MOST_SPAN * used:
            return False
        if stride - span >= SMALLEST_PAGE:
            return False
        span += (axes[axis].extent - 1) * stride
        used *= axes[axis].extent
    return True


cdef bint route_through_gaps(Plan* plan) noexcept nogil:
    """Changes a plan's routes. If there are no such gaps, it spoils them and returns False."""
    cdef OperandPlan* out = &plan.operands[OUT]
    cdef OperandPlan* operand
    cdef int64_t stride
    cdef bint is_first = True
    cdef int axis, i
    if plan.loop.kind != VECTOR_LOOP or out.byte_swapped or out.cast:
        return False
    for i in range(FIRST_INPUT, plan.space.operand_count):
        operand = &plan.operands[i]
        if operand.is_scalar:
            continue
        if operand.byte_swapped or operand.cast:
            return False
        if not (operand.needs_copy and has_small_gaps(plan, i)):
            return False
        for axis in range(plan.row_rank):
            stride = plan.space.axes[axis].strides[i] // operand.itemsize
            if not is_first and stride != out.buffer_strides[axis]:
                return False
            out.buffer_strides[axis] = stride
        operand.needs_copy, is_first = False, False
    plan.strategy, out.needs_copy = SPANNED, True
    return True
