"""Words each fault, for every front end: the argument, what was found and what is allowed."""

from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod

from codes cimport (
    AS_NUMPY, AS_TORCH, BAD_TOLERANCE, COMPACT_SHAPE, DIFFERENT_DTYPES, DTYPE_COUNT, FLOAT_SCALAR,
    FLOAT_SOURCE, I64, MASK_SHAPE, MIXED_FORMATS, NO_AXES, NO_BROADCAST, NO_DTYPE, NO_SCALAR_FORM,
    OUT_DTYPE, OUT_SHAPE, RANK_TOO_HIGH, READ_ONLY_OUT, REDUCE_SHAPE, REPEATED_AXIS, SCALAR_DTYPE,
    SCALAR_TOO_WIDE, SELF_OVERLAP, SHORT_SOURCE, SMALL_OUT, SOURCE_SHAPE, TOO_MANY_ELEMENTS, U64,
    UNFIT_OUT, UNKNOWN_AXIS, UNLISTED_OPERATOR, UNSOUND_MEMORY, VALUE_OUT_OF_RANGE, VALUE_WITH_AXES,
    DType, Fault, is_float,
)
from core.call.check cimport Call, chosen_shape, is_filter, result_shape
from core.call.rules cimport (
    DTYPE_NAMES, HOST, OPERATOR_ROWS, PLATFORM_LABELS, WIDE_UNSIGNED_DTYPES, AttributeRow, Listing,
    find_listing, format_label, has_dtype,
)
from core.call.scalar cimport cast_value, to_double
from core.call.text cimport Text, say, say_tuple
from core.call.view cimport (
    MAX_RANK, SIZE_LIMIT_BITS, View, element_count, extent_within, flat_length, leads,
)
from operands cimport FIRST_INPUT, OUT


cdef void say_dtypes(Text* text, uint16_t dtypes) noexcept nogil:
    cdef const char* separator = ""
    cdef int dtype
    for dtype in range(DTYPE_COUNT):
        if has_dtype(dtypes, <DType>dtype):
            say(text, "%s%s", separator, DTYPE_NAMES[dtype])
            separator = ", "


cdef void say_shape_of(Text* text, const char* name, const View* view) noexcept nogil:
    say(text, "%s has shape ", name)
    say_tuple(text, view.shape, view.rank)


cdef void say_float(Text* text, double value) noexcept nogil:
    """With no more digits than it takes to tell it from its neighbours."""
    cdef char digits[32]
    cdef int precision
    for precision in range(15, 18):
        snprintf(digits, sizeof(digits), "%.*g", precision, value)
        if strtod(digits, NULL) == value:
            break
    say(text, "%s", digits)


cdef void say_value(Text* text, const View* scalar) noexcept nogil:
    cdef uint64_t bits
    if is_float(scalar.dtype):
        say_float(text, to_double(scalar))
        return
    cast_value(scalar, I64, &bits)
    if scalar.dtype == U64:
        say(text, "%lu", bits)
    else:
        say(text, "%ld", <int64_t>bits)


# ---- Dtypes ----

cdef void word_unlisted(Text* text, const Call* call, int op, Fault fault,
                        const Wording* wording) noexcept nogil:
    cdef const Listing* listing = find_listing(call.platform, op)
    cdef const char* cann_name = OPERATOR_ROWS[op].cann_name
    cdef const char* platform = PLATFORM_LABELS[call.platform]
    cdef const char* name = wording.names[call.culprit]
    cdef DType dtype = call.operands[call.culprit].view.dtype
    if fault == UNLISTED_OPERATOR:
        say(text, "CANN's documents do not list %s for %s; to compute it by the rules of that "
            "chip's family, use the platform %s",
            cann_name, platform, PLATFORM_LABELS[listing.relative])
        return
    say(text, "%s has dtype %s, but on %s ",
        name, wording.detail if dtype == NO_DTYPE else DTYPE_NAMES[<int>dtype], platform)
    if fault == SCALAR_DTYPE:
        say(text, "a scalar may be ")
    elif fault == OUT_DTYPE:
        say(text, "a result may be ")
    elif call.culprit == call.mask_input:
        say(text, "%s's mask may be ", cann_name)
    else:
        say(text, "%s takes ", cann_name)
    say_dtypes(text, listing.scalars if fault == SCALAR_DTYPE else listing.tensors[call.culprit])
    say(text, "; cast it to one of those")


