cdef extern from "acl/acl.h" nogil:
    const char* aclGetRecentErrMsg() noexcept


cdef extern nogil:
    void set_caller(const char* name) noexcept
    int refuse "pyascend_refuse"(int status, const char* cause, ...) noexcept
