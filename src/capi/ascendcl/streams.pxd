from capi.acl cimport aclError, aclrtStream


cdef extern from "acl/acl.h" nogil:
    aclError aclrtCreateStream(aclrtStream* stream) noexcept
    aclError aclrtSynchronizeStream(aclrtStream stream) noexcept
    aclError aclrtDestroyStream(aclrtStream stream) noexcept


cdef extern nogil:
    int check_stream "pyascend_check_stream"(int status, aclrtStream stream) noexcept
