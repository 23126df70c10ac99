"""The first phase: every check on a call, in CANN's order.

It reads no element of a tensor, other than the fill value of a call that runs at once.
"""

from libc.stdint cimport int64_t, uint16_t

from codes cimport (
    ANY, ANY_VALUE, BY_VALUE, FIT_RANGE, FIT_WIDTH, MASK_ROLE, MIXED_FORMATS, NO_BROADCAST,
    NO_DTYPE, NO_FAULT, NOT_TINY, NOT_ZERO, ON_ANY_CHIP, ONE_FORMAT, OUT_DTYPE, OUT_SHAPE,
    RANK_TOO_HIGH, READ_ONLY_OUT, RUNS_AT_ONCE, SCALAR, SCALAR_TOO_WIDE, SELF_OVERLAP, TENSOR,
    TENSOR_DTYPE, TOO_MANY_ELEMENTS, UNFIT_OUT, UNSOUND_MEMORY, VALUE_OUT_OF_RANGE, VALUE_ROLE,
    VALUE_WITH_AXES, ZERO_D, DType, Fault, Kind, Operation, ScalarRule, ValueClass,
    is_bool_or_integer, is_float, is_reduction, itemsize_of,
)
from core.call.overlap cimport clobbers, may_share_bytes, overlaps_itself
from core.call.reduction cimport count_results, lay_out_reduced
from core.call.result cimport lay_out_like
from core.call.rules cimport (
    OPERATOR_ROWS, Listing, OperatorRow, ResolvedDtypes, Rule, find_listing, find_rule, has_dtype,
)
from core.call.scalar cimport classify_value, fits_width, side_of_range
from core.call.view cimport MAX_RANK, SIZE_LIMIT, View, extent_within
from machine cimport multiply_overflows
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT


cdef inline void read_operator(Call* call) noexcept nogil:
    cdef const OperatorRow* row = &OPERATOR_ROWS[call.op]
    cdef int i
    call.operation, call.operand_count = <Operation>row.operation, row.operand_count
    call.mask_input, call.scalar_input, call.compute = NO_MASK, NO_SCALAR, NO_DTYPE
    call.kernel_order[OUT] = OUT
    for i in range(FIRST_INPUT, call.operand_count):
        call.kernel_order[i] = row.kernel_order[i]
        if row.roles[i] == MASK_ROLE:
            call.mask_input = i
        elif row.roles[i] == VALUE_ROLE:
            call.scalar_input = i
    if not is_reduction(call.operation):
        call.reduced_axes, call.keeps_dims, call.axis_fault = 0, False, NO_FAULT


# ---- Dtypes ----

cdef inline Kind kind_of(const OperandInfo* operand) noexcept nogil:
    if operand.is_scalar:
        return SCALAR
    return TENSOR if operand.view.rank else ZERO_D


cdef inline const ResolvedDtypes* resolve_pair(Call* call, int platform, int first,
                                               DType first_dtype, int second) noexcept nogil:
    cdef const OperandInfo* a = &call.operands[first]
    cdef const OperandInfo* b = &call.operands[second]
    cdef const Rule* rule = find_rule(
        platform, call.op, kind_of(a), first_dtype, kind_of(b), b.view.dtype)
    cdef ValueClass value = ANY_VALUE
    if a.is_scalar != b.is_scalar and call.scalar_input == NO_SCALAR:
        call.scalar_input = first if a.is_scalar else second
    if rule.depends_on_value and a.is_scalar:
        value = classify_value(&a.view, b.view.dtype)
    elif rule.depends_on_value:
        value = classify_value(&b.view, first_dtype)
    call.rival = first
    call.culprit = second if rule.by_value[<int>value].culprit else first
    return &rule.by_value[<int>value]


cdef inline const ResolvedDtypes* resolve_inputs(Call* call, int platform) noexcept nogil:
    """Promotes the inputs other than a mask from left to right, or a lone one with itself."""
    cdef int first = FIRST_INPUT + (call.mask_input == FIRST_INPUT), i
    cdef DType dtype = call.operands[first].view.dtype
    cdef const ResolvedDtypes* resolved = NULL
    for i in range(first + 1, call.operand_count):
        if i != call.mask_input:
            resolved = resolve_pair(call, platform, first, dtype, i)
            if resolved.fault != NO_FAULT:
                break
            dtype = <DType>resolved.compute
            if kind_of(&call.operands[i]) < kind_of(&call.operands[first]):
                first = i  # what is promoted so far counts as the more tensor-like of the two
    return resolved if resolved != NULL else resolve_pair(call, platform, first, dtype, first)


