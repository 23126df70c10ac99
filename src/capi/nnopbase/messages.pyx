"""Words a first phase's refusals. Each names the argument, what was found and what is allowed."""

from libc.stdint cimport int64_t, uint64_t
from libc.stdio cimport snprintf, sprintf

from capi.acl cimport ACLNN_ERR_PARAM_INVALID as INVALID, aclnnStatus
from capi.ascendcl.blocks cimport Pointer
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport TENSOR_HANDLE, find_handle
from capi.nnopbase.executor cimport Executor
from capi.nnopbase.tensors cimport (
    FREED, NEGATIVE_SIZE, NEGATIVE_STORAGE_SIZE, OUTSIDE_BLOCK, OUTSIDE_STORAGE, PRIVATE_FORMAT,
    TOO_LARGE, UNKNOWN_FORMAT, Flaw, Tensor, find_flaw,
)
from capi.tables cimport (
    DTYPE_NAMES, LISTING_TEXTS, OPERATOR_NAMES, PLATFORM_TEXTS, WIDE_UNSIGNED_NAMES, data_type_name,
    format_name,
)
from codes cimport (
    BOOL_OUT, I64, NO_BROADCAST, NO_COMPUTE_DTYPE, NO_DTYPE, OUT_DTYPE, OUT_SHAPE, RANK_TOO_HIGH,
    SCALAR_DTYPE, SCALAR_TOO_WIDE, SELF_OVERLAP, TENSOR_DTYPE, TOO_MANY_ELEMENTS, U64,
    UNLISTED_OPERATOR, UNSOUND_MEMORY, DType, Fault, is_comparison, is_float,
)
from core.call.check cimport Call, check_call
from core.call.scalar cimport cast_value
from core.call.view cimport MAX_RANK, A, B, Span, View


cdef struct Text:
    char chars[24 * MAX_RANK]  # room for a shape: 20 digits and a comma for each axis


# ---- Parts of a message. Each is written to `text`, if it needs room, and returned. ----

cdef const char* show_tuple(Text* text, const int64_t* values, int count) noexcept nogil:
    cdef char* end = text.chars + sprintf(text.chars, "(")
    cdef int i
    for i in range(count):
        if i > 0:
            end += sprintf(end, ", ")
        end += sprintf(end, "%ld", values[i])
    if count == 1:
        end += sprintf(end, ",")
    sprintf(end, ")")
    return text.chars


cdef const char* show_shape(Text* text, const View* view) noexcept nogil:
    return show_tuple(text, view.shape, view.rank)


cdef const char* show_integer(Text* text, const View* scalar) noexcept nogil:
    cdef uint64_t bits
    cast_value(scalar, I64, &bits)
    if scalar.dtype == U64:
        sprintf(text.chars, "%lu", bits)
    else:
        sprintf(text.chars, "%ld", <int64_t>bits)
    return text.chars


cdef const char* show_data_type(Text* text, DType dtype, int data_type) noexcept nogil:
    if dtype != NO_DTYPE:
        return DTYPE_NAMES[<int>dtype]
    if data_type_name(data_type) != NULL:
        return data_type_name(data_type)
    sprintf(text.chars, "%d (no aclDataType)", data_type)
    return text.chars


# ---- Flaws that this front end found ----

cdef aclnnStatus refuse_flaw(const char* name, const Tensor* tensor) noexcept nogil:
    cdef Flaw flaw = find_flaw(tensor)
    cdef const Pointer* storage = &tensor.placement.storage
    cdef Span reach = tensor.placement.reach
    cdef Text text
    if flaw == NEGATIVE_SIZE:
        return refuse(INVALID, "%s has viewDims %s; no size may be negative",
                      name, show_shape(&text, &tensor.view))
    if flaw == NEGATIVE_STORAGE_SIZE:
        return refuse(INVALID, "%s has a negative size in its storageDims", name)
    if flaw == UNKNOWN_FORMAT:
        return refuse(INVALID, "%s has format %d; it must be an aclFormat, such as ACL_FORMAT_ND",
                      name, tensor.format)
    if flaw == PRIVATE_FORMAT:
        return refuse(INVALID, "%s has the private format %s; convert it to ACL_FORMAT_ND",
                      name, format_name(tensor.format))
    if flaw == TOO_LARGE:
        return refuse(INVALID, "%s has shape %s and a size or reach that overflows 64-bit "
                      "addressing", name, show_shape(&text, &tensor.view))
    if flaw == OUTSIDE_STORAGE and tensor.storage_size < 0:
        return refuse(INVALID, "%s reaches bytes %ld to %ld, outside its storage, which starts at "
                      "its data", name, reach.low, reach.high)
    if flaw == OUTSIDE_STORAGE:
        return refuse(INVALID, "%s reaches bytes %ld to %ld, outside its storage of %ld bytes",
                      name, reach.low, reach.high, tensor.storage_size)
    if flaw == OUTSIDE_BLOCK:
        return refuse(INVALID, "%s reaches bytes %ld to %ld, outside its memory block of %ld bytes",
                      name, storage.offset + reach.low, storage.offset + reach.high,
                      storage.block_size)
    if flaw == FREED:
        return refuse(INVALID, "%s's memory was freed", name)
    return refuse(INVALID, "%s has flaw %d, which has no message", name, flaw)


# ---- Faults that the core found ----

