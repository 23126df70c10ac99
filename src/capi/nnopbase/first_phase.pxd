from libc.stdint cimport uint64_t

from capi.acl cimport aclnnStatus, aclOpExecutor
from capi.nnopbase.executor cimport OpSignature


cdef extern from "capi/nnopbase/phases.h" nogil:
    aclnnStatus first_phase "pyascend_first_phase"(
        const OpSignature* signature, const void* self, const void* other, const void* out,
        uint64_t* workspaceSize, aclOpExecutor** executor) noexcept