cdef Fault check_dtypes(Call* call) noexcept nogil:
    cdef const Listing* listing = find_listing(call.platform, call.op)
    cdef int platform = listing.relative if call.options & ON_ANY_CHIP else call.platform
    cdef int mask = call.mask_input
    if mask != NO_MASK and not has_dtype(listing.tensors[mask], call.operands[mask].view.dtype):
        return blame(call, mask, TENSOR_DTYPE)

    cdef const ResolvedDtypes* resolved = resolve_inputs(call, platform)
    cdef Fault fault = <Fault>resolved.fault
    call.compute, call.result = <DType>resolved.compute, <DType>resolved.result
    call.scalar_rule = <ScalarRule>resolved.scalar_rule
    if NO_FAULT < fault < OUT_DTYPE:  # the faults are numbered in the order of the checks
        return fault

    cdef View* out = &call.operands[OUT].view
    cdef uint16_t listed = listing.tensors[OUT]
    if call.out_mode == NEW_RESULT:
        out.dtype, out.byte_swapped = call.result, False
        return fault
    if not has_dtype(listed, out.dtype):
        return blame(call, OUT, OUT_DTYPE)
    call.allowed_dtypes = listed & resolved.out_dtypes
    if fault == NO_FAULT and not has_dtype(call.allowed_dtypes, out.dtype):
        return blame(call, OUT, UNFIT_OUT)
    return fault


cdef Fault check_formats(Call* call) noexcept nogil:
    cdef int i
    if call.options & ONE_FORMAT:
        for i in range(call.operand_count):
            if call.operands[i].format != call.operands[FIRST_INPUT].format:
                return blame(call, i, MIXED_FORMATS)
    return NO_FAULT


# ---- Shapes ----

cdef Fault check_ranks(Call* call) noexcept nogil:
    cdef int i
    call.rank = 0
    for i in range(FIRST_INPUT, call.operand_count):
        if call.operands[i].view.rank > MAX_RANK:
            return blame(call, i, RANK_TOO_HIGH)
        call.rank = max(call.rank, call.operands[i].view.rank)
    if call.axis_fault != NO_FAULT:
        return blame(call, FIRST_INPUT, call.axis_fault)
    if call.scalar_input != NO_SCALAR and call.operands[call.scalar_input].view.rank:
        return blame(call, call.scalar_input, VALUE_WITH_AXES)
    return NO_FAULT


cdef Fault broadcast_inputs(Call* call) noexcept nogil:
    cdef int64_t extent, own, count = 1
    cdef bint overflows = False, is_empty = False
    cdef int axis, i
    for axis in range(call.rank):
        extent = 1
        for i in range(FIRST_INPUT, call.operand_count):
            own = extent_within(&call.operands[i].view, call.rank, axis)
            if extent == 1:
                extent, call.rival = own, i
            elif own != extent and own != 1:
                call.bad_axis = axis
                return blame(call, i, NO_BROADCAST)
        call.shape[axis] = extent
        if extent == 0:
            is_empty = True
        elif multiply_overflows(count, extent, &count):
            overflows = True
    if overflows or count > SIZE_LIMIT:
        return blame(call, FIRST_INPUT, TOO_MANY_ELEMENTS)
    call.count = 0 if is_empty else count
    call.result_count = count_results(call) if call.reduced_axes else call.count
    return NO_FAULT


cdef bint has_size(const View* view, int64_t size) noexcept nogil:
    cdef int64_t count = 1
    cdef int axis
    for axis in range(view.rank):
        if multiply_overflows(count, view.shape[axis], &count):
            return False
    return count == size


cdef Fault check_out_shape(Call* call) noexcept nogil:
    cdef const View* out = &call.operands[OUT].view
    cdef int64_t shape[MAX_RANK]
    cdef int axis
    if out.rank > MAX_RANK:
        return blame(call, OUT, RANK_TOO_HIGH)
    # CANN's Any takes any shape where all its results are sure to be the same.
    if call.operation == ANY and (call.result_count == 1 or call.count == 0):
        return NO_FAULT if has_size(out, call.result_count) else blame(call, OUT, OUT_SHAPE)
    if out.rank != result_shape(call, shape):
        return blame(call, OUT, OUT_SHAPE)
    for axis in range(out.rank):
        if out.shape[axis] != shape[axis]:
            return blame(call, OUT, OUT_SHAPE)
    return NO_FAULT


cdef Fault describe_result(Call* call) noexcept nogil:
    cdef OperandInfo* out = &call.operands[OUT]
    cdef const View* inputs[MAX_OPERANDS]
    cdef int i
    describe_tensor(out, False)
    out.view.data, out.view.rank = NULL, result_shape(call, out.view.shape)
    if call.reduced_axes:
        lay_out_reduced(call)
        return NO_FAULT
    for i in range(FIRST_INPUT, call.operand_count):
        inputs[i - FIRST_INPUT] = &call.operands[i].view
    lay_out_like(&out.view, inputs, call.operand_count - FIRST_INPUT)
    return NO_FAULT


# ---- Memory ----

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
    if is_reduction(call.operation):
        return may_share_bytes(out, &call.operands[operand].view)
    return clobbers(out, &call.operands[operand].view)


