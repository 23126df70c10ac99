"""The first phase: describes a call to the core, which checks it, and keeps it in an executor."""

from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc

from capi.acl cimport (
    ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS,
    aclnnStatus, aclOpExecutor, dtype_of,
)
from capi.ascendcl.blocks cimport Pointer
from capi.ascendcl.device cimport require_settings
from capi.ascendcl.entry cimport enter, leave, refuse, require_pointer
from capi.ascendcl.handles cimport (
    EXECUTOR_HANDLE, INT_ARRAY_HANDLE, SCALAR_HANDLE, TENSOR_HANDLE, find_handle, open_handle,
    require_handle,
)
from capi.nnopbase.executor cimport Executor, OpSignature
from capi.nnopbase.messages cimport refuse_fault, refuse_tensor
from capi.nnopbase.tensors cimport IntArray, Scalar, Tensor, first_element, is_sound
from codes cimport FLAG_ATTRIBUTE, NO_FAULT, TOLERANCE_ATTRIBUTE, TOO_LARGE, AxisSet, Fault
from core.call.attributes cimport add_axis, every_axis, no_axes
from core.call.check cimport (
    GIVEN_OUT, Call, OperandInfo, check_call, describe_scalar, describe_tensor,
)
from core.call.rules cimport OPERATOR_ROWS, OperatorRow
from operands cimport FIRST_INPUT, OUT


cdef extern from "<stdbool.h>":
    ctypedef bint c_bool "bool"


cdef public aclnnStatus aclnnInit(const char* configPath) noexcept nogil:
    """It is optional: a first phase does all that it does."""
    cdef int platform
    enter("aclnnInit")
    return leave(require_settings(ACLNN_ERR_PARAM_INVALID, &platform))


cdef public aclnnStatus aclnnFinalize() noexcept nogil:
    return ACLNN_SUCCESS


cdef aclnnStatus check_not_null(const OpSignature* signature, const void* const* arguments,
                                const uint64_t* workspaceSize,
                                aclOpExecutor** result) noexcept nogil:
    cdef int i
    for i in range(FIRST_INPUT,
                   signature.operand_count + OPERATOR_ROWS[signature.op].attribute_count):
        if arguments[i] == NULL:
            return refuse(ACLNN_ERR_PARAM_NULLPTR, "%s is null", signature.names[i])
    return (require_pointer(ACLNN_ERR_PARAM_NULLPTR, signature.names[OUT], arguments[OUT])
            or require_pointer(ACLNN_ERR_PARAM_NULLPTR, "workspaceSize", workspaceSize)
            or require_pointer(ACLNN_ERR_PARAM_NULLPTR, "executor", result))


cdef aclnnStatus read_tensor(Executor* executor, int operand) noexcept nogil:
    cdef const char* name = executor.signature.names[operand]
    cdef const void* handle = executor.arguments[operand]
    cdef const Tensor* tensor = <const Tensor*>find_handle(handle, TENSOR_HANDLE)
    if tensor == NULL:
        return require_handle(ACLNN_ERR_PARAM_INVALID, name, handle, TENSOR_HANDLE)
    if NO_FAULT < tensor.layout.fault < TOO_LARGE:  # `check_call` reports the others in their turn
        return refuse_tensor(name, tensor)
    cdef OperandInfo* info = &executor.call.operands[operand]
    info.view = tensor.layout.view
    info.view.data = first_element(tensor)
    describe_tensor(info, is_read_only=False)
    info.is_unsound, info.format = not is_sound(tensor), tensor.layout.format
    executor.storages[operand] = tensor.storage
    return ACLNN_SUCCESS


cdef aclnnStatus read_scalar(Executor* executor, int operand) noexcept nogil:
    cdef const void* handle = executor.arguments[operand]
    cdef const Scalar* scalar = <const Scalar*>find_handle(handle, SCALAR_HANDLE)
    if scalar == NULL:
        return require_handle(ACLNN_ERR_PARAM_INVALID, executor.signature.names[operand], handle,
                              SCALAR_HANDLE)
    executor.scalar = scalar[0]
    executor.storages[operand] = Pointer(address=NULL, block=NULL, offset=0, block_size=0)
    describe_scalar(&executor.call.operands[operand], executor.scalar.value,
                    dtype_of(scalar.data_type))
    return ACLNN_SUCCESS


