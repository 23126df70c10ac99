"""The second phase: checks what may have changed since the first, and has the core run the call."""

from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, malloc

from capi.acl cimport (
    ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS,
    aclnnStatus, aclOpExecutor, aclrtStream,
)
from capi.ascendcl.blocks cimport Block, Pointer, is_freed, locate, pin, unpin
from capi.ascendcl.device cimport check_stream
from capi.ascendcl.entry cimport enter, leave, lock, refuse, unlock
from capi.ascendcl.handles cimport TENSOR_HANDLE, find_handle
from capi.nnopbase.executor cimport Executor, OpSignature, find_executor, finds_shape, mark_spent
from capi.nnopbase.messages cimport refuse_fault, wording_for
from capi.nnopbase.tensors cimport Tensor, room_of, shrink_tensor
from codes cimport COMPACT_SHAPE, NO_FAULT, RUNS_AT_ONCE, Fault
from core.call.check cimport (
    Call, check_call, has_value_tensor, is_accessed, is_filter, result_shape,
)
from core.call.messages cimport Wording
from core.call.text cimport MESSAGE_BYTES, Text, empty_text
from core.call.view cimport MAX_RANK
from core.call.workspace cimport Workspace, check_workspace
from core.filter.call cimport Filter, count_filter, release_filter, run_filter
from core.run.execution cimport Execution, execute, plan_call
from core.run.pool cimport POOL_THREADS
from operands cimport MAX_OPERANDS, OUT


cdef aclnnStatus check_owner(const Executor* executor, const OpSignature* caller) noexcept nogil:
    # By index, as libopapi and libopapi_math each have their own signatures.
    cdef const OpSignature* owner = executor.signature
    if owner.index != caller.index:
        return refuse(ACLNN_ERR_PARAM_INVALID, "the executor belongs to another operator, %s",
                      owner.second_phase)
    return ACLNN_SUCCESS


cdef aclnnStatus check_has_data(const Executor* executor) noexcept nogil:
    cdef int i
    for i in range(executor.call.operand_count):
        if is_accessed(&executor.call, i) and executor.call.operands[i].view.data == NULL:
            return refuse(ACLNN_ERR_PARAM_NULLPTR, "%s has no data yet (its pointer is null); give "
                          "it an address first", executor.signature.names[i])
    return ACLNN_SUCCESS


cdef aclnnStatus check_not_freed(const Executor* executor) noexcept nogil:
    cdef int i
    for i in range(executor.call.operand_count):
        if is_freed(&executor.storages[i]):
            return refuse(ACLNN_ERR_PARAM_INVALID, "%s's memory was freed",
                          executor.signature.names[i])
    return ACLNN_SUCCESS


cdef aclnnStatus check_given_workspace(const Executor* executor, const Pointer* given,
                                       uint64_t size) noexcept nogil:
    if is_freed(given):
        return refuse(ACLNN_ERR_PARAM_INVALID, "workspace is memory that was freed")
    if executor.workspace_size == 0:
        return ACLNN_SUCCESS
    if given.address == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "workspace is null, but %ld bytes are needed",
                      executor.workspace_size)
    cdef Workspace workspace = Workspace(
        data=given.address, size=size, room=room_of(given), asked=executor.workspace_size)
    cdef Wording wording = wording_for(executor.signature)
    cdef char chars[MESSAGE_BYTES]
    cdef Text why_not = empty_text(chars, sizeof(chars))
    if check_workspace(&executor.call, &workspace, &wording, &why_not):
        return ACLNN_SUCCESS
    return refuse(ACLNN_ERR_PARAM_INVALID, "%s", chars)


cdef aclnnStatus check_fill_value(const Executor* executor) noexcept nogil:
    """A value that is in a tensor could not be read until now."""
    if not has_value_tensor(&executor.call):
        return ACLNN_SUCCESS
    cdef Executor copy = executor[0]
    copy.call.options |= RUNS_AT_ONCE
    cdef Fault fault = check_call(&copy.call)
    return ACLNN_SUCCESS if fault == NO_FAULT else refuse_fault(&copy, fault)


