"""Takes one tile of an operand to or from the form that the loop takes: copy, swap bytes, cast."""

from libc.stdint cimport int64_t
from libc.stdlib cimport free
from posix.stdlib cimport posix_memalign

from codes cimport is_complex
from core.plan.buffers cimport describe_copy
from core.plan.copy cimport Copy, prepare_cast, prepare_copy, run_copy
from core.plan.plan cimport OperandPlan, Plan, buffer_span
from machine cimport (
    CACHE_LINE, pthread_getspecific, pthread_key_create, pthread_key_t, pthread_setspecific,
)
from operands cimport MAX_OPERANDS, OUT

cdef pthread_key_t scratch_key


cdef bint start_staging() noexcept nogil:
    return pthread_key_create(&scratch_key, free) == 0


cdef Scratch* thread_scratch() noexcept nogil:
    """NULL if there is no memory. It is not on the stack, since a thread's may be tiny."""
    cdef Scratch* scratch = <Scratch*>pthread_getspecific(scratch_key)
    cdef int i
    if scratch != NULL:
        return scratch
    if posix_memalign(<void**>&scratch, CACHE_LINE, sizeof(Scratch)):
        return NULL
    if pthread_setspecific(scratch_key, scratch):
        free(scratch)
        return NULL
    for i in range(MAX_OPERANDS):
        scratch.for_full_tiles[i].copy.pattern.rank = -1
        scratch.for_short_tiles[i].copy.pattern.rank = -1
    scratch.spread.repeats = 0
    return scratch


cdef void forget_tiles(Scratch* scratch) noexcept nogil:
    """Nothing staged by one call is used by the next."""
    cdef int i
    for i in range(MAX_OPERANDS):
        scratch.staged[i].source = NULL
        scratch.for_full_tiles[i].short_axes = -1
        scratch.for_short_tiles[i].short_axes = -1


cdef void plan_copy(const Plan* plan, int i, const int64_t* extents, Copy* copy) noexcept nogil:
    cdef const OperandPlan* operand = &plan.operands[i]
    describe_copy(plan, i, extents, &copy.layout)
    if operand.needs_copy:
        prepare_copy(copy, plan.kernels)
    elif i == OUT:
        prepare_cast(copy, operand.cast, operand.loop_itemsize, operand.itemsize)
    else:
        prepare_cast(copy, operand.cast, operand.itemsize, operand.loop_itemsize)


cdef int short_axes_in_buffer(const Plan* plan, int i, const Tile* tile) noexcept nogil:
    """A tile that is short where the input is broadcast still has all its elements."""
    cdef int short_axes = tile.short_axes, axis
    if short_axes:
        for axis in range(plan.space.rank):
            if plan.operands[i].buffer_strides[axis] == 0:
                short_axes &= ~(1 << axis)
    return short_axes


cdef inline void copy_tile(const Plan* plan, int i, const Tile* tile, const char* source,
                           char* target, Scratch* scratch) noexcept nogil:
    cdef int short_axes = short_axes_in_buffer(plan, i, tile)
    cdef PreparedCopy* prepared = &scratch.for_full_tiles[i]
    if short_axes:
        prepared = &scratch.for_short_tiles[i]
    if prepared.short_axes != short_axes:
        prepared.short_axes = short_axes
        plan_copy(plan, i, tile.extents, &prepared.copy)
    run_copy(&prepared.copy, source, target)


cdef void swap_bytes(const Plan* plan, const OperandPlan* operand, char* data,
                     int64_t count) noexcept nogil:
    cdef int64_t parts = 2 if is_complex(operand.dtype) else 1
    plan.kernels.swap_bytes[operand.itemsize // parts](data, count * parts)


cdef void stage_input(const Plan* plan, int i, const Tile* tile, const char* source,
                      Scratch* scratch) noexcept nogil:
    """Into its buffer, unless that holds these elements already."""
    cdef const OperandPlan* operand = &plan.operands[i]
    cdef StagedTile wanted = StagedTile(source, short_axes_in_buffer(plan, i, tile))
    if scratch.staged[i].source == source and scratch.staged[i].short_axes == wanted.short_axes:
        return
    scratch.staged[i] = wanted

    cdef bint casts_after_copy = operand.needs_copy and operand.cast != NULL
    cdef char* copied = &scratch.uncast[0] if casts_after_copy else &scratch.buffers[i][0]
    copy_tile(plan, i, tile, source, copied, scratch)
    if not (operand.byte_swapped or casts_after_copy):
        return
    cdef int64_t count = buffer_span(operand, tile.extents, plan.space.rank)
    if operand.byte_swapped:
        swap_bytes(plan, operand, copied, count)
    if casts_after_copy:
        operand.cast(copied, scratch.buffers[i], count)


cdef void deliver_results(const Plan* plan, const Tile* tile, char* target,
                          Scratch* scratch) noexcept nogil:
    """From the buffer where the loop left them, to `out`."""
    cdef const OperandPlan* operand = &plan.operands[OUT]
    cdef char* results = scratch.buffers[OUT]
    cdef int64_t count = buffer_span(operand, tile.extents, plan.space.rank)
    if operand.needs_copy and operand.cast:
        operand.cast(results, scratch.uncast, count)
        results = scratch.uncast
    if operand.byte_swapped:
        swap_bytes(plan, operand, results, count)
    copy_tile(plan, OUT, tile, results, target, scratch)
