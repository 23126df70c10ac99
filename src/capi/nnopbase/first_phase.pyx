"""The first phase: describes a call to the core, which checks it, and keeps it in an executor."""

from libc.stdint cimport uint64_t

from capi.acl cimport (
    ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS,
    aclIntArray, aclnnStatus, aclOpExecutor,
)
from capi.ascendcl.blocks cimport Pointer
from capi.ascendcl.entry cimport enter, leave
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport (
    EXECUTOR_HANDLE, INT_ARRAY_HANDLE, SCALAR_HANDLE, TENSOR_HANDLE, find_handle, open_handle,
    refuse_handle,
)
from capi.ascendcl.settings cimport current_platform, require_settings
from capi.nnopbase.executor cimport Executor, OpSignature, point_at_own_scalar
from capi.nnopbase.int_arrays cimport IntArray, values_of
from capi.nnopbase.messages cimport refuse_fault, refuse_tensor
from capi.nnopbase.tensors cimport Scalar, Tensor, first_element, is_sound
from capi.tables cimport dtype_of
from codes cimport NO_FAULT, TOO_LARGE, Fault
from core.call.attributes cimport add_axis, every_axis, no_axes
from core.call.check cimport GIVEN_OUT, OperandInfo, check_call, describe_scalar, describe_tensor
from operands cimport FIRST_INPUT, OUT


cdef aclnnStatus check_not_null(const Executor* executor, const aclIntArray* dim,
                                const uint64_t* workspaceSize,
                                aclOpExecutor** result) noexcept nogil:
    cdef const OpSignature* signature = executor.signature
    cdef int i
    for i in range(FIRST_INPUT, signature.operand_count):
        if executor.arguments[i] == NULL:
            return refuse(ACLNN_ERR_PARAM_NULLPTR, "%s is null", signature.names[i])
    if signature.reduces and dim == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "dim is null")
    if executor.arguments[OUT] == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "%s is null", signature.names[OUT])
    if workspaceSize == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "workspaceSize is null")
    if result == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "executor is null")
    return ACLNN_SUCCESS


cdef aclnnStatus read_tensor(Executor* executor, int operand) noexcept nogil:
    cdef const char* name = executor.signature.names[operand]
    cdef const void* handle = executor.arguments[operand]
    cdef const Tensor* tensor = <const Tensor*>find_handle(handle, TENSOR_HANDLE)
    if tensor == NULL:
        return refuse_handle(ACLNN_ERR_PARAM_INVALID, name, handle, TENSOR_HANDLE)
    if NO_FAULT < tensor.layout.fault < TOO_LARGE:  # `check_call` reports the others in their turn
        return refuse_tensor(name, tensor)
    cdef OperandInfo* info = &executor.call.operands[operand]
    info.view = tensor.layout.view
    info.view.data = first_element(tensor)
    describe_tensor(info, is_read_only=False)
    info.is_unsound, info.format = not is_sound(tensor), tensor.format
    executor.storages[operand] = tensor.storage
    return ACLNN_SUCCESS


cdef aclnnStatus read_scalar(Executor* executor, int operand) noexcept nogil:
    cdef const void* handle = executor.arguments[operand]
    cdef const Scalar* scalar = <const Scalar*>find_handle(handle, SCALAR_HANDLE)
    if scalar == NULL:
        return refuse_handle(ACLNN_ERR_PARAM_INVALID, executor.signature.names[operand], handle,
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


cdef aclnnStatus read_axes(Executor* executor, const aclIntArray* dim, bint keepdim) noexcept nogil:
    if not executor.signature.reduces:
        return ACLNN_SUCCESS
    cdef const IntArray* axes = <const IntArray*>find_handle(dim, INT_ARRAY_HANDLE)
    if axes == NULL:
        return refuse_handle(ACLNN_ERR_PARAM_INVALID, "dim", dim, INT_ARRAY_HANDLE)
    cdef uint64_t i
    executor.call.attributes.axis = no_axes() if axes.size else every_axis()
    executor.call.attributes.keepdims = keepdim
    for i in range(axes.size):
        add_axis(&executor.call.attributes.axis, values_of(axes)[i])
    return ACLNN_SUCCESS


cdef aclnnStatus check(Executor* executor, const aclIntArray* dim, bint keepdim) noexcept nogil:
    executor.call.op, executor.call.options = executor.signature.op, executor.signature.options
    cdef aclnnStatus status = (
        require_settings(ACLNN_ERR_PARAM_INVALID) or read_inputs(executor)
        or read_axes(executor, dim, keepdim) or read_tensor(executor, OUT))
    if status != ACLNN_SUCCESS:
        return status
    executor.call.platform, executor.call.out_mode = current_platform(), GIVEN_OUT
    cdef Fault fault = check_call(&executor.call)
    if fault != NO_FAULT:
        return refuse_fault(executor, fault)
    executor.workspace_size = executor.call.workspace_size
    return ACLNN_SUCCESS


cdef aclnnStatus first_phase(const OpSignature* signature, const void* const* operands,
                             const aclIntArray* dim, int keepdim, uint64_t* workspaceSize,
                             aclOpExecutor** result) noexcept nogil:
    cdef Executor executor
    cdef int i
    executor.signature, executor.is_repeatable, executor.is_claimed = signature, False, False
    for i in range(signature.operand_count):
        executor.arguments[i] = operands[i]
    enter(signature.first_phase)
    cdef aclnnStatus status = (
        check_not_null(&executor, dim, workspaceSize, result) or check(&executor, dim, keepdim))
    if status != ACLNN_SUCCESS:
        return leave(status)
    cdef void* handle = open_handle(EXECUTOR_HANDLE, &executor, sizeof(executor))
    if handle == NULL:
        return leave(refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory"))
    point_at_own_scalar(<Executor*>find_handle(handle, EXECUTOR_HANDLE))
    workspaceSize[0], result[0] = executor.workspace_size, <aclOpExecutor*>handle
    return leave(ACLNN_SUCCESS)
