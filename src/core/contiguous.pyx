"""Runs one row that needs no cast. There are no tiles: each thread calls the kernel on a range."""

from libc.stdint cimport int64_t, uint64_t

from codes cimport DType, Operation, itemsize_of
from core.costs cimport arithmetic_bytes
from core.dispatch cimport active_kernels
from core.pool cimport Crew, WorkCursor, parallel_for, take_items, threads_for
from core.view cimport OPERANDS, OUT, A, B, View, divide_up, element_count
from kernels.table cimport KernelArgs, find_binary_kernel, form_of, one_row
from machine cimport enter_ieee_mode, leave_ieee_mode


cdef enum:
    BLOCK = 256  # elements in each of the pool's items


cdef void plan_row(Row* row, Operation operation, DType dtype, const View** views,
                   int64_t count) noexcept nogil:
    """Each view is `count` adjacent elements, or for one input a single element."""
    cdef int i
    row.kernel, row.count = find_binary_kernel(active_kernels(), operation, dtype), count
    row.element_cost = arithmetic_bytes(dtype)
    for i in range(OPERANDS):
        row.data[i] = views[i].data
        row.steps[i] = itemsize_of(views[i].dtype) if element_count(views[i]) == count else 0
        row.element_cost += row.steps[i]


cdef void run_blocks(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Row* row = <const Row*>context
    cdef KernelArgs args = one_row(0, form_of(row.steps[A] == 0, row.steps[B] == 0),
                                   row.steps[OUT] > 1)
    cdef int64_t first, stop
    cdef uint64_t mode = enter_ieee_mode()
    while take_items(cursor, &first, &stop):
        first *= BLOCK
        args.columns = min(stop * BLOCK, row.count) - first
        row.kernel(row.data[A] + first * row.steps[A], row.data[B] + first * row.steps[B],
                   row.data[OUT] + first * row.steps[OUT], &args)
    leave_ieee_mode(mode)


cdef int row_threads(const Row* row) noexcept nogil:
    return threads_for(divide_up(row.count, BLOCK), row_cycles(row))


cdef void run_row(const Row* row, Crew crew) noexcept nogil:
    parallel_for(run_blocks, row, sizeof(Row), divide_up(row.count, BLOCK), row_cycles(row), crew)