cdef void word_promotion(Text* text, const Call* call, int op, Fault fault,
                         const Wording* wording) noexcept nogil:
    cdef int first = call.rival, second = call.culprit
    if first == call.scalar_input:
        first, second = second, first
    cdef const char* first_dtype = DTYPE_NAMES[<int>call.operands[first].view.dtype]
    cdef const char* verb = "has"
    if second == call.scalar_input:
        verb = "is a scalar of"
    say(text, "%s has dtype %s and %s %s dtype %s, which have no compute dtype on %s: ",
        wording.names[first], first_dtype, wording.names[second], verb,
        DTYPE_NAMES[<int>call.operands[second].view.dtype], PLATFORM_LABELS[call.platform])
    if fault == FLOAT_SCALAR:
        say(text, "%s takes no floats; pass an integer", OPERATOR_ROWS[op].cann_name)
    elif fault == NO_SCALAR_FORM:
        say(text, "%s takes no scalar with %s; pass a 0-d %s tensor",
            OPERATOR_ROWS[op].cann_name, first_dtype, first_dtype)
    elif fault == DIFFERENT_DTYPES:
        say(text, "%s casts nothing; cast both to one dtype", OPERATOR_ROWS[op].cann_name)
    elif fault == FLOAT_SOURCE:
        say(text, "a float is never stored as an integer or a bool; cast it first")
    elif call.platform == HOST and call.options & AS_NUMPY:
        say(text, "no integer dtype holds both; cast both to one dtype")
    elif call.platform == HOST and call.options & AS_TORCH:
        say(text, "torch promotes ")
        say_dtypes(text, WIDE_UNSIGNED_DTYPES)
        say(text, " with floats only; cast both to one dtype")
    else:
        say_dtypes(text, WIDE_UNSIGNED_DTYPES)
        say(text, " mix with no other dtype; cast both to one dtype")


cdef void word_dtypes(Text* text, const Call* call, Fault fault,
                      const Wording* wording) noexcept nogil:
    cdef int op = OPERATOR_ROWS[call.op].mirror if call.scalar_input == FIRST_INPUT else call.op
    cdef DType dtype = call.operands[call.culprit].view.dtype
    if fault <= OUT_DTYPE:
        word_unlisted(text, call, op, fault, wording)
    elif fault == UNFIT_OUT:
        say(text, "%s has dtype %s, but for %s's %s result on %s it may be ",
            wording.names[call.culprit], DTYPE_NAMES[<int>dtype], OPERATOR_ROWS[op].cann_name,
            DTYPE_NAMES[<int>call.result], PLATFORM_LABELS[call.platform])
        say_dtypes(text, call.allowed_dtypes)
    else:
        word_promotion(text, call, op, fault, wording)
    if op != call.op:
        say(text, " (a scalar on the left makes this %s)", OPERATOR_ROWS[op].cann_name)


# ---- Shapes ----

cdef void say_both_shapes(Text* text, const Call* call, const Wording* wording) noexcept nogil:
    say_shape_of(text, wording.names[call.rival], &call.operands[call.rival].view)
    say(text, " and ")
    say_shape_of(text, wording.names[call.culprit], &call.operands[call.culprit].view)


cdef void word_no_broadcast(Text* text, const Call* call, const Wording* wording) noexcept nogil:
    cdef const View* first = &call.operands[call.rival].view
    cdef const View* second = &call.operands[call.culprit].view
    say_both_shapes(text, call, wording)
    say(text, ", which do not broadcast: on axis %ld the sizes %ld and %ld must be equal, or one "
        "of them 1", call.bad_axis - call.rank, extent_within(first, call.rank, call.bad_axis),
        extent_within(second, call.rank, call.bad_axis))
    if is_filter(call) and leads(second, first):
        say(text, "; for a mask of the leading axes, as in a[mask], use masked_index or "
            "masked_assign_")


cdef bint broadcasts(const View* x, const View* y) noexcept nogil:
    cdef int rank = max(x.rank, y.rank), axis
    for axis in range(rank):
        if extent_within(x, rank, axis) not in (1, extent_within(y, rank, axis)):
            if extent_within(y, rank, axis) != 1:
                return False
    return True


cdef void word_mask_shape(Text* text, const Call* call, const Wording* wording) noexcept nogil:
    cdef const View* data = &call.operands[call.rival].view
    cdef const View* mask = &call.operands[call.culprit].view
    say_both_shapes(text, call, wording)
    if mask.rank == 0:
        say(text, ", so a[mask] would have rank %d; at most %d is allowed", data.rank + 1, MAX_RANK)
        return
    say(text, ", but as in masked_index the mask must have the sizes of the leading axes; ")
    if not broadcasts(data, mask):
        say(text, "nor do the two broadcast, as masked_select needs")
    elif call.shape_rule == COMPACT_SHAPE:
        say(text, "for a mask that broadcasts, use masked_select")
    else:
        say(text, "for a mask that broadcasts as in masked_select, use masked_fill_ or "
            "masked_scatter_")


cdef void word_hits(Text* text, const Call* call, Fault fault, const char* name) noexcept nogil:
    cdef const View* view = &call.operands[call.culprit].view
    cdef int64_t shape[MAX_RANK]
    if fault == SHORT_SOURCE:
        say(text, "%s has %ld elements, but the mask picks %ld", name, element_count(view),
            call.hits)
    elif fault == SOURCE_SHAPE:
        say_shape_of(text, name, view)
        say(text, ", which does not broadcast to what the mask picks, of shape ")
        say_tuple(text, shape, chosen_shape(call, shape))
    else:
        say(text, "%s has room for %ld elements, but the result has shape ", name,
            element_count(view))
        say_tuple(text, shape, result_shape(call, shape))


