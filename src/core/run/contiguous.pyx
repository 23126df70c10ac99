"""Runs one row that needs no cast. There are no tiles: each thread calls the kernel on a range."""

from libc.stdint cimport int64_t, uint64_t

from codes cimport DType, Operation, itemsize_of
from core.call.view cimport OPERANDS, OUT, A, B, View, divide_up, element_count
from core.plan.costs cimport arithmetic_bytes
from core.run.dispatch cimport active_kernels
from core.run.pool cimport Crew, WorkCursor, parallel_for, take_items, threads_for
from kernels.table cimport ANY_STEPS, KernelArgs, find_binary_kernel, form_of, one_row
from machine cimport enter_ieee_mode, leave_ieee_mode


cdef enum:
    BLOCK = 256  # elements in each of the pool's items
    FEW_ELEMENTS = 16  # are done one by one sooner than they are padded to a vector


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


cdef inline void run_range(const Row* row, int64_t first, int64_t stop) noexcept nogil:
    cdef KernelArgs args = one_row(stop - first, form_of(row.steps[A] == 0, row.steps[B] == 0),
                                   row.steps[OUT] > 1)
    if args.columns < FEW_ELEMENTS:
        args.form = ANY_STEPS
        args.a_step, args.b_step, args.out_step = row.steps[A], row.steps[B], row.steps[OUT]
    cdef uint64_t mode = enter_ieee_mode()
    row.kernel(row.data[A] + first * row.steps[A], row.data[B] + first * row.steps[B],
               row.data[OUT] + first * row.steps[OUT], &args)
    leave_ieee_mode(mode)


cdef void run_blocks(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Row* row = <const Row*>context
    cdef int64_t first, stop
    while take_items(cursor, &first, &stop):
        run_range(row, first * BLOCK, min(stop * BLOCK, row.count))


cdef int row_threads(const Row* row) noexcept nogil:
    return threads_for(divide_up(row.count, BLOCK), row_cycles(row))


cdef void run_row(const Row* row, Crew crew) noexcept nogil:
    cdef int64_t blocks = divide_up(row.count, BLOCK)
    if blocks == 1:
        run_range(row, 0, row.count)
    else:
        parallel_for(run_blocks, row, sizeof(Row), blocks, row_cycles(row), crew)
