from libc.stdint cimport uint64_t

from capi.acl cimport aclIntArray, aclnnStatus, aclOpExecutor
from capi.nnopbase.executor cimport OpSignature


cdef extern from "capi/nnopbase/phases.h" nogil:
    aclnnStatus first_phase "pyascend_first_phase"(
        const OpSignature* signature, const void* const* operands, const aclIntArray* dim,
        int keepdim, uint64_t* workspaceSize, aclOpExecutor** executor) noexcept
