from libc.stdint cimport uint64_t

from capi.acl cimport aclnnStatus, aclOpExecutor
from capi.nnopbase.executor cimport OpSignature


cdef extern from "aclnn/aclnn_base.h" nogil:
    aclnnStatus aclnnInit(const char* configPath) noexcept
    aclnnStatus aclnnFinalize() noexcept


cdef extern from "capi/nnopbase/phases.h" nogil:
    aclnnStatus first_phase "pyascend_first_phase"(
        const OpSignature* signature, const void* const* arguments, uint64_t* workspaceSize,
        aclOpExecutor** executor) noexcept
