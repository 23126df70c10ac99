from libc.stdint cimport int64_t

from codes cimport BF16, F16, DType, Operation
from core.axes cimport IterSpace
from core.view cimport MAX_RANK, OPERANDS, View
from kernels.table cimport (
    SCALAR_VECTOR, VECTOR_SCALAR, VECTOR_VECTOR, BinaryKernel, CastKernel, Form, KernelArgs,
    Kernels,
)


cdef enum:
    BUFFER_BYTES = 128 << 10  # no staged tile is larger
    CACHE_BYTES = 320 << 10  # for the tiles of one input that are staged once and used again
    MAX_SLOTS = 256


cdef enum Strategy:
    DENSE       # one long row
    ROWS        # many long rows
    BLOCKED     # very long rows that share an input are cut, so that it is read once
    FOLDED      # short axes are folded into long rows
    TRANSPOSED  # an operand lies across the others, so tiles are roughly square
    SPANNED     # the inputs share small gaps, which are computed too; results are then picked out


cdef struct OperandPlan:
    # How one operand's tile gets to or from the kernel.
    DType dtype
    int64_t itemsize, kernel_itemsize
    bint scalar  # constant along each row
    bint needs_copy  # copied through a dense buffer
    bint byte_swapped
    CastKernel cast
    # A staged input has this many buffers. A tile's is sum(tile index * slot_steps).
    int64_t slots, slot_bytes
    int64_t slot_steps[MAX_RANK + 1]


cdef struct Plan:
    # The first `row_rank` axes make up a row, and the next one counts rows.
    const Kernels* kernels
    Strategy strategy
    DType compute
    Operation operation
    BinaryKernel kernel
    KernelArgs kernel_args
    int row_rank
    int joined_axis  # neighbouring tiles along it may go to the kernel as one; -1 if there is none
    int64_t tile_count
    int64_t cost  # roughly the bytes that pass through the core
    bint staged
    IterSpace space
    int64_t tile[MAX_RANK + 1]  # a full tile's extents
    int64_t grid[MAX_RANK + 1]  # tiles along each axis
    int64_t steps[MAX_RANK]  # if SPANNED, the inputs' strides along the row, in elements
    OperandPlan operands[OPERANDS]


cdef extern nogil:
    void make_plan(Plan* plan, Operation operation, DType compute,
                   const View* a, const View* b, const View* out) noexcept


cdef inline bint is_staged(const OperandPlan* stream) noexcept nogil:
    return stream.needs_copy or stream.cast != NULL


cdef inline int64_t span_of_row(const Plan* plan, const int64_t* extents) noexcept nogil:
    """How many elements a SPANNED row has, with its gaps."""
    cdef int64_t span = 1
    cdef int axis
    for axis in range(plan.row_rank):
        span += (extents[axis] - 1) * plan.steps[axis]
    return span


cdef inline Form form_of(bint a_is_scalar, bint b_is_scalar) noexcept nogil:
    return SCALAR_VECTOR if a_is_scalar else VECTOR_SCALAR if b_is_scalar else VECTOR_VECTOR


cdef inline int64_t arithmetic_cost(DType compute) noexcept nogil:
    """For each element, on top of its bytes."""
    return 4 if compute in (F16, BF16) else 0
