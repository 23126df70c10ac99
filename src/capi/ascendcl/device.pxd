from capi.acl cimport aclError, aclrtStream


cdef extern nogil:
    int require_settings "pyascend_require_settings"(int status, int* platform) noexcept
    aclError require_device() noexcept
    int check_stream "pyascend_check_stream"(int status, aclrtStream stream) noexcept
