"""The first phase: every check on a call, in CANN's order. It reads no element of a tensor."""

from libc.stdint cimport int64_t

from codes cimport (
    ANY_VALUE, BOOL, BOOL_OUT, BY_VALUE, FIT_WIDTH, NO_BROADCAST, NO_COMPUTE_DTYPE, NO_FAULT,
    OUT_DTYPE, OUT_SHAPE, RANK_TOO_HIGH, READ_ONLY_OUT, SCALAR, SCALAR_TOO_WIDE, SELF_OVERLAP,
    TENSOR, TOO_MANY_ELEMENTS, UNSOUND_MEMORY, ZERO_D, DType, Fault, Kind, Operation, ScalarRule,
    ValueClass, is_bool_or_integer, itemsize_of,
)
from core.call.overlap cimport clobbers, overlaps_itself
from core.call.result cimport lay_out_like
from core.call.rules cimport OPERATOR_ROWS, OUT_DTYPES, ResolvedDtypes, Rule, find_rule
from core.call.scalar cimport classify_value, fits_width, side_of_range
from core.call.view cimport INPUTS, MAX_RANK, OPERANDS, OUT, A, B, View
from machine cimport multiply_overflows


cdef enum:
    MAX_COUNT_BITS = 56  # leaves room to multiply a count by an item size or a cost


cdef inline Fault blame(Call* call, int operand, Fault fault) noexcept nogil:
    call.culprit = operand
    return fault


cdef inline Kind kind_of(const OperandInfo* operand) noexcept nogil:
    if operand.is_scalar:
        return SCALAR
    return TENSOR if operand.view.rank else ZERO_D


cdef Fault check_dtypes(Call* call) noexcept nogil:
    cdef const OperandInfo* a = &call.operands[A]
    cdef const OperandInfo* b = &call.operands[B]
    call.scalar_side = NO_SCALAR
    if a.is_scalar != b.is_scalar:
        call.scalar_side = A if a.is_scalar else B

    cdef const Rule* rule = find_rule(
        call.platform, call.op, kind_of(a), a.view.dtype, kind_of(b), b.view.dtype)
    cdef ValueClass value = ANY_VALUE
    if rule.depends_on_value:
        value = classify_value(&call.operands[call.scalar_side].view,
                               call.operands[1 - call.scalar_side].view.dtype)
    cdef const ResolvedDtypes* resolved = &rule.by_value[<int>value]
    cdef Fault fault = <Fault>resolved.fault
    call.compute, call.result = <DType>resolved.compute, <DType>resolved.result
    call.scalar_rule = <ScalarRule>resolved.scalar_rule

    cdef View* out = &call.operands[OUT].view
    if fault != NO_FAULT and fault != NO_COMPUTE_DTYPE:
        return blame(call, resolved.culprit, fault)
    if call.out_mode == NEW_RESULT:
        out.dtype, out.byte_swapped = call.result, False
    elif not OUT_DTYPES[call.platform] >> <int>out.dtype & 1:
        return blame(call, OUT, OUT_DTYPE)
    if fault != NO_FAULT:
        return blame(call, B, fault)
    if out.dtype == BOOL and call.result != BOOL:
        return blame(call, OUT, BOOL_OUT)
    return NO_FAULT


cdef inline int64_t extent_within(const View* view, int rank, int axis) noexcept nogil:
    """The view's extent along `axis` once it is given `rank` axes."""
    axis -= rank - view.rank
    return view.shape[axis] if axis >= 0 else 1


cdef Fault broadcast_inputs(Call* call) noexcept nogil:
    cdef const View* a = &call.operands[A].view
    cdef const View* b = &call.operands[B].view
    cdef int64_t x, y, count = 1
    cdef bint overflows = False, is_empty = False
    cdef int axis
    call.rank = max(a.rank, b.rank)
    if call.rank > MAX_RANK:
        return blame(call, A if a.rank > MAX_RANK else B, RANK_TOO_HIGH)
    for axis in range(call.rank):
        x, y = extent_within(a, call.rank, axis), extent_within(b, call.rank, axis)
        if x != y and x != 1 and y != 1:
            return blame(call, B, NO_BROADCAST)
        call.shape[axis] = y if x == 1 else x
        if call.shape[axis] == 0:
            is_empty = True
        elif multiply_overflows(count, call.shape[axis], &count):
            overflows = True
    if overflows or count > <int64_t>1 << MAX_COUNT_BITS:
        return blame(call, B, TOO_MANY_ELEMENTS)
    call.count = 0 if is_empty else count
    return NO_FAULT


