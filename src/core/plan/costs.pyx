"""What a plan should cost one thread, in cycles.

The figures are rough ones for a recent x86-64 core. They rank plans and set the number of threads,
so no result depends on them. `python -m bench -k planner` shows how well they rank.
"""

from libc.stdint cimport int64_t

from codes cimport ELEMENT_LOOP, FILL_LOOP, ONE_PASS_LOOP, REDUCTION_LOOP
from core.call.view cimport divide_up, magnitude
from core.plan.axes cimport AxisOrder
from core.plan.buffers cimport describe_copy
from core.plan.copy cimport CopyLayout, copy_cycles
from core.plan.plan cimport (
    OperandPlan, Plan, buffer_span, is_reduced, is_spread, is_staged, loop_columns, loop_step,
    loop_stride, uses_per_staging,
)
from kernels.loop cimport BLOCK_PIECES, OTHER_STEP, contains, spacing_of
from machine cimport CACHE_LINE
from operands cimport FIRST_INPUT, OUT


cdef enum:  # in cycles
    TILE_START = 40
    KERNEL_CALL = 20
    ROW_START = 3
    JUMP = 10  # to memory that the prefetcher did not foresee
    MISPREDICTION = 15
    PADDED_ROW = 40  # one that is shorter than a vector step
    BLOCK_START = 4  # the branches in one turn of a one-pass loop
    ONE_PASS_ROW_START = 10


cdef int64_t streaming_cycles(const Plan* plan, int64_t count) noexcept nogil:
    """The least that `count` elements can take: the time to read and write them once."""
    cdef int64_t element_bytes = arithmetic_bytes(plan.compute)
    cdef int i
    for i in range(plan.space.operand_count):
        if plan.space.axes[0].strides[i] != 0:
            element_bytes += plan.operands[i].itemsize
    return count * element_bytes // BYTES_PER_CYCLE


# ---- The loops ----

cdef int64_t loop_bytes(const Plan* plan) noexcept nogil:
    """The bytes that the loop moves through the caches for each result, gaps included."""
    cdef int64_t size = 0
    cdef int i
    for i in range(plan.space.operand_count):
        if not is_spread(&plan.operands[i]):
            size += min(magnitude(loop_step(plan, i)), <int64_t>CACHE_LINE)
    return size


cdef int64_t vector_row_cycles(const Plan* plan, int64_t columns) noexcept nogil:
    cdef int64_t lanes = plan.loop.shortest_row
    cdef int64_t element_bytes = loop_bytes(plan) + arithmetic_bytes(plan.compute)
    if columns < lanes:
        return PADDED_ROW
    return ROW_START + divide_up(columns, lanes) * lanes * element_bytes // BYTES_PER_CYCLE


cdef int64_t reader_cycles(const Plan* plan, int i) noexcept nogil:
    """What one block of an input costs a one-pass loop, on top of its bytes."""
    cdef const OperandPlan* operand = &plan.operands[i]
    cdef int64_t cycles = 0
    if spacing_of(loop_step(plan, i), operand.loop_itemsize) == OTHER_STEP:  # gathered
        cycles += plan.loop.shortest_row * (2 if plan.is_crossed else 1) // 2
    if operand.is_scalar or is_spread(operand):
        cycles += BLOCK_PIECES
    if contains(plan.loop.access[i].converted, operand.loop_dtype):
        cycles += BLOCK_PIECES
    return cycles


cdef int64_t one_pass_row_cycles(const Plan* plan, int64_t columns) noexcept nogil:
    cdef int64_t length = plan.loop.shortest_row, block = BLOCK_START
    cdef int i
    if columns < length:
        return PADDED_ROW + 8 * columns
    block += length * (loop_bytes(plan) + arithmetic_bytes(plan.compute)) // BYTES_PER_CYCLE
    for i in range(FIRST_INPUT, plan.space.operand_count):
        block += reader_cycles(plan, i)
    return ONE_PASS_ROW_START + divide_up(columns, length) * block


