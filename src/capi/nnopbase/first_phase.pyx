"""The first phase: describes a call to the core, which checks it, and keeps it in an executor."""

from libc.stdint cimport uint64_t

from capi.acl cimport (
    ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS,
    aclnnStatus, aclOpExecutor,
)
from capi.ascendcl.blocks cimport Pointer
from capi.ascendcl.entry cimport enter, leave
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport (
    EXECUTOR_HANDLE, SCALAR_HANDLE, TENSOR_HANDLE, find_handle, open_handle, refuse_handle,
)
from capi.ascendcl.settings cimport current_platform, require_settings
from capi.nnopbase.executor cimport Executor, OpSignature, point_at_own_scalar
from capi.nnopbase.messages cimport refuse_fault, refuse_flaw
from capi.nnopbase.tensors cimport NEGATIVE_SIZE, NO_FLAW, Scalar, Tensor, find_flaw
from capi.tables cimport dtype_of
from codes cimport NO_FAULT, Fault
from core.call.check cimport GIVEN_OUT, OperandInfo, check_call, describe_scalar, describe_tensor
from core.call.view cimport OPERANDS, OUT, A, B


cdef aclnnStatus check_not_null(const Executor* executor, const uint64_t* workspaceSize,
                                aclOpExecutor** result) noexcept nogil:
    cdef int i
    for i in range(OPERANDS):
        if executor.arguments[i] == NULL:
            return refuse(ACLNN_ERR_PARAM_NULLPTR, "%s is null", executor.signature.names[i])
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
    if tensor.flaw == NEGATIVE_SIZE:  # the core takes no such shape; it reports other flaws in turn
        return refuse_flaw(name, tensor)
    cdef OperandInfo* info = &executor.call.operands[operand]
    info.view = tensor.view
    describe_tensor(info, is_read_only=False)
    info.is_unsound = find_flaw(tensor) != NO_FLAW
    executor.storages[operand] = tensor.placement.storage
    return ACLNN_SUCCESS


cdef aclnnStatus read_other(Executor* executor) noexcept nogil:
    if not executor.signature.takes_scalar:
        return read_tensor(executor, B)
    cdef const void* handle = executor.arguments[B]
    cdef const Scalar* scalar = <const Scalar*>find_handle(handle, SCALAR_HANDLE)
    if scalar == NULL:
        return refuse_handle(ACLNN_ERR_PARAM_INVALID, "other", handle, SCALAR_HANDLE)
    executor.scalar = scalar[0]
    executor.storages[B] = Pointer(address=NULL, block=NULL, offset=0, block_size=0)
    describe_scalar(&executor.call.operands[B], executor.scalar.value, dtype_of(scalar.data_type))
    return ACLNN_SUCCESS


cdef aclnnStatus check(Executor* executor) noexcept nogil:
    cdef aclnnStatus status = (
        require_settings(ACLNN_ERR_PARAM_INVALID)
        or read_tensor(executor, A) or read_other(executor) or read_tensor(executor, OUT))
    if status != ACLNN_SUCCESS:
        return status
    executor.call.op, executor.call.platform = executor.signature.op, current_platform()
    executor.call.out_mode = GIVEN_OUT
    cdef Fault fault = check_call(&executor.call)
    if fault != NO_FAULT:
        return refuse_fault(executor, fault)
    executor.workspace_size = executor.call.workspace_size
    return ACLNN_SUCCESS


cdef aclnnStatus first_phase(const OpSignature* signature, const void* self, const void* other,
                             const void* out, uint64_t* workspaceSize,
                             aclOpExecutor** result) noexcept nogil:
    cdef Executor executor
    executor.signature, executor.is_repeatable, executor.is_claimed = signature, False, False
    executor.arguments[A], executor.arguments[B], executor.arguments[OUT] = self, other, out
    enter(signature.first_phase)
    cdef aclnnStatus status = check_not_null(&executor, workspaceSize, result) or check(&executor)
    if status != ACLNN_SUCCESS:
        return leave(status)
    cdef void* handle = open_handle(EXECUTOR_HANDLE, &executor, sizeof(executor))
    if handle == NULL:
        return leave(refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory"))
    point_at_own_scalar(<Executor*>find_handle(handle, EXECUTOR_HANDLE))
    workspaceSize[0], result[0] = executor.workspace_size, <aclOpExecutor*>handle
    return leave(ACLNN_SUCCESS)
