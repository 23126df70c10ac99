"""Refuses a call in the core's words, to which it adds what only this front end knows."""

from capi.acl cimport ACLNN_ERR_PARAM_INVALID, aclnnStatus, data_type_name
from capi.ascendcl.blocks cimport is_freed
from capi.ascendcl.entry cimport refuse
from capi.ascendcl.handles cimport TENSOR_HANDLE, find_handle
from capi.nnopbase.executor cimport Executor, OpSignature
from capi.nnopbase.tensors cimport Tensor, room_of
from codes cimport NO_DTYPE, UNSOUND_MEMORY, Fault
from core.call.check cimport OperandInfo
from core.call.layout cimport word_layout_fault
from core.call.messages cimport Wording, word_fault
from core.call.text cimport MESSAGE_BYTES, Text, empty_text, say


cdef Wording wording_for(const OpSignature* signature) noexcept nogil:
    cdef Wording wording
    cdef int i
    for i in range(signature.operand_count):
        wording.names[i] = signature.names[i]
    wording.axes_name, wording.detail = "dim", ""
    return wording


cdef void say_why_unsound(Text* text, const Tensor* tensor) noexcept nogil:
    if is_freed(&tensor.storage):
        say(text, "has memory that was freed")
    else:
        word_layout_fault(text, &tensor.layout, room_of(&tensor.storage))


cdef void say_data_type(Text* text, int data_type) noexcept nogil:
    if data_type_name(data_type) == NULL:
        say(text, "%d (no aclDataType)", data_type)
    else:
        say(text, "%s", data_type_name(data_type))


cdef aclnnStatus refuse_tensor(const char* name, const Tensor* tensor) noexcept nogil:
    """For one that is not sound."""
    cdef char chars[MESSAGE_BYTES]
    cdef Text why = empty_text(chars, sizeof(chars))
    say_why_unsound(&why, tensor)
    return refuse(ACLNN_ERR_PARAM_INVALID, "%s %s", name, chars)


cdef aclnnStatus refuse_fault(const Executor* executor, Fault fault) noexcept nogil:
    """A fault in a dtype or in memory comes in the first phase, while the tensors are live."""
    cdef int culprit = executor.call.culprit
    cdef const OperandInfo* operand = &executor.call.operands[culprit]
    cdef const Tensor* tensor = <Tensor*>find_handle(executor.arguments[culprit], TENSOR_HANDLE)
    cdef char detail_chars[MESSAGE_BYTES]
    cdef char cause_chars[MESSAGE_BYTES]
    cdef Text detail = empty_text(detail_chars, sizeof(detail_chars))
    cdef Text cause = empty_text(cause_chars, sizeof(cause_chars))
    if fault == UNSOUND_MEMORY:
        say_why_unsound(&detail, tensor)
    elif operand.view.dtype == NO_DTYPE:
        say_data_type(&detail, executor.scalar.data_type if operand.is_scalar else tensor.data_type)
    cdef Wording wording = wording_for(executor.signature)
    wording.detail = detail_chars
    word_fault(&cause, &executor.call, fault, &wording)
    return refuse(ACLNN_ERR_PARAM_INVALID, "%s", cause_chars)
