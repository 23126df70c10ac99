"""Which checked calls give just what torch's own kernel would, and with what strides.

Host differs from torch on purpose, mostly where torch converts a value and loses some of it. So
the rule is that nothing is lost and nothing is unusual. Any doubt leaves the call to torch.
"""

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport NAN, fabs, isinf, isnan
from libc.stdint cimport INT64_MAX, int64_t, uint32_t, uint64_t
from libc.string cimport memcmp

from codes cimport (
    BF16, BOOL, BROADCAST_SHAPE, COMPACT_SHAPE, F16, F32, F64, FIT_WIDTH, IS_CLOSE, IS_FINITE,
    IS_INF, REDUCE_SHAPE, U8, DType, is_float, is_integer, itemsize_of,
)
from core.call.check cimport GIVEN_OUT, NO_MASK, Call, OperandInfo
from core.call.overlap cimport may_share_bytes
from core.call.rules cimport OPERATOR_ROWS, WIDE_UNSIGNED_DTYPES, OperatorRow, has_dtype
from core.call.scalar cimport side_of_range, to_double
from core.call.view cimport MAX_RANK, View, element_count, flat_length, make_row_major
from operands cimport FIRST_INPUT, OUT


cdef extern from "machine.h" nogil:
    const uint64_t MODE_BITS, IEEE_MODE
    uint64_t get_float_state()


cdef inline bint is_fill(const OperatorRow* row) noexcept:
    """Unlike `where`, it has its mask after its data."""
    return row.shape_rule == BROADCAST_SHAPE and row.mask > FIRST_INPUT


# ---- Values ----

cdef bint is_usual_dtype(DType dtype, const OperatorRow* row) noexcept:
    """For an input that is no mask. torch has its own way with the others."""
    if has_dtype(WIDE_UNSIGNED_DTYPES, dtype):  # most of its kernels refuse them
        return False
    if row.operation == IS_CLOSE:
        return dtype in (F32, F64)  # it rounds a narrower one after each step
    if row.shape_rule == REDUCE_SHAPE and row.result == BOOL:
        return dtype != U8  # it gives uint8 for uint8
    if row.carries_values and not is_fill(row):
        return dtype != BOOL  # some of its kernels turn a byte above 1 into 1
    return True


cdef double largest(DType dtype) noexcept:
    if dtype == F16:
        return 65504
    if dtype == BF16:
        return 255 * 2.0 ** 120
    return FLT_MAX if dtype == F32 else DBL_MAX


cdef bint may_round_to_a_tie(double number) noexcept:
    """Whether rounding it to f32 first may change its f16 or bf16. torch does that before 2.16."""
    cdef float single = number
    return single != number and (<uint32_t*>&single)[0] & 0xFFF == 0


cdef bint converts_alike(const View* value, DType dtype) noexcept:
    """Whether torch converts one value to this dtype as we do, and with no error."""
    if not is_float(dtype):
        return not is_float(value.dtype) and side_of_range(value, dtype) == 0
    cdef double number = to_double(value), usual_nan = NAN
    if isnan(number):  # torch keeps another's sign and payload in some conversions only
        return memcmp(&number, &usual_nan, sizeof(double)) == 0
    if not is_float(value.dtype) and fabs(number) > 1 << 24:  # torch may round it twice
        return False
    if dtype in (F16, BF16) and may_round_to_a_tie(number):
        return False
    return isinf(number) or fabs(number) <= largest(dtype)


cdef inline int precedence(const OperandInfo* operand) noexcept:
    """In promotion, a tensor with axes goes before a 0-d one, and that before a scalar."""
    return 0 if operand.is_scalar else 2 if operand.view.rank else 1


cdef bint promotes_alike(const Call* call, const OperatorRow* row) noexcept:
    cdef const OperandInfo* a = &call.operands[row.typed[0]]
    cdef const OperandInfo* b = &call.operands[row.typed[1]]
    if precedence(b) > precedence(a):
        a, b = b, a
    if a.is_scalar:
        return False
    # In a bitwise operator, any value that passed our checks wraps as it does in torch.
    if b.view.rank == 0 and b != a and call.scalar_rule != FIT_WIDTH:
        if not converts_alike(&b.view, a.view.dtype):
            return False
    if a.view.dtype == b.view.dtype:
        return True
    if row.source or call.operation == IS_CLOSE:  # torch refuses two dtypes there
        return False
    if call.compute == BOOL and is_float(b.view.dtype):  # torch may round a tiny one to false
        return False
    if row.carries_values and is_float(b.view.dtype) and not b.is_scalar:
        if precedence(a) == precedence(b) or isnan(to_double(&b.view)):
            return False  # torch's casts of tensors alter a NaN's bits
    if precedence(a) > precedence(b) and a.view.dtype != BOOL:
        return True
    # torch casts a whole tensor first. The copy has the same strides only if they are dense.
    return (call.out_mode != GIVEN_OUT and is_float(a.view.dtype) == is_float(b.view.dtype)
            and is_dense(&a.view) and is_dense(&b.view))


