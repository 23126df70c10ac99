"""The shape rules: how the inputs' shapes give the result's, and the layout of a new result."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from codes cimport (
    BROADCAST_SHAPE, COMPACT_SHAPE, EXPAND_SHAPE, MASK_SHAPE, NO_AXES, NO_BROADCAST, NO_FAULT,
    OUT_SHAPE, RANK_TOO_HIGH, REDUCE_SHAPE, REPEATED_AXIS, REPEATS_AXES, TOO_MANY_ELEMENTS,
    UNKNOWN_AXIS, VALUE_WITH_AXES, AxisSet, Fault,
)
from core.call.attributes cimport axis_bit
from core.call.check cimport (
    GIVEN_OUT, NO_MASK, NO_SCALAR, Call, blame, describe_tensor, reduces_axis, result_shape,
)
from core.call.result cimport lay_out_like
from core.call.rules cimport OPERATOR_ROWS, OperatorRow
from core.call.view cimport (
    MAX_RANK, SIZE_LIMIT, View, extent_within, flat_length, leads, make_row_major,
)
from machine cimport multiply_overflows
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT


cdef inline bint count_elements(const int64_t* shape, int rank, int64_t* count) noexcept nogil:
    """Returns False if its sizes other than 0 multiply to more than SIZE_LIMIT."""
    cdef int64_t product = 1
    cdef bint is_empty = False
    cdef int axis
    for axis in range(rank):
        if shape[axis] == 0:
            is_empty = True
        elif multiply_overflows(product, shape[axis], &product):
            return False
    count[0] = 0 if is_empty else product
    return product <= SIZE_LIMIT


# ---- The inputs ----

cdef inline Fault check_ranks(Call* call) noexcept nogil:
    cdef int i
    for i in range(FIRST_INPUT, call.operand_count):
        if call.operands[i].view.rank > MAX_RANK:
            return blame(call, i, RANK_TOO_HIGH)
    if call.scalar_input != NO_SCALAR and call.operands[call.scalar_input].view.rank:
        return blame(call, call.scalar_input, VALUE_WITH_AXES)
    return NO_FAULT


cdef Fault blame_broadcast(Call* call, int operand, int axis) noexcept nogil:
    call.rival, call.bad_axis = FIRST_INPUT, axis
    while extent_within(&call.operands[call.rival].view, call.rank, axis) == 1:
        call.rival += 1
    return blame(call, operand, NO_BROADCAST)


cdef inline Fault broadcast_inputs(Call* call, int count) noexcept nogil:
    """Of the first `count` operands."""
    cdef const View* view
    cdef int64_t* sizes
    cdef int rank = 0, axis, i
    for i in range(FIRST_INPUT, count):
        rank = max(rank, call.operands[i].view.rank)
    call.rank = rank
    for axis in range(MAX_RANK):
        call.shape[axis] = 1
    for i in range(FIRST_INPUT, count):
        view = &call.operands[i].view
        sizes = &call.shape[rank - view.rank]
        for axis in range(view.rank):
            if sizes[axis] == 1:
                sizes[axis] = view.shape[axis]
            elif view.shape[axis] != sizes[axis] and view.shape[axis] != 1:
                return blame_broadcast(call, i, rank - view.rank + axis)
    return NO_FAULT


cdef Fault match_leading_axes(Call* call) noexcept nogil:
    cdef const View* data = &call.operands[FIRST_INPUT].view
    call.rival = FIRST_INPUT
    if not leads(&call.operands[call.mask_input].view, data):
        return blame(call, call.mask_input, MASK_SHAPE)
    call.rank = data.rank
    memcpy(call.shape, data.shape, sizeof(call.shape))
    return NO_FAULT


cdef Fault choose_axes(Call* call) noexcept nogil:
    """A 0-d input counts as having one axis."""
    cdef const AxisSet* axes = &call.attributes.axis
    cdef int known = max(call.rank, 1), axis, place
    call.bad_axis = axes.unknown
    if axes.unknown:
        return blame(call, FIRST_INPUT, UNKNOWN_AXIS)
    for axis in range(-MAX_RANK, MAX_RANK):
        if not axes.named & axis_bit(axis):
            continue
        call.bad_axis = axis
        if not -known <= axis < known:
            return blame(call, FIRST_INPUT, UNKNOWN_AXIS)
        place = (axis + known) % known
        if reduces_axis(call, place) or axes.repeated & axis_bit(axis):
            if not call.options & REPEATS_AXES:
                call.bad_axis = place
                return blame(call, FIRST_INPUT, REPEATED_AXIS)
        call.reduced_axes |= 1 << place
    if axes.is_every_axis:
        call.reduced_axes = ~0u
    call.reduced_axes &= (1 << call.rank) - 1
    return NO_FAULT


cdef Fault bound_hits(Call* call, const OperatorRow* row) noexcept nogil:
    """Until a filter has counted them, its result is as large as it can be."""
    call.mask_rank = call.operands[call.mask_input].view.rank if row.mask_leads else call.rank
    count_elements(call.shape, call.mask_rank, &call.hits)
    if row.splits_result and call.rank == 0 and call.out_mode != GIVEN_OUT:
        return blame(call, FIRST_INPUT, NO_AXES)
    if call.mask_rank == 0 and call.rank == MAX_RANK:  # a[mask] would have one axis more
        return blame(call, call.mask_input, MASK_SHAPE)
    return NO_FAULT


# ---- The result ----

cdef inline Fault require_out_shape(Call* call, const int64_t* shape, int rank) noexcept nogil:
    cdef const View* out = &call.operands[OUT].view
    cdef int axis
    if out.rank != rank:
        return blame(call, OUT, OUT_SHAPE)
    for axis in range(rank):
        if out.shape[axis] != shape[axis]:
            return blame(call, OUT, OUT_SHAPE)
    return NO_FAULT


cdef inline Fault check_out_shape(Call* call, const OperatorRow* row) noexcept nogil:
    cdef const View* out = &call.operands[OUT].view
    cdef int64_t shape[MAX_RANK]
    cdef int64_t size
    if out.rank > MAX_RANK:
        return blame(call, OUT, RANK_TOO_HIGH)
    if call.shape_rule in (BROADCAST_SHAPE, EXPAND_SHAPE):
        return require_out_shape(call, call.shape, call.rank)
    if not count_elements(out.shape, out.rank, &size):
        return blame(call, OUT, OUT_SHAPE)
    if call.shape_rule == COMPACT_SHAPE:  # the hits go side by side, from the start of `out`
        call.result_count = size
        if size and not flat_length(out):
            return blame(call, OUT, OUT_SHAPE)
        if call.mask_input == NO_MASK:  # CANN takes any room for coordinates
            return NO_FAULT
    if row.takes_any_out_shape and size == call.result_count and (size == 1 or call.count == 0):
        return NO_FAULT
    return require_out_shape(call, shape, result_shape(call, shape))


cdef void lay_out_reduced(Call* call) noexcept nogil:
    """In the order that the kept axes have in the input."""
    cdef const View* source = &call.operands[FIRST_INPUT].view
    cdef View kept
    cdef const View* model = &kept
    cdef int axis
    kept.rank = 0
    for axis in range(call.rank):
        if not reduces_axis(call, axis) or call.attributes.keepdims:
            kept.shape[kept.rank], kept.strides[kept.rank] = call.shape[axis], source.strides[axis]
            kept.rank += 1
    lay_out_like(&call.operands[OUT].view, &model, 1)


cdef void describe_result(Call* call) noexcept nogil:
    """Gives a new result its shape, and dense strides."""
    cdef View* out = &call.operands[OUT].view
    cdef const View* inputs[MAX_OPERANDS]
    cdef int i
    describe_tensor(&call.operands[OUT], False)
    out.data, out.rank = NULL, result_shape(call, out.shape)
    if call.shape_rule == REDUCE_SHAPE:
        lay_out_reduced(call)
    elif call.shape_rule == BROADCAST_SHAPE and out.rank > 1:
        for i in range(FIRST_INPUT, call.operand_count):
            inputs[i - FIRST_INPUT] = &call.operands[i].view
        lay_out_like(out, inputs, call.operand_count - FIRST_INPUT)
    else:
        make_row_major(out)


cdef Fault check_shapes(Call* call) noexcept nogil:
    cdef const OperatorRow* row = &OPERATOR_ROWS[call.op]
    cdef int64_t shape[MAX_RANK]
    cdef Fault fault = check_ranks(call)
    call.reduced_axes = 0
    if row.mask_leads:
        fault = fault or match_leading_axes(call)
    else:  # a source comes last, and is read in order
        fault = fault or broadcast_inputs(call, row.source or call.operand_count)
    if call.shape_rule == REDUCE_SHAPE:
        fault = fault or choose_axes(call)
    if fault != NO_FAULT:
        return fault

    if not count_elements(call.shape, call.rank, &call.count):
        return blame(call, FIRST_INPUT, TOO_MANY_ELEMENTS)
    call.result_count = call.count
    if call.shape_rule == REDUCE_SHAPE:
        count_elements(shape, result_shape(call, shape), &call.result_count)
    elif call.shape_rule != BROADCAST_SHAPE:
        fault = bound_hits(call, row)
    if fault == NO_FAULT and call.out_mode != GIVEN_OUT:
        describe_result(call)
        return NO_FAULT
    return fault or check_out_shape(call, row)
