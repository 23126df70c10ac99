"""Running an executor many times, and on other memory."""

from libc.stdlib cimport free
from libc.string cimport memcmp

from capi.acl cimport (
    ACLNN_ERR_INNER, ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR, ACLNN_SUCCESS, aclnnStatus,
    aclOpExecutor, aclTensor,
)
from capi.ascendcl.blocks cimport locate
from capi.ascendcl.entry cimport enter, leave, refuse, require_pointer
from capi.ascendcl.handles cimport (
    EXECUTOR_HANDLE, TENSOR_HANDLE, close_handle, destroy_handle, find_handle, require_handle,
)
from capi.nnopbase.messages cimport refuse_tensor
from capi.nnopbase.tensors cimport Tensor, first_element, is_sound
from codes cimport IN_PLACE
from core.call.check cimport check_call
from core.call.view cimport View
from operands cimport FIRST_INPUT, OUT


cdef inline const char* spent() noexcept nogil:
    return "already run, so it is spent: only a repeatable one runs again"


cdef void mark_spent(const aclOpExecutor* handle) noexcept nogil:
    free(close_handle(handle, spent()))


cdef aclnnStatus find_executor(const aclOpExecutor* handle, Executor** found) noexcept nogil:
    if handle == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "executor is null")
    found[0] = <Executor*>find_handle(handle, EXECUTOR_HANDLE)
    if found[0] == NULL:
        return require_handle(ACLNN_ERR_PARAM_INVALID, "executor", handle, EXECUTOR_HANDLE)
    if found[0].is_claimed:
        return refuse(ACLNN_ERR_PARAM_INVALID, "executor is an aclOpExecutor that was %s", spent())
    return ACLNN_SUCCESS


cdef public aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) noexcept nogil:
    cdef Executor* found
    enter("aclSetAclOpExecutorRepeatable")
    cdef aclnnStatus status = find_executor(executor, &found)
    if status != ACLNN_SUCCESS:
        return leave(status)
    if finds_shape(&found.call):
        return leave(refuse(ACLNN_ERR_INNER, "its result's size depends on the data, so the "
                            "executor can run only once"))
    found.is_repeatable = True
    return leave(ACLNN_SUCCESS)


cdef public aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) noexcept nogil:
    cdef Executor* found
    enter("aclDestroyAclOpExecutor")
    return leave(
        find_executor(executor, &found) or destroy_handle("executor", executor, EXECUTOR_HANDLE))


cdef bint has_same_shape(const View* x, const View* y) noexcept nogil:
    return x.rank == y.rank and memcmp(x.shape, y.shape, x.rank * sizeof(x.shape[0])) == 0


cdef void place(Executor* executor, int operand, const Tensor* tensor) noexcept nogil:
    executor.storages[operand] = tensor.storage
    executor.call.operands[operand].view.data = first_element(tensor)


cdef aclnnStatus move_operand(Executor* executor, int operand, const aclTensor* tensor,
                              void* addr) noexcept nogil:
    cdef const char* name = executor.signature.names[operand]
    cdef const Tensor* original = <const Tensor*>find_handle(tensor, TENSOR_HANDLE)
    if original == NULL:
        return require_handle(ACLNN_ERR_PARAM_INVALID, "tensor", tensor, TENSOR_HANDLE)
    if <const void*>tensor != executor.arguments[operand]:
        return refuse(ACLNN_ERR_PARAM_INVALID,
                      "tensor must be the tensor that the first phase got as %s", name)
    if not has_same_shape(&original.layout.view, &executor.call.operands[operand].view):
        return refuse(ACLNN_ERR_PARAM_INVALID,
                      "a filter has changed tensor's shape since the first phase")
    cdef Tensor moved = original[0]
    moved.storage = locate(addr)
    if not is_sound(&moved):
        return refuse_tensor(name, &moved)

    if executor.call.options & IN_PLACE and operand in (FIRST_INPUT, OUT):
        place(executor, FIRST_INPUT, &moved)
        place(executor, OUT, &moved)
    else:
        place(executor, operand, &moved)
    # No fault of the core's depends on an address, but the need for a workspace does.
    check_call(&executor.call)
    return ACLNN_SUCCESS


cdef aclnnStatus find_for_move(const aclOpExecutor* executor, const aclTensor* tensor,
                               const void* addr, Executor** found) noexcept nogil:
    return (require_pointer(ACLNN_ERR_PARAM_NULLPTR, "executor", executor)
            or require_pointer(ACLNN_ERR_PARAM_NULLPTR, "tensor", tensor)
            or require_pointer(ACLNN_ERR_PARAM_NULLPTR, "addr", addr)
            or find_executor(executor, found))


cdef public aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index,
                                              aclTensor* tensor, void* addr) noexcept nogil:
    cdef Executor* found
    enter("aclSetInputTensorAddr")
    cdef aclnnStatus status = find_for_move(executor, tensor, addr, &found)
    if status != ACLNN_SUCCESS:
        return leave(status)
    cdef size_t last = found.signature.operand_count - FIRST_INPUT - 1
    if index > last:
        return leave(refuse(ACLNN_ERR_PARAM_INVALID, "index is %zu; the last input is %zu",
                            index, last))
    return leave(move_operand(found, FIRST_INPUT + index, tensor, addr))


cdef public aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index,
                                               aclTensor* tensor, void* addr) noexcept nogil:
    cdef Executor* found
    enter("aclSetOutputTensorAddr")
    cdef aclnnStatus status = find_for_move(executor, tensor, addr, &found)
    if status != ACLNN_SUCCESS:
        return leave(status)
    if index != 0:
        return leave(refuse(ACLNN_ERR_PARAM_INVALID, "index is %zu; the only output is 0", index))
    return leave(move_operand(found, OUT, tensor, addr))
