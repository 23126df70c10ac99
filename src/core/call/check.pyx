"""The first phase: every check on a call, in CANN's order.

It reads no element of a tensor, other than a 0-d one that stands for a scalar in a call that runs
at once.
"""

from libc.stdint cimport int64_t, uint64_t

from codes cimport (
    BAD_TOLERANCE, BROADCAST_SHAPE, COMPACT_SHAPE, EXPAND_SHAPE, IN_PLACE, MIXED_FORMATS, NO_DTYPE,
    NO_FAULT, ONE_FORMAT, READ_ONLY_OUT, REDUCE_SHAPE, SELF_OVERLAP, TOLERANCE_ATTRIBUTE,
    UNSOUND_MEMORY, Fault, Operation, ShapeRule, itemsize_of,
)
from core.call.dtypes cimport check_dtypes, check_scalars
from core.call.overlap cimport clobbers, may_share_bytes, overlaps_itself
from core.call.rules cimport HOST, OPERATOR_ROWS, OperatorRow
from core.call.shapes cimport check_shapes
from core.call.view cimport MAX_RANK, SIZE_LIMIT, View, flat_length, make_row_major
from machine cimport multiply_overflows
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT


cdef inline void read_operator(Call* call, const OperatorRow* row) noexcept nogil:
    cdef int i
    call.operation, call.operand_count = <Operation>row.operation, row.operand_count
    call.shape_rule, call.splits_result = <ShapeRule>row.shape_rule, row.splits_result
    call.mask_input, call.scalar_input = row.mask, NO_SCALAR
    call.promoted = call.compute = NO_DTYPE
    call.constant, call.scalar_excess = NO_CONSTANT, 0
    call.writes_chosen = row.mask and call.options & IN_PLACE
    for i in range(MAX_OPERANDS):
        call.kernel_order[i] = row.kernel_order[i]


cdef inline Fault check_tolerances(Call* call, const OperatorRow* row) noexcept nogil:
    cdef double* tolerance
    cdef int i
    for i in range(row.attribute_count):
        if row.attributes[i].type == TOLERANCE_ATTRIBUTE:
            tolerance = <double*>(<char*>&call.attributes + row.attributes[i].offset)
            if not tolerance[0] >= 0:
                call.bad_attribute = i
                return blame(call, FIRST_INPUT, BAD_TOLERANCE)
            if call.platform != HOST:  # CANN keeps it as an f32, even for f64 data
                tolerance[0] = <float>tolerance[0]
    return NO_FAULT


cdef inline Fault check_formats(Call* call) noexcept nogil:
    cdef int i
    if call.options & ONE_FORMAT:
        for i in range(call.operand_count):
            if call.operands[i].format != call.operands[FIRST_INPUT].format:
                return blame(call, i, MIXED_FORMATS)
    return NO_FAULT


# ---- Memory ----

cdef inline bint is_flat(const Call* call) noexcept nogil:
    cdef int64_t length
    cdef int i
    for i in range(FIRST_INPUT, call.operand_count):
        length = flat_length(&call.operands[i].view)
        if length != call.count and length != 1:
            return False
    return flat_length(&call.operands[OUT].view) == call.result_count


cdef inline bint may_overwrite(const Call* call, int operand) noexcept nogil:
    """Whether writing `out` may change an element of this input that is yet to be read."""
    cdef const View* out = &call.operands[OUT].view
    if call.operands[operand].is_scalar or is_cast_once(call, operand):
        return False
    if call.shape_rule == REDUCE_SHAPE:
        return may_share_bytes(out, &call.operands[operand].view)
    return clobbers(out, &call.operands[operand].view)


cdef inline Fault check_memory(Call* call) noexcept nogil:
    cdef const OperandInfo* out = &call.operands[OUT]
    cdef int i
    for i in range(FIRST_INPUT, call.operand_count):
        if call.operands[i].is_unsound:
            return blame(call, i, UNSOUND_MEMORY)
    if out.is_unsound:
        return blame(call, OUT, UNSOUND_MEMORY)
    if out.is_read_only:
        return blame(call, OUT, READ_ONLY_OUT)
    call.is_flat = call.count > 0 and is_flat(call)
    call.workspace_size = 0
    if call.result_count == 0 or call.out_mode != GIVEN_OUT or call.shape_rule == COMPACT_SHAPE:
        return NO_FAULT
    if not call.is_flat and overlaps_itself(&out.view):
        return blame(call, OUT, SELF_OVERLAP)
    if call.shape_rule == EXPAND_SHAPE:  # a filter copies what it would overwrite itself
        return NO_FAULT
    for i in range(FIRST_INPUT, call.operand_count):
        if call.count and may_overwrite(call, i):
            call.workspace_size = call.result_count * itemsize_of(call.result)
    return NO_FAULT


