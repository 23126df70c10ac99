from capi.acl cimport aclnnStatus
from capi.nnopbase.executor cimport Executor
from capi.nnopbase.tensors cimport Tensor
from codes cimport Fault


cdef extern nogil:
    aclnnStatus refuse_fault(const Executor* executor, Fault fault) noexcept
    aclnnStatus refuse_flaw(const char* name, const Tensor* tensor) noexcept