cdef bint run_call(const Call* call, char* workspace) noexcept nogil:
    """Returns False, with nothing written, if there is no memory."""
    cdef Execution execution
    plan_call(&execution, call, workspace)
    return execute(&execution)


cdef bint count_and_filter(Call* call, Fault* fault) noexcept nogil:
    """The number of hits may bring a fault to light, and then nothing is written."""
    cdef Filter filter
    cdef bint has_memory = count_filter(&filter, call, POOL_THREADS)
    if has_memory:
        fault[0] = filter.fault
        has_memory = filter.fault != NO_FAULT or run_filter(&filter, call)
    release_filter(&filter)
    return has_memory


cdef bint run_executor(Executor* executor, char* workspace, Fault* fault) noexcept nogil:
    if executor.call.shape_rule == COMPACT_SHAPE and not finds_shape(&executor.call):
        return True
    if is_filter(&executor.call):
        return count_and_filter(&executor.call, fault)
    if executor.workspace_size or not executor.call.workspace_size:
        return run_call(&executor.call, workspace)
    # The overlap came with an address that was set later, so the program could not provide for it.
    workspace = <char*>malloc(executor.call.workspace_size)
    cdef bint has_memory = workspace != NULL and run_call(&executor.call, workspace)
    free(workspace)
    return has_memory


cdef aclnnStatus run_unlocked(Executor* executor, const Pointer* workspace) noexcept nogil:
    """Other threads may free its memory meanwhile, so that is pinned."""
    cdef Block* blocks[MAX_OPERANDS]
    cdef Block* workspace_block = pin(workspace)
    cdef Fault fault = NO_FAULT
    cdef int i
    for i in range(executor.call.operand_count):
        blocks[i] = pin(&executor.storages[i])
    unlock()
    cdef bint has_memory = run_executor(executor, workspace.address, &fault)
    lock()
    for i in range(executor.call.operand_count):
        unpin(blocks[i])
    unpin(workspace_block)
    if not has_memory:
        return refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
    return ACLNN_SUCCESS if fault == NO_FAULT else refuse_fault(executor, fault)


cdef aclnnStatus run_repeatable(const Executor* executor, const Pointer* workspace) noexcept nogil:
    """Runs a copy, as other threads may move or destroy the executor meanwhile."""
    cdef Executor copy = executor[0]
    if copy.signature.takes_scalar:
        copy.call.operands[copy.call.operand_count - 1].view.data = <char*>copy.scalar.value
    return run_unlocked(&copy, workspace)


cdef aclnnStatus run_once(const aclOpExecutor* handle, Executor* executor,
                          const Pointer* workspace) noexcept nogil:
    cdef int64_t shape[MAX_RANK]
    executor.is_claimed = True  # no other thread can get at it now
    cdef aclnnStatus status = run_unlocked(executor, workspace)
    executor.is_claimed = False
    if status != ACLNN_SUCCESS:
        return status
    cdef Tensor* out = <Tensor*>find_handle(executor.arguments[OUT], TENSOR_HANDLE)
    if finds_shape(&executor.call) and out != NULL:  # it may have been destroyed
        shrink_tensor(out, shape, result_shape(&executor.call, shape))
    mark_spent(handle)
    return ACLNN_SUCCESS


cdef public aclnnStatus pyascend_second_phase(
        const OpSignature* signature, void* address, uint64_t workspaceSize, aclOpExecutor* handle,
        aclrtStream stream) noexcept nogil:
    cdef Executor* executor
    enter(signature.second_phase)
    cdef Pointer workspace = locate(address)
    cdef aclnnStatus status = (
        find_executor(handle, &executor) or check_owner(executor, signature)
        or check_has_data(executor) or check_given_workspace(executor, &workspace, workspaceSize)
        or check_not_freed(executor) or check_stream(ACLNN_ERR_PARAM_INVALID, stream)
        or check_fill_value(executor))
    if status != ACLNN_SUCCESS:
        return leave(status)
    if executor.is_repeatable:
        return leave(run_repeatable(executor, &workspace))
    return leave(run_once(handle, executor, &workspace))
