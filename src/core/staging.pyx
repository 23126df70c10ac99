"""Takes one tile of an operand to or from the kernel's form: move, swap bytes, cast."""

from libc.stdint cimport int64_t
from libc.stdlib cimport free
from posix.stdlib cimport posix_memalign

from codes cimport is_complex
from core.copy cimport Copy, CopyLayout, prepare_copy, run_copy
from core.plan cimport SPANNED, OperandPlan, Plan, is_staged, span_of_row
from core.view cimport OPERANDS, OUT, CopyAxis
from kernels.table cimport CastKernel
from machine cimport pthread_getspecific, pthread_key_create, pthread_key_t, pthread_setspecific

cdef pthread_key_t scratch_key


cdef bint start_staging() noexcept nogil:
    return pthread_key_create(&scratch_key, free) == 0


cdef Scratch* thread_scratch() noexcept nogil:
    """NULL if there is no memory. It is not on the stack, since a thread's may be tiny."""
    cdef void* scratch = pthread_getspecific(scratch_key)
    cdef int operand
    if scratch != NULL:
        return <Scratch*>scratch
    if posix_memalign(&scratch, 64, sizeof(Scratch)):
        return NULL
    if pthread_setspecific(scratch_key, scratch):
        free(scratch)
        return NULL
    for operand in range(OPERANDS):
        (<Scratch*>scratch).copies[operand].pattern.rank = -1
    return <Scratch*>scratch


cdef void forget_tiles(const Plan* plan, Scratch* scratch) noexcept nogil:
    """Nothing staged by one call is used by the next."""
    cdef int64_t slot
    cdef int operand
    for operand in range(OPERANDS):
        scratch.copy_rows[operand] = 0
    for operand in range(OUT):
        if is_staged(&plan.operands[operand]):
            for slot in range(plan.operands[operand].slots):
                scratch.contents[operand][slot].source = NULL


cdef void plan_copy(const Plan* plan, int operand, const int64_t* extents,
                    Copy* copy) noexcept nogil:
    """Between an operand's tile and a dense buffer. A scalar or a shared row is held just once."""
    cdef int64_t item = plan.operands[operand].itemsize, dense = item, extent, stride
    cdef CopyLayout* layout = &copy.layout
    cdef int axis
    layout.source, layout.target, layout.itemsize, layout.rank = 0, 0, item, plan.row_rank + 1
    for axis in range(layout.rank):
        extent, stride = extents[axis], plan.space.axes[axis].strides[operand]
        if stride == 0 and (axis == plan.row_rank or plan.operands[operand].scalar):
            extent = 1
        if plan.strategy == SPANNED:  # the buffer has the inputs' gaps
            dense = plan.steps[axis] if axis < plan.row_rank else span_of_row(plan, extents)
            dense *= item
        layout.axes[axis] = (
            CopyAxis(extent, dense, stride) if operand == OUT else CopyAxis(extent, stride, dense))
        dense *= extent
    prepare_copy(copy, plan.kernels)


cdef inline void move(const Plan* plan, int operand, const Tile* region, const char* source,
                      char* target, Scratch* scratch) noexcept nogil:
    if scratch.copy_rows[operand] != region.rows or scratch.copy_columns[operand] != region.columns:
        scratch.copy_rows[operand], scratch.copy_columns[operand] = region.rows, region.columns
        plan_copy(plan, operand, region.extents, &scratch.copies[operand])
    run_copy(&scratch.copies[operand], source, target)


cdef void swap_bytes(const Plan* plan, const OperandPlan* stream, char* data,
                     int64_t count) noexcept nogil:
    cdef int64_t parts = 2 if is_complex(stream.dtype) else 1
    if stream.byte_swapped:
        plan.kernels.swap_bytes[stream.itemsize // parts](data, count * parts)


cdef void cast_rows(CastKernel cast, const char* source, int64_t source_pitch, char* target,
                    int64_t target_pitch, int64_t columns, int64_t rows,
                    bint adjacent) noexcept nogil:
    cdef int64_t row
    if adjacent:
        columns, rows = columns * rows, 1
    for row in range(rows):
        cast(source + row * source_pitch, target + row * target_pitch, columns)


cdef char* stage_input(const Plan* plan, int operand, const Tile* region, const char* source,
                       Scratch* scratch, int64_t* pitch) noexcept nogil:
    """Returns the staged tile, and turns `pitch` from the operand's into the buffer's."""
    cdef const OperandPlan* stream = &plan.operands[operand]
    cdef int64_t source_pitch = pitch[0], slot = 0
    cdef int64_t columns = 1 if stream.scalar else region.columns
    cdef int64_t rows = region.rows if source_pitch else 1
    cdef int axis
    for axis in range(plan.space.rank if stream.slots > 1 else 0):
        slot += region.index[axis] * stream.slot_steps[axis]
    cdef char* staged = &scratch.inputs[operand][slot * stream.slot_bytes]
    cdef Contents* contents = &scratch.contents[operand][slot]
    if source_pitch:
        pitch[0] = columns * stream.kernel_itemsize
    if contents.source == source and contents.columns == columns and contents.rows == rows:
        return staged
    contents.source, contents.columns, contents.rows = source, columns, rows

    cdef char* moved = &scratch.uncast[0] if stream.cast else staged
    if stream.needs_copy:
        move(plan, operand, region, source, moved, scratch)
        swap_bytes(plan, stream, moved, columns * rows)
        source, source_pitch = moved, columns * stream.itemsize
    if stream.cast:
        cast_rows(stream.cast, source, source_pitch, staged, pitch[0], columns, rows,
                  source_pitch == columns * stream.itemsize)
    return staged


cdef void deliver_results(const Plan* plan, const Tile* region, char* target,
                          Scratch* scratch) noexcept nogil:
    """From `scratch.results`, where the kernel left them, to `out`."""
    cdef const OperandPlan* stream = &plan.operands[OUT]
    cdef int64_t columns = region.columns, dense_pitch = columns * stream.itemsize
    cdef int64_t pitch = (
        dense_pitch if stream.needs_copy else plan.space.axes[plan.row_rank].strides[OUT])
    cdef char* results = scratch.results
    if stream.cast:
        results = &scratch.uncast[0] if stream.needs_copy else target
        cast_rows(stream.cast, scratch.results, columns * stream.kernel_itemsize, results, pitch,
                  columns, region.rows, pitch == dense_pitch)
    if stream.needs_copy:
        swap_bytes(plan, stream, results, columns * region.rows)
        move(plan, OUT, region, results, target, scratch)
