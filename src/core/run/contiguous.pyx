"""Runs one row that needs no staging. There are no tiles: each thread calls the loop on a range."""

from libc.stdint cimport int64_t, uint64_t

from codes cimport (
    ELEMENT_LOOP, ONE_PASS_LOOP, WIDE_LOOP, DType, LoopKind, Operation, count_operands,
    first_loop_kind, itemsize_of,
)
from core.call.view cimport View, divide_up, element_count, shifted
from core.plan.plan cimport Work
from core.run.padding cimport run_loop
from core.run.pool cimport Threading, WorkCursor, parallel_for, take_items, threads_for
from kernels.loop cimport ADJACENT, CONSTANT, Loop, LoopArgs, one_row, takes_dtype, takes_row
from kernels.table cimport find_loop
from machine cimport enter_ieee_mode, leave_ieee_mode
from operands cimport MAX_OPERANDS, OUT


cdef enum:
    ITEM_LENGTH = 256  # elements in each of the pool's items
    FEW_ELEMENTS = 16  # fewer are done one by one in less time than it takes to pad them


cdef inline bint use_loop(Row* row, const Work* work, LoopKind kind, int operands) noexcept nogil:
    """Returns False if that loop cannot take the row."""
    cdef const Loop* loop = find_loop(work.kernels, work.operation, work.compute, kind)
    cdef int i
    if not takes_row(loop, row.count):
        return False
    for i in range(operands):
        if not takes_dtype(&loop.access[i], <DType>row.dtypes[i],
                           ADJACENT if row.steps[i] else CONSTANT):
            return False
    row.loop = loop
    return True


cdef inline bint plan_operands(Row* row, const Work* work, int operands) noexcept nogil:
    cdef int i
    cdef int64_t count = work.count
    cdef const View* view
    for i in range(MAX_OPERANDS):
        row.data[i], row.steps[i], row.dtypes[i] = NULL, 0, 0
    for i in range(operands):
        view = work.views[i]
        row.data[i], row.dtypes[i] = view.data, view.dtype
        if i == OUT or element_count(view) == count:
            row.steps[i] = itemsize_of(view.dtype)
    row.count, row.attributes = count, work.attributes
    return ((count < FEW_ELEMENTS and use_loop(row, work, ELEMENT_LOOP, operands))
            or use_loop(row, work, first_loop_kind(work.operation), operands)
            or use_loop(row, work, WIDE_LOOP, operands)
            or use_loop(row, work, ONE_PASS_LOOP, operands))


cdef bint plan_row(Row* row, const Work* work) noexcept nogil:
    """For views that are each one row of adjacent elements, or for an input a single element.

    Returns False if no loop takes them as they are.
    """
    if count_operands(work.operation) == 3:  # with a constant, the compiler unrolls the loops
        return plan_operands(row, work, 3)
    return plan_operands(row, work, count_operands(work.operation))


cdef inline void run_range(const Row* row, int64_t first, int64_t stop) noexcept nogil:
    cdef LoopArgs args = one_row(<Operation>row.loop.operation, <LoopKind>row.loop.kind,
                                 stop - first)
    cdef char* data[MAX_OPERANDS]
    cdef int i
    args.attributes = row.attributes
    for i in range(MAX_OPERANDS):
        data[i] = shifted(row.data[i], first * row.steps[i])
        args.steps[i], args.dtypes[i] = row.steps[i], row.dtypes[i]
    cdef uint64_t mode = enter_ieee_mode()
    run_loop(row.loop, data, &args)
    leave_ieee_mode(mode)


cdef void run_items(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Row* row = <const Row*>context
    cdef int64_t first, stop
    while take_items(cursor, &first, &stop):
        run_range(row, first * ITEM_LENGTH, min(stop * ITEM_LENGTH, row.count))


cdef int row_threads(const Row* row) noexcept nogil:
    return threads_for(divide_up(row.count, ITEM_LENGTH), row_cycles(row))


cdef void run_row(const Row* row, Threading threading) noexcept nogil:
    cdef int64_t items = divide_up(row.count, ITEM_LENGTH)
    if items == 1:
        run_range(row, 0, row.count)
    else:
        parallel_for(run_items, row, sizeof(Row), items, row_cycles(row), threading)
