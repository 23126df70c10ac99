from libc.stdint cimport uint64_t

from capi.acl cimport aclnnStatus, aclOpExecutor, aclrtStream
from capi.nnopbase.executor cimport OpSignature


cdef extern from "capi/nnopbase/phases.h" nogil:
    aclnnStatus second_phase "pyascend_second_phase"(
        const OpSignature* signature, void* workspace, uint64_t workspaceSize,
        aclOpExecutor* executor, aclrtStream stream) noexcept
