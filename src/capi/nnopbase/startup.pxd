from capi.acl cimport aclnnStatus


cdef extern from "aclnn/aclnn_base.h" nogil:
    aclnnStatus aclnnInit(const char* configPath) noexcept
    aclnnStatus aclnnFinalize() noexcept
