"""What a plan should cost one thread, in cycles.

The figures are rough ones for a recent x86-64 core. They rank plans and set the number of threads,
so no result depends on them.
"""

from libc.stdint cimport int64_t

from core.call.view cimport OPERANDS, divide_up
from core.plan.axes cimport AxisOrder
from core.plan.copy cimport CopyLayout, copy_cycles
from core.plan.plan cimport (
    STRIDED, OperandPlan, Plan, buffer_span, is_staged, kernel_columns, uses_per_staging,
)
from core.run.staging cimport describe_copy


cdef enum:  # in cycles
    TILE_START = 40
    KERNEL_CALL = 20
    ROW_START = 3
    JUMP = 10  # to memory that the prefetcher did not foresee
    PADDED_ROW = 40  # one that is shorter than a vector step


cdef int64_t streaming_cycles(const Plan* plan, int64_t count) noexcept nogil:
    """For the kernel alone, on long rows of `count` elements in all."""
    cdef int64_t element_bytes = arithmetic_bytes(plan.compute)
    cdef int i
    for i in range(OPERANDS):
        if plan.space.axes[0].strides[i] != 0:
            element_bytes += plan.operands[i].kernel_itemsize
    return count * element_bytes // BYTES_PER_CYCLE


cdef int64_t cycles_per_row(const Plan* plan) noexcept nogil:
    cdef int64_t columns = kernel_columns(plan, plan.tile), lanes = plan.kernels.lanes
    cdef int64_t element_bytes = arithmetic_bytes(plan.compute), cycles
    cdef int i
    if plan.strategy == STRIDED:
        cycles = 2 * ROW_START + columns * (3 + 2 * element_bytes) // 2
        return 2 * cycles if plan.is_crossed else cycles  # each element from another cache line
    if columns < lanes:
        return PADDED_ROW
    for i in range(OPERANDS):
        if not plan.operands[i].is_scalar:
            element_bytes += plan.operands[i].kernel_itemsize
    return ROW_START + divide_up(columns, lanes) * lanes * element_bytes // BYTES_PER_CYCLE


cdef int64_t staging_cycles(const Plan* plan, int i) noexcept nogil:
    """For one tile of an operand."""
    cdef const OperandPlan* operand = &plan.operands[i]
    cdef int64_t cycles = 0, count
    cdef CopyLayout layout
    if operand.needs_copy:
        describe_copy(plan, i, plan.tile, &layout)
        cycles += copy_cycles(&layout, plan.kernels)
    if operand.cast:
        count = buffer_span(operand, plan.tile, plan.space.rank)
        cycles += KERNEL_CALL + count * operand.kernel_itemsize // BYTES_PER_CYCLE
    return cycles


cdef int64_t runs_in_tile(const Plan* plan, int i) noexcept nogil:
    """Into how many separate stretches of memory a tile of the operand falls."""
    cdef const AxisOrder* order = &plan.operands[i].memory_order
    cdef int64_t runs = 1
    cdef bint is_cut = False
    cdef int place, axis
    for place in range(order.count):
        axis = order.axes[place]
        if is_cut:
            runs *= plan.tile[axis]
        is_cut |= plan.grid[axis] > 1
    return runs


cdef int64_t plan_cycles(const Plan* plan) noexcept nogil:
    cdef int64_t rows = 1, starts = plan.tile_count, calls, cycles, tile_cycles
    cdef int axis, i
    for axis in range(plan.row_rank, plan.space.rank):
        rows *= plan.tile[axis]
    calls = plan.tile_count * (rows // plan.tile[plan.rows_axis])
    if plan.joins_tiles:
        starts //= plan.grid[plan.walk.axes[0]]
        if plan.walk.axes[0] <= plan.rows_axis:
            calls = starts
    cycles = starts * TILE_START + calls * KERNEL_CALL
    cycles += plan.tile_count * rows * cycles_per_row(plan)
    for i in range(OPERANDS):
        tile_cycles = JUMP * runs_in_tile(plan, i) if plan.is_crossed else 0
        if is_staged(&plan.operands[i]):
            tile_cycles += staging_cycles(plan, i)
        if tile_cycles:
            cycles += plan.tile_count // uses_per_staging(plan, i) * tile_cycles
    return cycles
