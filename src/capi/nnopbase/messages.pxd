from capi.acl cimport aclnnStatus
from capi.nnopbase.executor cimport Executor, OpSignature
from capi.nnopbase.tensors cimport Tensor
from codes cimport Fault
from core.call.messages cimport Wording


cdef extern nogil:
    Wording wording_for(const OpSignature* signature) noexcept
    aclnnStatus refuse_fault(const Executor* executor, Fault fault) noexcept
    aclnnStatus refuse_tensor(const char* name, const Tensor* tensor) noexcept