cdef Fault check_out_shape(Call* call) noexcept nogil:
    cdef const View* out = &call.operands[OUT].view
    cdef int axis
    if out.rank > MAX_RANK:
        return blame(call, OUT, RANK_TOO_HIGH)
    if out.rank != call.rank:
        return blame(call, OUT, OUT_SHAPE)
    for axis in range(call.rank):
        if out.shape[axis] != call.shape[axis]:
            return blame(call, OUT, OUT_SHAPE)
    return NO_FAULT


cdef void describe_result(Call* call) noexcept nogil:
    cdef OperandInfo* out = &call.operands[OUT]
    cdef int axis
    describe_tensor(out, False)
    out.view.data, out.view.rank = NULL, call.rank
    for axis in range(call.rank):
        out.view.shape[axis] = call.shape[axis]
    lay_out_like(&out.view, &call.operands[A].view, &call.operands[B].view)


cdef inline int64_t flat_length(const View* view) noexcept nogil:
    """How many elements it has, if they are one row-major run in native byte order; else 0."""
    cdef int64_t length = 1, itemsize = itemsize_of(view.dtype)
    cdef int axis
    if view.byte_swapped:
        return 0
    for axis in reversed(range(view.rank)):
        if view.shape[axis] != 1 and view.strides[axis] != length * itemsize:
            return 0
        length *= view.shape[axis]
    return length


cdef inline bint is_flat(const Call* call) noexcept nogil:
    cdef int64_t length
    cdef int i
    for i in range(INPUTS):
        length = flat_length(&call.operands[i].view)
        if length != call.count and length != 1:
            return False
    return flat_length(&call.operands[OUT].view) == call.count


cdef Fault check_memory(Call* call) noexcept nogil:
    cdef const OperandInfo* out = &call.operands[OUT]
    cdef int i
    for i in range(OPERANDS):
        if call.operands[i].is_unsound:
            return blame(call, i, UNSOUND_MEMORY)
    if out.is_read_only:
        return blame(call, OUT, READ_ONLY_OUT)
    call.is_flat = call.count > 0 and is_flat(call)
    call.workspace_size = 0
    if call.count == 0 or call.out_mode != GIVEN_OUT:
        return NO_FAULT
    if not call.is_flat and overlaps_itself(&out.view):
        return blame(call, OUT, SELF_OVERLAP)
    for i in range(INPUTS):
        if not call.operands[i].is_scalar and clobbers(&out.view, &call.operands[i].view):
            call.workspace_size = call.count * itemsize_of(call.result)
    return NO_FAULT


cdef Fault check_scalar_range(Call* call) noexcept nogil:
    cdef int side
    call.scalar_excess = 0
    for side in range(INPUTS):
        if call.operands[side].overflow:
            call.scalar_side, call.scalar_rule = side, BY_VALUE
            call.scalar_excess = call.operands[side].overflow
            return NO_FAULT
    if call.scalar_side == NO_SCALAR and call.scalar_rule == BY_VALUE:
        call.scalar_side = B  # of two scalars
    if call.scalar_side == NO_SCALAR or not is_bool_or_integer(call.compute):
        return NO_FAULT

    cdef const View* scalar = &call.operands[call.scalar_side].view
    if call.scalar_rule == BY_VALUE:
        call.scalar_excess = side_of_range(scalar, call.operands[1 - call.scalar_side].view.dtype)
        return NO_FAULT
    call.scalar_excess = side_of_range(scalar, call.compute)
    if call.scalar_excess and call.scalar_rule == FIT_WIDTH:
        if not fits_width(scalar, call.compute):
            return blame(call, call.scalar_side, SCALAR_TOO_WIDE)
    return NO_FAULT


cdef Fault check_call(Call* call) noexcept nogil:
    """Completes the call, or returns its first fault and sets `culprit`."""
    call.operation = <Operation>OPERATOR_ROWS[call.op].operation
    call.swaps_operands = OPERATOR_ROWS[call.op].swaps_operands
    cdef Fault fault = check_dtypes(call)
    if fault == NO_FAULT:
        fault = broadcast_inputs(call)
    if fault == NO_FAULT:
        if call.out_mode == GIVEN_OUT:
            fault = check_out_shape(call)
        else:
            describe_result(call)
    if fault == NO_FAULT:
        fault = check_memory(call)
    if fault == NO_FAULT:
        fault = check_scalar_range(call)
    return fault
