"""aclnn's own initialisation, which is optional: a first phase does all that it does."""

from capi.acl cimport ACLNN_ERR_PARAM_INVALID, ACLNN_SUCCESS, aclnnStatus
from capi.ascendcl.entry cimport enter, leave
from capi.ascendcl.settings cimport require_settings


cdef aclnnStatus aclnnInit(const char* configPath) noexcept nogil:
    enter("aclnnInit")
    return leave(require_settings(ACLNN_ERR_PARAM_INVALID))


cdef aclnnStatus aclnnFinalize() noexcept nogil:
    return ACLNN_SUCCESS