cdef bint has_usual_mask(const Call* call, const OperatorRow* row) noexcept:
    """torch warns of a mask of uint8, and takes a 0-d index for another kind."""
    cdef const OperandInfo* mask = &call.operands[call.mask_input]
    if mask.is_scalar or mask.view.dtype != BOOL:
        return False
    if not row.mask_leads:
        return True
    if row.source and call.shape_rule != BROADCAST_SHAPE:  # we would drop spare axes of size 1
        if call.operands[row.source].view.rank > 1 + call.rank - call.mask_rank:
            return False
        if element_count(&call.operands[row.source].view) == 1:  # torch makes it a scalar
            return False
    return mask.view.rank > 0


cdef bint has_empty_rows(const Call* call) noexcept:
    """torch has no one rule for their strides. A mask with no hit empties only the first axis."""
    cdef int axis
    for axis in range(1, call.rank):
        if call.shape[axis] == 0:
            return True
    return False


cdef bint is_torch_faster(const Call* call) noexcept:
    """It compares wide integers in place in one pass. We would make bools, and cast them back."""
    return (call.out_mode == GIVEN_OUT and call.result == BOOL and is_integer(call.compute)
            and itemsize_of(call.compute) > 1)


cdef bint agrees_with_torch(const Call* call) noexcept:
    cdef const OperatorRow* row = &OPERATOR_ROWS[call.op]
    cdef const View* view
    cdef int i
    if get_float_state() & MODE_BITS != IEEE_MODE:  # as after torch.set_flush_denormal(True)
        return False
    if call.workspace_size or (call.result_count == 0 and has_empty_rows(call)):
        return False
    for i in range(FIRST_INPUT, call.operand_count):
        view = &call.operands[i].view
        if call.out_mode == GIVEN_OUT and i > FIRST_INPUT and element_count(view):
            if may_share_bytes(&call.operands[OUT].view, view):
                return False
    return (call.mask_input == NO_MASK or has_usual_mask(call, row)) and promotes_alike(call, row)


# ---- Strides ----
# An order lists the axes from the innermost out.

cdef void reverse_axes(int* order, int rank) noexcept:
    cdef int i
    for i in range(rank):
        order[i] = rank - 1 - i


cdef bint is_dense_in(const View* view, const int* order) noexcept:
    cdef int64_t stride = itemsize_of(view.dtype)
    cdef int axis
    for axis in order[:view.rank]:
        if view.shape[axis] != 1 and view.strides[axis] != stride:
            return False
        stride *= view.shape[axis]
    return True


cdef void make_dense_in(View* view, const int* order) noexcept:
    cdef int64_t stride = itemsize_of(view.dtype)
    cdef int axis
    for axis in order[:view.rank]:
        view.strides[axis] = stride
        stride *= view.shape[axis]


cdef bint is_dense(const View* view) noexcept:
    """In any order."""
    cdef int order[MAX_RANK]
    cdef int axis, place
    for axis in range(view.rank):
        place = axis
        while place and view.strides[order[place - 1]] > view.strides[axis]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = axis
    return is_dense_in(view, order)


cdef inline int64_t step_along(const View* view, int axis) noexcept:
    """A stride in elements."""
    return view.strides[axis] // itemsize_of(view.dtype)


cdef inline bint are_equal(const int64_t* x, const int64_t* y, int count) noexcept:
    return memcmp(x, y, count * sizeof(int64_t)) == 0


cdef inline bint has_shape_of_result(const Call* call, const View* view) noexcept:
    return view.rank == call.rank and are_equal(view.shape, call.shape, call.rank)


cdef bint are_all_dense_in(const Call* call, const int* order) noexcept:
    cdef int i
    for i in range(FIRST_INPUT, call.operand_count):
        if not is_dense_in(&call.operands[i].view, order):
            return False
    return True


