"""Runs operands that are each one dense row or a scalar.

If nothing needs a cast, their plan would only say "call the kernel on each thread's range". So
none is made, and what a worker must fetch from the caller's core fits one cache line.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from pyascend._engine.axes cimport A, B, OPERANDS, OUT
from pyascend._engine.dispatch cimport active_kernels
from pyascend._engine.machine cimport enter_ieee_mode, leave_ieee_mode
from pyascend._engine.plan cimport Plan, arithmetic_cost, form_of, make_plan
from pyascend._engine.pool cimport Share, share_out, take
from pyascend._engine.run cimport run_plan
from pyascend._engine.view cimport View, divide_up
from pyascend._kernels.table cimport BOOL, BinaryKernel, DType, Operation, Tile, is_comparison


cdef enum:
    BLOCK = 256  # elements in each of the pool's items


cdef struct Row:
    BinaryKernel kernel
    char* data[OPERANDS]
    int64_t count
    Operation operation
    uint8_t steps[OPERANDS]  # in bytes; 0 for a scalar


cdef void work(const void* context, Share* share) noexcept nogil:
    cdef const Row* row = <const Row*>context
    cdef Tile tile = Tile(0, 1, 0, 0, 0, row.operation, form_of(not row.steps[A], not row.steps[B]),
                          not is_comparison(row.operation), 0)
    cdef int64_t first, stop
    cdef uint64_t mode = enter_ieee_mode()
    while take(share, &first, &stop):
        first *= BLOCK
        tile.columns = min(stop * BLOCK, row.count) - first
        row.kernel(row.data[A] + first * row.steps[A], row.data[B] + first * row.steps[B],
                   row.data[OUT] + first * row.steps[OUT], &tile)
    leave_ieee_mode(mode)


cdef int run_flat(Operation operation, DType compute, const View* a, const View* b,
                  const View* out) except -1:
    cdef Row row
    cdef Plan plan
    row.steps[A], row.steps[B] = a.strides[0] if a.rank else 0, b.strides[0] if b.rank else 0
    row.steps[OUT], row.count = out.strides[0], out.shape[0]
    cdef int64_t cost = row.count * (
        arithmetic_cost(compute) + row.steps[A] + row.steps[B] + row.steps[OUT])
    if (a.dtype != compute or b.dtype != compute
            or out.dtype != (BOOL if is_comparison(operation) else compute)):
        make_plan(&plan, operation, compute, a, b, out)
        return run_plan(&plan)
    row.kernel, row.operation = active_kernels().binary[<int>compute], operation
    row.data[A], row.data[B], row.data[OUT] = a.data, b.data, out.data
    share_out(work, &row, sizeof(Row), divide_up(row.count, BLOCK), cost)
    return 0