cdef const Tensor* culprit_tensor(const Executor* executor) noexcept nogil:
    return <const Tensor*>find_handle(executor.arguments[executor.call.culprit], TENSOR_HANDLE)


cdef aclnnStatus refuse_dtype(const Executor* executor, const char* taker, const char* verb,
                              const char* allowed) noexcept nogil:
    cdef const Call* call = &executor.call
    cdef int data_type
    cdef Text text
    if call.operands[call.culprit].is_scalar:
        data_type = executor.scalar.data_type
    else:
        data_type = culprit_tensor(executor).data_type
    return refuse(INVALID, "%s has dtype %s, but on %s %s %s %s; cast it to one of those",
                  executor.signature.names[call.culprit],
                  show_data_type(&text, call.operands[call.culprit].view.dtype, data_type),
                  PLATFORM_TEXTS[call.platform].name, taker, verb, allowed)


cdef bint refuses_own_dtype(const Call* call) noexcept nogil:
    """Whether `other` would be refused even if it had the dtype of `self`."""
    cdef Call trial = call[0]
    trial.operands[B].view.dtype = trial.operands[A].view.dtype
    return check_call(&trial) == NO_COMPUTE_DTYPE


cdef aclnnStatus refuse_promotion(const Executor* executor) noexcept nogil:
    cdef const Call* call = &executor.call
    cdef const char* op_name = OPERATOR_NAMES[call.op]
    cdef const char* first = DTYPE_NAMES[<int>call.operands[A].view.dtype]
    cdef const char* second = DTYPE_NAMES[<int>call.operands[B].view.dtype]
    cdef const char* verb = "has"
    cdef char why[160]
    if call.operands[B].is_scalar:
        verb = "is a scalar of"
    if is_float(call.operands[B].view.dtype) and not is_comparison(call.operation):
        snprintf(why, sizeof(why), "%s takes no floats; pass an integer", op_name)
    elif refuses_own_dtype(call):
        snprintf(why, sizeof(why), "%s takes no scalar with %s; pass a 0-d %s tensor",
                 op_name, first, first)
    else:
        snprintf(why, sizeof(why), "%s mix with no other dtype; cast both to one dtype",
                 WIDE_UNSIGNED_NAMES)
    return refuse(INVALID, "%s has dtype %s and other %s dtype %s, which have no compute dtype on "
                  "%s: %s", executor.signature.names[A], first, verb, second,
                  PLATFORM_TEXTS[call.platform].name, why)


cdef aclnnStatus refuse_fault(const Executor* executor, Fault fault) noexcept nogil:
    """For an executor in its first phase, whose arguments are all live."""
    cdef const Call* call = &executor.call
    cdef const char* op_name = OPERATOR_NAMES[call.op]
    cdef const char* name = executor.signature.names[call.culprit]
    cdef const View* view = &call.operands[call.culprit].view
    cdef Text first, second
    if fault == UNLISTED_OPERATOR:
        return refuse(INVALID, "%s", LISTING_TEXTS[call.platform][call.op].why_unlisted)
    if fault == TENSOR_DTYPE:
        return refuse_dtype(executor, op_name, "takes",
                            LISTING_TEXTS[call.platform][call.op].input_dtypes)
    if fault == SCALAR_DTYPE:
        return refuse_dtype(executor, "a scalar", "may be",
                            PLATFORM_TEXTS[call.platform].scalar_dtypes)
    if fault == OUT_DTYPE:
        return refuse_dtype(executor, "a result", "may be",
                            PLATFORM_TEXTS[call.platform].out_dtypes)
    if fault == NO_COMPUTE_DTYPE:
        return refuse_promotion(executor)
    if fault == BOOL_OUT:
        return refuse(INVALID, "%s has dtype bool, which cannot hold %s's %s result; any other "
                      "dtype is allowed", name, op_name, DTYPE_NAMES[<int>call.compute])
    if fault == RANK_TOO_HIGH:
        return refuse(INVALID, "%s has rank %d; at most %d is allowed", name, view.rank, MAX_RANK)
    if fault == NO_BROADCAST:
        return refuse(INVALID, "%s has shape %s and other has shape %s, which do not broadcast: "
                      "aligned on the right, the sizes must be equal, or one of them 1",
                      executor.signature.names[A], show_shape(&first, &call.operands[A].view),
                      show_shape(&second, &call.operands[B].view))
    if fault == TOO_MANY_ELEMENTS:
        return refuse(INVALID, "%s and other broadcast to shape %s; at most 2**56 elements are "
                      "allowed", executor.signature.names[A],
                      show_tuple(&first, call.shape, call.rank))
    if fault == OUT_SHAPE:
        return refuse(INVALID, "%s has shape %s, but it must have the broadcast shape %s",
                      name, show_shape(&first, view), show_tuple(&second, call.shape, call.rank))
    if fault == UNSOUND_MEMORY:
        return refuse_flaw(name, culprit_tensor(executor))
    if fault == SELF_OVERLAP:
        return refuse(INVALID, "%s overlaps itself (shape %s, strides %s bytes), but each result "
                      "needs memory of its own",
                      name, show_shape(&first, view), show_tuple(&second, view.strides, view.rank))
    if fault == SCALAR_TOO_WIDE:
        return refuse(INVALID, "%s is %s, which does not fit the width of %s, signed or unsigned",
                      name, show_integer(&first, view), DTYPE_NAMES[<int>call.compute])
    return refuse(INVALID, "%s has fault %d, which has no message", name, fault)