cdef aclnnStatus read_inputs(Executor* executor) noexcept nogil:
    cdef int last = executor.signature.operand_count - 1, i
    cdef aclnnStatus status = ACLNN_SUCCESS
    for i in range(FIRST_INPUT, last):
        status = status or read_tensor(executor, i)
    if executor.signature.takes_scalar:
        return status or read_scalar(executor, last)
    return status or read_tensor(executor, last)


cdef aclnnStatus read_axes(AxisSet* axes, const char* name, const void* handle) noexcept nogil:
    cdef const IntArray* array = <const IntArray*>find_handle(handle, INT_ARRAY_HANDLE)
    if array == NULL:
        return require_handle(ACLNN_ERR_PARAM_INVALID, name, handle, INT_ARRAY_HANDLE)
    cdef uint64_t i
    axes[0] = no_axes() if array.size else every_axis()
    for i in range(array.size):
        add_axis(axes, array.values[i])
    return ACLNN_SUCCESS


cdef aclnnStatus read_attributes(Executor* executor, const void* const* arguments) noexcept nogil:
    cdef const OperatorRow* row = &OPERATOR_ROWS[executor.call.op]
    cdef aclnnStatus status = ACLNN_SUCCESS
    cdef char* field
    cdef int i, place
    for i in range(row.attribute_count):
        field = <char*>&executor.call.attributes + row.attributes[i].offset
        place = row.operand_count + i
        if row.attributes[i].type == FLAG_ATTRIBUTE:
            (<int*>field)[0] = (<const c_bool*>arguments[place])[0]
        elif row.attributes[i].type == TOLERANCE_ATTRIBUTE:
            (<double*>field)[0] = (<const double*>arguments[place])[0]
        else:
            status = status or read_axes(<AxisSet*>field, executor.signature.names[place],
                                         arguments[place])
    return status


cdef aclnnStatus check(Executor* executor, const OpSignature* signature,
                       const void* const* arguments) noexcept nogil:
    cdef Call* call = &executor.call
    cdef int i
    executor.signature, executor.is_repeatable, executor.is_claimed = signature, False, False
    for i in range(signature.operand_count):
        executor.arguments[i] = arguments[i]
    call.op, call.options, call.out_mode = signature.op, signature.options, GIVEN_OUT
    cdef aclnnStatus status = (
        require_settings(ACLNN_ERR_PARAM_INVALID, &call.platform) or read_inputs(executor)
        or read_attributes(executor, arguments) or read_tensor(executor, OUT))
    if status != ACLNN_SUCCESS:
        return status
    cdef Fault fault = check_call(call)
    executor.workspace_size = call.workspace_size
    return ACLNN_SUCCESS if fault == NO_FAULT else refuse_fault(executor, fault)


cdef public aclnnStatus pyascend_first_phase(
        const OpSignature* signature, const void* const* arguments, uint64_t* workspaceSize,
        aclOpExecutor** result) noexcept nogil:
    enter(signature.first_phase)
    cdef Executor* executor = <Executor*>malloc(sizeof(Executor))
    if executor == NULL:
        return leave(refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory"))
    cdef aclnnStatus status = (check_not_null(signature, arguments, workspaceSize, result)
                               or check(executor, signature, arguments))
    if status != ACLNN_SUCCESS:
        free(executor)
        return leave(status)
    cdef void* handle = open_handle(EXECUTOR_HANDLE, executor)
    if handle == NULL:
        return leave(ACLNN_ERR_RUNTIME_ERROR)
    workspaceSize[0], result[0] = executor.workspace_size, <aclOpExecutor*>handle
    return leave(ACLNN_SUCCESS)
