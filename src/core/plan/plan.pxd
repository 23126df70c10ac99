# A plan cuts a call's axes into tiles. The kernel takes a tile as rows of elements, and an operand
# that is not in the kernel's form is staged: copied and cast through a buffer that stays in cache.

from libc.stdint cimport int64_t

from codes cimport DType, Operation
from core.call.view cimport MAX_RANK, OPERANDS, OUT, View
from core.plan.axes cimport AxisOrder, IterSpace
from kernels.table cimport BinaryKernel, CastKernel, KernelArgs, Kernels


cdef enum:
    BUFFER_BYTES = 128 << 10  # no staged tile is larger
    FETCH_CYCLES = 2000  # for another core to get a plan, and to prepare its own copies


cdef enum Strategy:
    DENSE       # one long row
    ROWS        # many long rows
    FOLDED      # short axes are folded into long rows
    TRANSPOSED  # an operand lies across the rows, so tiles are long in its direction too
    SPANNED     # the inputs share small gaps, which are computed too; results are then picked out
    STRIDED     # the kernel takes each element where it lies, as copying them would cost more


cdef struct OperandPlan:
    # How one operand's tile gets to or from the kernel.
    DType dtype
    int64_t itemsize
    int64_t kernel_itemsize  # after an input's cast, or before that of `out`
    bint is_scalar  # constant along each row
    bint needs_copy  # its elements are not where the kernel wants them
    bint byte_swapped
    bint is_prefetched  # its tiles are asked for before they are needed
    CastKernel cast  # or NULL
    AxisOrder memory_order
    # If it is staged, the layout of its buffer, in elements. A broadcast axis has 0.
    int64_t buffer_strides[MAX_RANK + 1]


cdef struct Plan:
    const Kernels* kernels
    BinaryKernel kernel
    KernelArgs kernel_args  # complete but for a tile's columns and rows
    DType compute
    Strategy strategy
    IterSpace space
    int row_rank  # this many of the first axes make up a row; a tile may cut only the last of them
    int rows_axis  # the kernel takes its rows along this axis, and is called for each of the rest
    int64_t tile[MAX_RANK + 1]  # a full tile's extents
    int64_t grid[MAX_RANK + 1]  # how many tiles lie along each axis
    AxisOrder walk  # the axes that are cut; tiles follow one another along the first
    bint joins_tiles  # tiles that follow one another may go to the kernel as one
    bint has_staging
    bint is_crossed  # some operand's memory order is not that of the axes
    int64_t tile_count
    int64_t cycles  # what the whole call is expected to take one thread
    OperandPlan operands[OPERANDS]


cdef extern nogil:
    void make_plan(Plan* plan, Operation operation, DType compute,
                   const View* a, const View* b, const View* out) noexcept


cdef inline int64_t shareable_cycles(const Plan* plan) noexcept nogil:
    """The work that is left by the time that another thread could join in."""
    return plan.cycles - FETCH_CYCLES


cdef inline bint is_staged(const OperandPlan* operand) noexcept nogil:
    return operand.needs_copy or operand.cast != NULL


cdef inline int64_t kernel_stride(const Plan* plan, int operand, int axis) noexcept nogil:
    """The stride that the kernel sees: that of the operand, or of its buffer."""
    if is_staged(&plan.operands[operand]):
        return plan.operands[operand].buffer_strides[axis] * plan.operands[operand].kernel_itemsize
    return plan.space.axes[axis].strides[operand]


cdef inline int64_t buffer_span(const OperandPlan* operand, const int64_t* extents,
                                int rank) noexcept nogil:
    """The elements from first to last of a staged tile's first `rank` axes, with any gaps."""
    cdef int64_t span = 1
    cdef int axis
    for axis in range(rank):
        span += (extents[axis] - 1) * operand.buffer_strides[axis]
    return span


cdef inline int64_t kernel_columns(const Plan* plan, const int64_t* extents) noexcept nogil:
    """How long the kernel's rows are in a tile of these extents."""
    cdef int64_t columns = 1
    cdef int axis
    if plan.strategy == SPANNED:
        return buffer_span(&plan.operands[OUT], extents, plan.row_rank)
    for axis in range(plan.row_rank):
        columns *= extents[axis]
    return columns


cdef inline int64_t uses_per_staging(const Plan* plan, int operand) noexcept nogil:
    """How many tiles in a row have the same elements of a broadcast input."""
    cdef int64_t uses = 1
    cdef int i
    for i in range(plan.walk.count):
        if plan.space.axes[plan.walk.axes[i]].strides[operand] != 0:
            break
        uses *= plan.grid[plan.walk.axes[i]]
    return uses
