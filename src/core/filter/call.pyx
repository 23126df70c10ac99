"""Runs a checked call whose shape rule is COMPACT or EXPAND."""

from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, malloc

from codes cimport (
    BOOL, BROADCAST_SHAPE, COMPACT_SHAPE, COPY, NO_FAULT, SHORT_SOURCE, SMALL_OUT, SOURCE_SHAPE,
    U8, Fault, itemsize_of,
)
from core.call.check cimport (
    GIVEN_OUT, NO_MASK, Call, blame, chosen_shape, is_cast_once, result_shape,
)
from core.call.overlap cimport may_share_bytes
from core.call.rules cimport OPERATOR_ROWS
from core.call.scalar cimport cast_input
from core.call.shapes cimport describe_result
from core.call.view cimport (
    View, element_count, extent_within, make_row_major, make_scalar, stride_within,
)
from core.filter.coordinates cimport write_coordinates
from core.filter.hits cimport count_hits
from core.filter.sequence cimport Sequence, copy_range, make_sequence
from core.filter.transfer cimport gather, scatter
from core.run.execution cimport Execution, execute, plan_call
from core.run.pool cimport Threading
from core.run.staging cimport Scratch, thread_scratch
from operands cimport FIRST_INPUT, OUT


cdef inline void broadcast(const View* view, const int64_t* shape, int rank,
                           View* wide) noexcept nogil:
    """Any axes that the view has beyond `rank` lead, and have size 1."""
    cdef int axis
    wide.data, wide.dtype, wide.byte_swapped = view.data, view.dtype, view.byte_swapped
    wide.rank = rank
    for axis in range(rank):
        wide.shape[axis], wide.strides[axis] = shape[axis], stride_within(view, rank, axis)


cdef inline bint is_used_up(const Call* call) noexcept nogil:
    """Whether each hit takes the next element of a source, which may have any surplus."""
    return call.shape_rule != COMPACT_SHAPE and not OPERATOR_ROWS[call.op].mask_leads


# ---- Counting ----

cdef Fault check_source(Call* call) noexcept nogil:
    cdef int operand = OPERATOR_ROWS[call.op].source
    cdef const View* source = &call.operands[operand].view
    cdef View chosen
    cdef int rank, axis
    if is_used_up(call):
        return blame(call, operand, SHORT_SOURCE) if element_count(source) < call.hits else NO_FAULT
    chosen.rank = chosen_shape(call, chosen.shape)
    rank = max(chosen.rank, source.rank)
    for axis in range(rank):
        if extent_within(source, rank, axis) not in (1, extent_within(&chosen, rank, axis)):
            return blame(call, operand, SOURCE_SHAPE)
    return NO_FAULT


cdef inline Fault check_room(Call* call) noexcept nogil:
    cdef View result
    result.rank = result_shape(call, result.shape)
    if element_count(&call.operands[OUT].view) < element_count(&result):
        return blame(call, OUT, SMALL_OUT)
    return NO_FAULT


cdef bint count_filter(Filter* filter, Call* call, Threading threading) noexcept nogil:
    cdef bint has_mask = call.mask_input != NO_MASK
    cdef View mask
    broadcast(&call.operands[call.mask_input if has_mask else FIRST_INPUT].view, call.shape,
              call.mask_rank, &mask)
    if not count_hits(&filter.hits, &mask, has_mask, threading):
        return False
    call.hits, filter.fault = filter.hits.count, NO_FAULT
    if call.shape_rule != COMPACT_SHAPE:
        filter.fault = check_source(call)
    elif call.out_mode == GIVEN_OUT:
        filter.fault = check_room(call)
    else:
        describe_result(call)
    return True


# ---- Running ----

cdef char* move_to_copy(View* view, int64_t most) noexcept nogil:
    """Points the view at a copy of at most so many of its first elements, for the caller to free.

    Returns NULL if there is no memory. A view that is cut short has one axis.
    """
    cdef int64_t count = min(element_count(view), most)
    cdef Scratch* scratch = thread_scratch()
    cdef char* copy = NULL if scratch == NULL else <char*>malloc(count * itemsize_of(view.dtype))
    cdef Sequence sequence
    if copy == NULL:
        return NULL
    make_sequence(&sequence, view, view.rank)
    copy_range(&sequence, 0, count, copy, True, scratch)
    if count < element_count(view):
        view.rank, view.shape[0] = 1, count
    view.data = copy
    make_row_major(view)
    return copy


cdef bint run_coordinates(Filter* filter, const Call* call) noexcept nogil:
    cdef int64_t* out = <int64_t*>call.operands[OUT].view.data
    cdef int axis
    if call.out_mode == GIVEN_OUT or not call.splits_result:
        for axis in range(call.rank):
            filter.columns[axis] = out + (axis * call.hits if call.splits_result else axis)
    return write_coordinates(&filter.hits, &call.operands[FIRST_INPUT].view, filter.columns,
                             1 if call.splits_result else call.rank)


cdef bint copy_first_input(const Call* call, Threading threading) noexcept nogil:
    """Into a new result, where the mask does not pick."""
    cdef Call copy = call[0]
    cdef Execution execution
    copy.operation, copy.shape_rule = COPY, BROADCAST_SHAPE
    copy.kernel_order[FIRST_INPUT], copy.operand_count = FIRST_INPUT, FIRST_INPUT + 1
    if copy.compute == BOOL:  # as bytes, since a copy of bools would make each 0 or 1
        copy.compute = copy.operands[FIRST_INPUT].view.dtype = copy.operands[OUT].view.dtype = U8
    plan_call(&execution, &copy, NULL)
    execution.threading = threading
    return execute(&execution)


cdef bint transfer(const Filter* filter, const Call* call, const View* source) noexcept nogil:
    cdef const View* out = &call.operands[OUT].view
    cdef View wide, chosen
    if call.shape_rule == COMPACT_SHAPE:
        broadcast(source, call.shape, call.rank, &wide)
        return gather(&filter.hits, &wide, out.data, out.dtype)
    if is_used_up(call):
        return scatter(&filter.hits, out, source)
    chosen.rank = chosen_shape(call, chosen.shape)
    broadcast(source, chosen.shape, chosen.rank, &wide)
    return scatter(&filter.hits, out, &wide)


cdef bint run_filter(Filter* filter, const Call* call) noexcept nogil:
    cdef Threading threading = filter.hits.threading
    cdef bint is_given = call.out_mode == GIVEN_OUT
    if not (call.shape_rule == COMPACT_SHAPE or is_given or copy_first_input(call, threading)):
        return False
    if call.hits == 0 or call.count == 0:
        return True
    if call.mask_input == NO_MASK:
        return run_coordinates(filter, call)

    cdef int operand = OPERATOR_ROWS[call.op].source or FIRST_INPUT
    cdef View source = call.operands[operand].view
    cdef uint64_t scalar
    cdef char* copy = NULL
    if is_cast_once(call, operand):
        cast_input(call, operand, call.compute, &scalar)
        make_scalar(&source, &scalar, call.compute)
    elif is_given and may_share_bytes(&call.operands[OUT].view, &source):
        copy = move_to_copy(&source, call.hits if is_used_up(call) else call.count)
        if copy == NULL:
            return False
    cdef bint has_run = transfer(filter, call, &source)
    free(copy)
    return has_run