cdef int64_t element_row_cycles(const Plan* plan, int64_t columns) noexcept nogil:
    cdef int64_t work = plan.space.operand_count + 2 * arithmetic_bytes(plan.compute)
    cdef int64_t cycles = 2 * ROW_START + columns * work // 2
    return 2 * cycles if plan.is_crossed else cycles  # each element from another cache line


cdef int64_t fill_row_cycles(const Plan* plan, int64_t columns) noexcept nogil:
    """For a mask that is half true."""
    cdef int64_t step = magnitude(loop_step(plan, OUT))
    cdef int64_t fetching = columns * min(step, <int64_t>CACHE_LINE) // BYTES_PER_CYCLE
    if not plan.operands[FIRST_INPUT].is_scalar:
        return MISPREDICTION + fetching + (2 * columns if columns < CACHE_LINE else columns)
    return (ROW_START + fetching + (0 if step == plan.operands[OUT].itemsize else columns)) // 2


cdef int64_t reduction_cycles(const Plan* plan, int64_t columns, int64_t rows) noexcept nogil:
    """The cases are those of kernels/reduction_loops.pyx, and the numbers fit their timings."""
    cdef int64_t pitch = loop_stride(plan, FIRST_INPUT, plan.rows_axis)
    cdef int64_t vectors = divide_up(columns, BYTES_PER_CYCLE)
    cdef bint is_long = columns >= BYTES_PER_CYCLE
    cdef bint is_packed = columns <= pitch < BYTES_PER_CYCLE
    cdef int64_t by_element = 3 * rows * columns // 2
    if is_reduced(plan, 0):
        if is_long:
            return rows * (2 * ROW_START + vectors)
        if is_packed and pitch <= 8:
            return min(by_element, 4 * KERNEL_CALL + rows * (2 + pitch) // 24)
        return min(by_element, 2 * KERNEL_CALL + 4 * rows) if pitch > 0 else by_element
    if is_long:
        return 2 * KERNEL_CALL + (2 * rows + 2 + plan.operands[OUT].itemsize) * vectors
    return min(by_element, 10 * KERNEL_CALL + rows * pitch // 16) if is_packed else by_element


cdef int64_t plane_cycles(const Plan* plan) noexcept nogil:
    """For the rows that one call of the loop takes of a tile."""
    cdef int64_t columns = loop_columns(plan, plan.tile), rows = plan.tile[plan.rows_axis]
    if plan.loop.kind == REDUCTION_LOOP:
        return reduction_cycles(plan, columns, rows)
    if plan.loop.kind == FILL_LOOP:
        return rows * fill_row_cycles(plan, columns)
    if plan.loop.kind == ONE_PASS_LOOP:
        return rows * one_pass_row_cycles(plan, columns)
    if plan.loop.kind == ELEMENT_LOOP:
        return rows * element_row_cycles(plan, columns)
    return rows * vector_row_cycles(plan, columns)


# ---- The tiles ----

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
        cycles += count * (operand.itemsize + operand.loop_itemsize) // BYTES_PER_CYCLE
        cycles += KERNEL_CALL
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
    cdef int64_t planes = plan.tile_count, starts = plan.tile_count, calls, cycles, tile_cycles
    cdef int axis, i
    for axis in range(plan.row_rank, plan.space.rank):
        if axis != plan.rows_axis:
            planes *= plan.tile[axis]
    calls = planes
    if plan.joins_tiles:
        starts //= plan.grid[plan.walk.axes[0]]
        if plan.walk.axes[0] <= plan.rows_axis:
            calls = starts
    cycles = starts * TILE_START + calls * KERNEL_CALL + planes * plane_cycles(plan)
    for i in range(plan.space.operand_count):
        tile_cycles = JUMP * runs_in_tile(plan, i) if plan.is_crossed else 0
        if is_staged(&plan.operands[i]):
            tile_cycles += staging_cycles(plan, i)
        if tile_cycles:
            cycles += plan.tile_count // uses_per_staging(plan, i) * tile_cycles
    return cycles
