# A plan cuts a call's axes into tiles. A loop takes a tile as rows of elements, and an operand that
# the loop cannot take as it lies is staged: copied and cast through a buffer that stays in cache.

from libc.stdint cimport int64_t

from codes cimport ALL, ANY, REDUCTION_LOOP, Attributes, DType, Operation
from core.call.view cimport MAX_RANK, View
from core.plan.axes cimport AxisOrder, IterSpace
from kernels.loop cimport Loop, LoopArgs
from kernels.table cimport CastKernel, Kernels
from operands cimport MAX_OPERANDS, OUT


cdef enum:
    BUFFER_BYTES = 128 << 10  # no staged tile is larger
    FETCH_CYCLES = 2000  # for another core to get a plan, and to prepare its own copies


cdef struct Work:
    # What a plan is to do. The inputs broadcast to `out`, or a reduction's `out` to its input.
    Operation operation
    DType compute
    int64_t count  # of elements in the broadcast shape; not 0
    const View* views[MAX_OPERANDS]  # in the loop's order
    const Attributes* attributes
    const Kernels* kernels
    int threads  # the most that may share it


cdef enum Strategy:
    DENSE       # one long row
    ROWS        # many long rows
    FOLDED      # short axes are folded into long rows
    TRANSPOSED  # an operand lies across the rows, so tiles are long in its direction too
    SPANNED     # a row includes the inputs' small gaps, and the results are then picked out
    STRIDED     # the loop takes one element at a time, as copying them would cost more


cdef struct OperandPlan:
    # How one operand's tile gets to or from the loop.
    DType dtype
    DType loop_dtype  # after an input's cast, or before that of `out`
    int64_t itemsize, loop_itemsize
    int constant_axes  # the loop sees one element along this many of a row's first axes
    bint is_scalar  # those are all of a row's axes
    bint needs_copy  # its elements are not where the loop can take them
    bint byte_swapped
    CastKernel cast  # or NULL
    AxisOrder memory_order
    # If it is staged, the layout of its buffer, in elements. A broadcast axis has 0.
    int64_t buffer_strides[MAX_RANK + 1]


cdef struct Plan:
    const Kernels* kernels
    int threads  # the most that may share it
    Operation operation
    DType compute
    const Loop* loop
    LoopArgs loop_args  # complete but for a tile's columns and rows, and the tables of a spread
    Strategy strategy
    IterSpace space
    int row_rank  # this many of the first axes make up a row; a tile may cut only the last of them
    int rows_axis  # the loop takes its rows along this axis, and is called for each of the rest
    int64_t tile[MAX_RANK + 1]  # a full tile's extents
    int64_t grid[MAX_RANK + 1]  # how many tiles lie along each axis
    AxisOrder walk  # the axes that are cut; tiles follow one another along the first
    bint joins_tiles  # tiles that follow one another may go to the loop as one
    bint has_staging
    bint is_crossed  # some operand's memory order is not that of the axes
    int64_t tile_count
    int64_t tiles_per_result  # more than 1 if a reduced axis is cut
    int64_t cycles  # what the whole call is expected to take one thread
    OperandPlan operands[MAX_OPERANDS]


cdef inline int64_t shareable_cycles(const Plan* plan) noexcept nogil:
    """The work that is left by the time that another thread could join in."""
    return plan.cycles - FETCH_CYCLES


cdef inline bint is_staged(const OperandPlan* operand) noexcept nogil:
    return operand.needs_copy or operand.cast != NULL


cdef inline bint is_spread(const OperandPlan* operand) noexcept nogil:
    return operand.constant_axes > 0 and not operand.is_scalar


cdef inline bint reduces(const Plan* plan) noexcept nogil:
    return plan.loop.kind == REDUCTION_LOOP


cdef inline bint is_reduced(const Plan* plan, int axis) noexcept nogil:
    return plan.space.axes[axis].strides[OUT] == 0


cdef inline bint short_circuits(const Plan* plan) noexcept nogil:
    """Whether a single element can decide a result."""
    return plan.operation in (ANY, ALL)


cdef inline bint can_stop_early(const Plan* plan) noexcept nogil:
    """Whether a single element can decide the whole call."""
    return short_circuits(plan) and plan.operands[OUT].memory_order.count == 0


cdef inline int64_t product_of_extents(const Plan* plan, int rank) noexcept nogil:
    cdef int64_t length = 1
    cdef int axis
    for axis in range(rank):
        length *= plan.space.axes[axis].extent
    return length


cdef inline int64_t row_length(const Plan* plan) noexcept nogil:
    return product_of_extents(plan, plan.row_rank)


cdef inline int64_t loop_stride(const Plan* plan, int operand, int axis) noexcept nogil:
    """The stride that the loop sees: that of the operand, or of its buffer."""
    if is_staged(&plan.operands[operand]):
        return plan.operands[operand].buffer_strides[axis] * plan.operands[operand].loop_itemsize
    return plan.space.axes[axis].strides[operand]


cdef inline int64_t loop_step(const Plan* plan, int i) noexcept nogil:
    """From one element of a row to the next, as the loop sees it."""
    cdef const OperandPlan* operand = &plan.operands[i]
    if operand.is_scalar:
        return 0
    if is_staged(operand) or is_spread(operand) or plan.strategy == SPANNED:
        return operand.loop_itemsize
    return plan.space.axes[0].strides[i]


cdef inline int64_t buffer_span(const OperandPlan* operand, const int64_t* extents,
                                int rank) noexcept nogil:
    """The elements from first to last of a staged tile's first `rank` axes, with any gaps."""
    cdef int64_t span = 1
    cdef int axis
    for axis in range(rank):
        span += (extents[axis] - 1) * operand.buffer_strides[axis]
    return span


cdef inline int64_t loop_columns(const Plan* plan, const int64_t* extents) noexcept nogil:
    """How long the loop's rows are in a tile of these extents."""
    cdef int64_t columns = 1
    cdef int axis
    if plan.strategy == SPANNED:
        return buffer_span(&plan.operands[OUT], extents, plan.row_rank)
    for axis in range(plan.row_rank):
        columns *= extents[axis]
    return columns


cdef inline int64_t uses_per_staging(const Plan* plan, int operand) noexcept nogil:
    """How many tiles in a row have the same elements of a broadcast operand."""
    cdef int64_t uses = 1
    cdef int i
    for i in range(plan.walk.count):
        if plan.space.axes[plan.walk.axes[i]].strides[operand] != 0:
            break
        uses *= plan.grid[plan.walk.axes[i]]
    return uses
