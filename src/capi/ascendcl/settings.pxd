cdef extern from "acl/acl.h" nogil:
    const char* aclrtGetSocName() noexcept


cdef extern nogil:
    int require_settings "pyascend_require_settings"(int status) noexcept
    int current_platform "pyascend_current_platform"() noexcept
    void forget_platform() noexcept
