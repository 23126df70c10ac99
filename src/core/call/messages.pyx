"""Words each fault, for every front end: the argument, what was found and what is allowed."""

from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod

from codes cimport (
    DTYPE_COUNT, FLOAT_SCALAR, I64, MIXED_FORMATS, NO_BROADCAST, NO_DTYPE, NO_SCALAR_FORM,
    OUT_DTYPE, OUT_SHAPE, RANK_TOO_HIGH, READ_ONLY_OUT, REPEATED_AXIS, SCALAR_DTYPE,
    SCALAR_TOO_WIDE, SELF_OVERLAP, TOO_MANY_ELEMENTS, U64, UNFIT_OUT, UNKNOWN_AXIS,
    UNLISTED_OPERATOR, UNSOUND_MEMORY, VALUE_OUT_OF_RANGE, VALUE_WITH_AXES, DType, Fault, is_float,
    is_reduction,
)
from core.call.check cimport Call, result_shape
from core.call.rules cimport (
    DTYPE_NAMES, OPERATOR_ROWS, PLATFORM_LABELS, WIDE_UNSIGNED_DTYPES, Listing, find_listing,
    format_label, has_dtype,
)
from core.call.scalar cimport cast_value, to_double
from core.call.text cimport Text, say, say_tuple
from core.call.view cimport MAX_RANK, SIZE_LIMIT_BITS, View, extent_within
from operands cimport FIRST_INPUT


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

cdef void word_no_broadcast(Text* text, const Call* call, const Wording* wording) noexcept nogil:
    cdef const View* first = &call.operands[call.rival].view
    cdef const View* second = &call.operands[call.culprit].view
    say_shape_of(text, wording.names[call.rival], first)
    say(text, " and ")
    say_shape_of(text, wording.names[call.culprit], second)
    say(text, ", which do not broadcast: on axis %ld the sizes %ld and %ld must be equal, or one "
        "of them 1", call.bad_axis - call.rank, extent_within(first, call.rank, call.bad_axis),
        extent_within(second, call.rank, call.bad_axis))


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
    say_shape_of(text, name, &call.operands[call.culprit].view)
    if is_reduction(call.operation):
        say(text, ", but it must have the reduced shape ")
    else:
        say(text, ", but it must have the broadcast shape ")
    say_tuple(text, shape, rank)


cdef void word_fault(Text* text, const Call* call, Fault fault,
                     const Wording* wording) noexcept nogil:
    """For a call that `check_call` has just refused with this fault."""
    cdef const char* name = wording.names[call.culprit]
    cdef const View* view = &call.operands[call.culprit].view
    cdef const char* compute = DTYPE_NAMES[<int>call.compute]
    if fault <= UNFIT_OUT:
        word_dtypes(text, call, fault, wording)
    elif fault == MIXED_FORMATS:
        say(text, "%s has format %s and %s has format %s, but they must be the same",
            wording.names[FIRST_INPUT], format_label(call.operands[FIRST_INPUT].format),
            name, format_label(call.operands[call.culprit].format))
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