# ---- The commonest layout ----

cdef inline bint is_dense_like(const OperandInfo* operand, const View* model) noexcept nogil:
    cdef const View* view = &operand.view
    cdef int64_t stride = itemsize_of(view.dtype)
    cdef int axis
    if view.rank != model.rank or view.byte_swapped or operand.is_unsound:
        return False
    for axis in reversed(range(view.rank)):
        if view.shape[axis] != model.shape[axis] or view.strides[axis] != stride:
            return False
        if multiply_overflows(stride, view.shape[axis], &stride):
            return False
    return 0 < stride <= SIZE_LIMIT


cdef inline bint are_apart(const View* x, const View* y, int64_t count) noexcept nogil:
    """For two runs of `count` adjacent elements."""
    return (<size_t>x.data + count * itemsize_of(x.dtype) <= <size_t>y.data
            or <size_t>y.data + count * itemsize_of(y.dtype) <= <size_t>x.data)


cdef inline bint accept_dense(Call* call) noexcept nogil:
    """Accepts separate row-major tensors of one shape, in which `check_layouts` can find no fault.

    That spares a call of 50 elements a sixth of its time.
    """
    cdef const View* first = &call.operands[FIRST_INPUT].view
    cdef OperandInfo* out = &call.operands[OUT]
    cdef const OperandInfo* operand
    cdef bint is_given = call.out_mode == GIVEN_OUT
    cdef int64_t count = 1
    cdef int axis, i
    if call.shape_rule != BROADCAST_SHAPE or first.rank > MAX_RANK or has_value_tensor(call):
        return False
    for axis in range(first.rank):
        call.shape[axis] = first.shape[axis]
        count = <uint64_t>count * first.shape[axis]
    for i in range(FIRST_INPUT, call.operand_count):
        operand = &call.operands[i]
        if operand.is_scalar:
            continue
        if not is_dense_like(operand, first):
            return False
        if is_given and not are_apart(&out.view, &operand.view, count):
            return False
    call.rank, call.count, call.result_count, call.reduced_axes = first.rank, count, count, 0
    call.is_flat, call.workspace_size = True, 0
    if is_given:
        return is_dense_like(out, first) and not out.is_read_only
    describe_tensor(out, False)
    out.view.data, out.view.rank = NULL, first.rank
    for axis in range(first.rank):
        out.view.shape[axis] = first.shape[axis]
    make_row_major(&out.view)
    return True


# ---- All of it ----

cdef void make_fill(Call* call, int value) noexcept nogil:
    """Assigning one value through a mask of the leading axes is a fill, which counts no hits."""
    cdef View* mask = &call.operands[call.mask_input].view
    call.shape_rule, call.scalar_input = BROADCAST_SHAPE, value
    while mask.rank < call.rank:
        mask.shape[mask.rank], mask.strides[mask.rank] = 1, 0
        mask.rank += 1


cdef Fault check_layouts(Call* call, const OperatorRow* row) noexcept nogil:
    cdef Fault fault = check_shapes(call)
    if fault == NO_FAULT and row.source and row.mask_leads:
        if call.operands[row.source].view.rank == 0:
            make_fill(call, row.source)
    return fault or check_memory(call)


cdef Fault check_call(Call* call) noexcept nogil:
    """Completes the call, or returns its first fault and sets `culprit`."""
    cdef const OperatorRow* row = &OPERATOR_ROWS[call.op]
    read_operator(call, row)
    cdef Fault fault = check_dtypes(call) or check_formats(call) or check_tolerances(call, row)
    if fault == NO_FAULT and not accept_dense(call):
        fault = check_layouts(call, row)
    return fault or check_scalars(call)