cdef bint copy_shared_layout(const Call* call, View* out) noexcept:
    """TensorIterator's short cut, for inputs of one shape that are dense in the same way."""
    cdef const View* first = &call.operands[FIRST_INPUT].view
    cdef int[4] channels_last = [1, 3, 2, 0]
    cdef int row_major[MAX_RANK]
    cdef int i, axis
    for i in range(FIRST_INPUT, call.operand_count):
        if not has_shape_of_result(call, &call.operands[i].view):
            return False
    reverse_axes(row_major, out.rank)
    if call.count == 0 or are_all_dense_in(call, row_major):
        make_dense_in(out, row_major)
        return True
    if out.rank == 4 and are_all_dense_in(call, channels_last):
        make_dense_in(out, channels_last)
        return True
    for axis in range(out.rank):
        out.strides[axis] = step_along(first, axis) * itemsize_of(out.dtype)
        for i in range(FIRST_INPUT, call.operand_count):
            if step_along(&call.operands[i].view, axis) != step_along(first, axis):
                return False
    return is_dense(first)


cdef inline int64_t stride_along(const Call* call, const View* view, int axis) noexcept:
    """0 if the view is broadcast along it. Unlike ours, torch's rule minds an axis of size 1."""
    cdef int own = axis - (call.rank - view.rank)
    return view.strides[own] if own >= 0 and view.shape[own] == call.shape[axis] else 0


cdef int compare_axes(const Call* call, int inner, int outer) noexcept:
    """1 if they are to change places, and -1 if not, as the first input that can tell has it."""
    cdef int64_t x, y
    cdef int i
    for i in range(FIRST_INPUT, call.operand_count):
        x = stride_along(call, &call.operands[i].view, inner)
        y = stride_along(call, &call.operands[i].view, outer)
        if x and y and x != y:
            return 1 if x > y else -1
        if x and y and call.shape[inner] > call.shape[outer]:
            return 1
    return 0


cdef void sort_axes(const Call* call, int* order) noexcept:
    """An insertion sort that looks past the axes of which no input can tell."""
    cdef int start, moving, place, comparison
    reverse_axes(order, call.rank)
    for start in range(1, call.rank):
        moving = start
        for place in reversed(range(start)):
            comparison = compare_axes(call, order[place], order[moving])
            if comparison < 0:
                break
            if comparison > 0:
                order[place], order[moving] = order[moving], order[place]
                moving = place


cdef bint has_row_major_entries(const Call* call) noexcept:
    """Whether torch's a[mask] is row-major. It keeps the order of the axes after the mask's."""
    cdef const View* data = &call.operands[FIRST_INPUT].view
    cdef int64_t outer = INT64_MAX, stride
    cdef int axis
    for axis in range(call.mask_rank, call.rank):
        stride = data.strides[axis]
        if not (0 < stride < outer or (stride == outer and data.shape[axis] == 1)):
            return False
        if call.hits == 0 and data.shape[axis] == 1:  # the empty axis would go inside it
            return False
        outer = stride
    return True


cdef bint has_lasting_layout(const Call* call) noexcept:
    """For what torch makes of several operators.

    Each may move an axis of size 1 elsewhere, unless the strides are just row-major.
    """
    cdef const View* first = &call.operands[FIRST_INPUT].view
    cdef View row_major = first[0]
    cdef int axis
    if call.count == 0:  # an empty one may keep its input's strides, whatever they are
        return False
    make_row_major(&row_major)
    for axis in range(call.rank):
        if call.shape[axis] == 1:
            return (are_equal(first.strides, row_major.strides, first.rank)
                    and has_shape_of_result(call, first))
    return True


cdef bint lay_out_as_torch(Call* call) noexcept:
    """Gives a new result torch's strides. Returns False if we cannot be sure of them."""
    cdef const OperatorRow* row = &OPERATOR_ROWS[call.op]
    cdef View* out = &call.operands[OUT].view
    cdef int order[MAX_RANK]
    if call.shape_rule == COMPACT_SHAPE:
        return has_row_major_entries(call)
    if row.operation in (IS_INF, IS_FINITE, IS_CLOSE) and not has_lasting_layout(call):
        return False
    if row.shape_rule != BROADCAST_SHAPE or is_fill(row) or out.rank < 2:
        make_row_major(out)
    elif not copy_shared_layout(call, out):
        sort_axes(call, order)
        make_dense_in(out, order)
    call.is_flat = call.is_flat and flat_length(out)
    return True