cdef void word_too_many(Text* text, const Call* call, const Wording* wording) noexcept nogil:
    cdef int i
    say(text, "%s", wording.names[FIRST_INPUT])
    for i in range(FIRST_INPUT + 1, call.operand_count):
        say(text, " and %s", wording.names[i])
    if call.operand_count == FIRST_INPUT + 1:
        say(text, " has shape ")
    else:
        say(text, " broadcast to shape ")
    say_tuple(text, call.shape, call.rank)
    say(text, "; at most 2**%d elements are allowed", SIZE_LIMIT_BITS)


cdef void word_out_shape(Text* text, const Call* call, const char* name) noexcept nogil:
    cdef int64_t shape[MAX_RANK]
    cdef int rank = result_shape(call, shape)
    cdef const View* out = &call.operands[OUT].view
    say_shape_of(text, name, out)
    if call.shape_rule == COMPACT_SHAPE and not flat_length(out) and element_count(out):
        say(text, " and strides ")
        say_tuple(text, out.strides, out.rank)
        say(text, " bytes, but it must be contiguous, and in this CPU's byte order")
        return
    if call.shape_rule == COMPACT_SHAPE:
        say(text, ", but it must have room for every element, in the shape ")
    elif call.shape_rule == REDUCE_SHAPE:
        say(text, ", but it must have the reduced shape ")
    else:
        say(text, ", but it must have the broadcast shape ")
    say_tuple(text, shape, rank)


cdef void word_fault(Text* text, const Call* call, Fault fault,
                     const Wording* wording) noexcept nogil:
    """For a call that `check_call` has just refused with this fault."""
    cdef const char* name = wording.names[call.culprit]
    cdef const View* view = &call.operands[call.culprit].view
    cdef const char* compute = DTYPE_NAMES[<int>call.promoted]
    cdef const AttributeRow* attribute
    if fault <= UNFIT_OUT:
        word_dtypes(text, call, fault, wording)
    elif fault == MIXED_FORMATS:
        say(text, "%s has format %s and %s has format %s, but they must be the same",
            wording.names[FIRST_INPUT], format_label(call.operands[FIRST_INPUT].format),
            name, format_label(call.operands[call.culprit].format))
    elif fault == BAD_TOLERANCE:
        attribute = &OPERATOR_ROWS[call.op].attributes[call.bad_attribute]
        say(text, "%s is ", attribute.name)
        say_float(text, (<double*>(<char*>&call.attributes + attribute.offset))[0])
        say(text, "; a tolerance is 0 or more")
    elif fault == NO_AXES:
        say(text, "%s has rank 0, so it has no axis to give indices for; use argwhere", name)
    elif fault == MASK_SHAPE:
        word_mask_shape(text, call, wording)
    elif fault in (SOURCE_SHAPE, SHORT_SOURCE, SMALL_OUT):
        word_hits(text, call, fault, name)
    elif fault == RANK_TOO_HIGH:
        say(text, "%s has rank %d; at most %d is allowed", name, view.rank, MAX_RANK)
    elif fault == UNKNOWN_AXIS:
        say(text, "%s names axis %ld, but %s has rank %d, so an axis is from %d to %d",
            wording.axes_name, call.bad_axis, name, view.rank,
            -max(view.rank, 1), max(view.rank, 1) - 1)
    elif fault == REPEATED_AXIS:
        say(text, "%s names axis %ld of %s twice; name it once",
            wording.axes_name, call.bad_axis, name)
    elif fault == VALUE_WITH_AXES:
        say_shape_of(text, name, view)
        say(text, ", but it must be a scalar or a 0-d tensor")
    elif fault == NO_BROADCAST:
        word_no_broadcast(text, call, wording)
    elif fault == TOO_MANY_ELEMENTS:
        word_too_many(text, call, wording)
    elif fault == OUT_SHAPE:
        word_out_shape(text, call, name)
    elif fault == UNSOUND_MEMORY:
        say(text, "%s %s", name, wording.detail)
    elif fault == READ_ONLY_OUT:
        say(text, "%s %s, but the result needs writable memory", name, wording.detail)
    elif fault == SELF_OVERLAP:
        say(text, "%s overlaps itself (shape ", name)
        say_tuple(text, view.shape, view.rank)
        say(text, ", strides ")
        say_tuple(text, view.strides, view.rank)
        say(text, " bytes), but each result needs memory of its own")
    elif fault == SCALAR_TOO_WIDE:
        say(text, "%s is ", name)
        say_value(text, view)
        say(text, ", which does not fit the width of %s, signed or unsigned", compute)
    elif fault == VALUE_OUT_OF_RANGE:
        say(text, "%s is ", name)
        say_value(text, view)
        say(text, ", which does not fit %s; pass a value in its range, or use a wider dtype",
            compute)
