from libc.stdint cimport int64_t, uint8_t

from codes cimport FILL_LOOP, Attributes, DType
from core.plan.costs cimport BYTES_PER_CYCLE, arithmetic_bytes
from core.plan.plan cimport Work
from core.run.pool cimport Threading
from kernels.loop cimport Loop
from operands cimport MAX_OPERANDS


cdef struct Row:
    # It fits one cache line, which is all that a worker must fetch from the caller's core.
    const Loop* loop
    const Attributes* attributes
    char* data[MAX_OPERANDS]
    int64_t count  # of results
    uint8_t steps[MAX_OPERANDS]  # in bytes; 0 for an input that is one element, or absent
    uint8_t dtypes[MAX_OPERANDS]


cdef extern nogil:
    bint plan_row(Row* row, const Work* work) noexcept
    int row_threads "pyascend_row_threads"(const Row*) noexcept
    void run_row(const Row*, Threading) noexcept


cdef inline int64_t row_cycles(const Row* row) noexcept nogil:
    cdef int64_t element_bytes = arithmetic_bytes(<DType>row.loop.compute)
    cdef int i
    for i in range(MAX_OPERANDS):
        element_bytes += row.steps[i]
    if row.loop.kind == FILL_LOOP:
        element_bytes += BYTES_PER_CYCLE  # it stores one element at a time
    return row.count * element_bytes // BYTES_PER_CYCLE