cdef Fault check_memory(Call* call) noexcept nogil:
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
    if call.result_count == 0 or call.out_mode != GIVEN_OUT:
        return NO_FAULT
    if not call.is_flat and overlaps_itself(&out.view):
        return blame(call, OUT, SELF_OVERLAP)
    for i in range(FIRST_INPUT, call.operand_count):
        if call.count and may_overwrite(call, i):
            call.workspace_size = call.result_count * itemsize_of(call.result)
    return NO_FAULT


# ---- A scalar's value ----

cdef Fault check_compared_scalar(Call* call) noexcept nogil:
    """For a comparison by value, which needs only to know on which side of the range it lies."""
    if call.scalar_input == NO_SCALAR:
        call.scalar_input = call.operand_count - 1  # of two scalars, the second
    call.scalar_excess = side_of_range(&call.operands[call.scalar_input].view,
                                       call.operands[other_input(call.scalar_input)].view.dtype)
    return NO_FAULT


cdef Fault check_scalar_range(Call* call) noexcept nogil:
    cdef int i
    call.scalar_excess = 0
    for i in range(FIRST_INPUT, call.operand_count):
        if call.operands[i].overflow:
            call.scalar_input, call.scalar_rule = i, BY_VALUE
            call.scalar_excess = call.operands[i].overflow
            return NO_FAULT
    if call.scalar_rule == BY_VALUE:
        return check_compared_scalar(call)
    if (call.scalar_input == NO_SCALAR or call.scalar_rule in (NOT_ZERO, NOT_TINY)
            or not is_bool_or_integer(call.compute)):
        return NO_FAULT

    cdef const OperandInfo* scalar = &call.operands[call.scalar_input]
    if not (scalar.is_scalar or call.options & RUNS_AT_ONCE):
        return NO_FAULT  # the second phase checks the tensor's value
    call.scalar_excess = side_of_range(&scalar.view, call.compute)
    if call.scalar_excess == 0:
        return NO_FAULT
    if call.scalar_rule == FIT_RANGE or is_float(scalar.view.dtype):
        return blame(call, call.scalar_input, VALUE_OUT_OF_RANGE)
    if call.scalar_rule == FIT_WIDTH and not fits_width(&scalar.view, call.compute):
        return blame(call, call.scalar_input, SCALAR_TOO_WIDE)
    return NO_FAULT


# ---- All of it ----

cdef inline bint are_apart(const View* x, const View* y, int64_t count) noexcept nogil:
    """For two runs of `count` adjacent elements."""
    return (<size_t>x.data + count * itemsize_of(x.dtype) <= <size_t>y.data
            or <size_t>y.data + count * itemsize_of(y.dtype) <= <size_t>x.data)


cdef inline bint settle_plain_call(Call* call) noexcept nogil:
    """Settles the commonest call in one pass, in place of the checks of its shapes and memory.

    Its tensors are sound, row-major and of one shape, and `out` overlaps none of the others.
    """
    cdef const View* first = &call.operands[FIRST_INPUT].view
    cdef OperandInfo* out = &call.operands[OUT]
    cdef const OperandInfo* operand
    cdef int64_t steps[MAX_RANK]  # in elements
    cdef int64_t count = 1
    cdef int rank = first.rank, axis, i
    if not 0 < rank <= MAX_RANK or is_reduction(call.operation) or has_value_tensor(call):
        return False
    for axis in reversed(range(rank)):
        call.shape[axis], steps[axis] = first.shape[axis], count
        if multiply_overflows(count, first.shape[axis], &count) or not 0 < count <= SIZE_LIMIT:
            return False
    if call.out_mode != GIVEN_OUT:
        describe_tensor(out, False)
        out.view.data, out.view.rank = NULL, rank
        for axis in range(rank):
            out.view.shape[axis] = call.shape[axis]
            out.view.strides[axis] = steps[axis] * itemsize_of(out.view.dtype)
    for i in range(call.operand_count):
        operand = &call.operands[i]
        if operand.is_scalar:
            continue
        if operand.view.rank != rank or operand.view.byte_swapped or operand.is_unsound:
            return False
        for axis in range(rank):
            if (operand.view.shape[axis] != call.shape[axis]
                    or operand.view.strides[axis] != steps[axis] * itemsize_of(operand.view.dtype)):
                return False
        if i != OUT and not are_apart(&out.view, &operand.view, count):
            return False
    call.rank, call.count, call.result_count = rank, count, count
    call.is_flat, call.workspace_size = True, 0
    return not out.is_read_only


cdef Fault check_shapes_and_memory(Call* call) noexcept nogil:
    return (
        check_ranks(call) or broadcast_inputs(call)
        or (check_out_shape(call) if call.out_mode == GIVEN_OUT else describe_result(call))
        or check_memory(call))


cdef Fault check_call(Call* call) noexcept nogil:
    """Completes the call, or returns its first fault and sets `culprit`."""
    read_operator(call)
    cdef Fault fault = check_dtypes(call) or check_formats(call)
    if fault == NO_FAULT and not settle_plain_call(call):
        fault = check_shapes_and_memory(call)
    return fault or check_scalar_range(call)
