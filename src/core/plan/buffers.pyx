"""Lays out the buffer of each staged operand for one tile, and the copy to or from it."""

from libc.stdint cimport int64_t

from core.call.view cimport divide_up
from core.plan.axes cimport copy_axis
from core.plan.copy cimport CopyLayout
from core.plan.plan cimport BUFFER_BYTES, SPANNED, OperandPlan, Plan, buffer_span, is_staged
from machine cimport CACHE_LINE, fail_loudly
from operands cimport OUT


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
            if axis >= operand.constant_axes:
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


cdef void lay_out_buffers(Plan* plan) noexcept nogil:
    cdef const OperandPlan* operand
    cdef int64_t widest
    cdef int i
    for i in range(plan.space.operand_count):
        operand = &plan.operands[i]
        if not is_staged(operand):
            continue
        lay_out_buffer(plan, i)
        # A tile that is too large is a bug in tiling.pyx. The buffers are parts of one allocation,
        # so no sanitizer would see it overrun into the next.
        widest = max(operand.loop_itemsize, operand.itemsize if operand.needs_copy else 0)
        if buffer_span(operand, plan.tile, plan.space.rank) * widest > BUFFER_BYTES:
            fail_loudly()


cdef void describe_copy(const Plan* plan, int i, const int64_t* extents,
                        CopyLayout* layout) noexcept nogil:
    """Between a tile of an operand and its buffer. With no copy to make, that is the cast."""
    cdef const OperandPlan* operand = &plan.operands[i]
    cdef int64_t buffer_itemsize = operand.loop_itemsize, in_buffer, in_memory
    cdef int axis
    if operand.needs_copy:
        buffer_itemsize = operand.itemsize
    layout.source, layout.target, layout.itemsize, layout.rank = 0, 0, operand.itemsize, 0
    for axis in range(plan.space.rank):
        in_buffer = operand.buffer_strides[axis] * buffer_itemsize
        in_memory = plan.space.axes[axis].strides[i]
        if in_buffer == 0:
            continue
        if i == OUT:
            layout.axes[layout.rank] = copy_axis(extents[axis], in_buffer, in_memory)
        else:
            layout.axes[layout.rank] = copy_axis(extents[axis], in_memory, in_buffer)
        layout.rank += 1
