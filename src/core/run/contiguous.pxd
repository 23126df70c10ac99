from libc.stdint cimport int64_t, uint8_t

from codes cimport DType, Operation
from core.call.view cimport OPERANDS, View
from core.plan.costs cimport BYTES_PER_CYCLE
from core.run.pool cimport Crew
from kernels.table cimport BinaryKernel


cdef struct Row:
    # It fits one cache line, which is all that a worker must fetch from the caller's core.
    BinaryKernel kernel
    char* data[OPERANDS]
    int64_t count  # of results
    uint8_t steps[OPERANDS]  # in bytes; 0 for an input that is one element
    uint8_t element_cost  # in bytes, as costs.pxd counts them


cdef extern nogil:
    void plan_row "pyascend_plan_row"(Row*, Operation, DType, const View** views,
                                      int64_t count) noexcept
    int row_threads "pyascend_row_threads"(const Row*) noexcept
    void run_row "pyascend_run_row"(const Row*, Crew) noexcept


cdef inline int64_t row_cycles(const Row* row) noexcept nogil:
    return row.count * row.element_cost // BYTES_PER_CYCLE
