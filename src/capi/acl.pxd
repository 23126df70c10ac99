# The types and constants of the public headers. Each function is declared beside its definition.

from libc.stdint cimport int32_t, uint16_t


cdef extern from "acl/acl.h" nogil:
    ctypedef int aclError
    ctypedef void* aclrtStream
    ctypedef uint16_t aclFloat16

    enum:
        ACL_SUCCESS
        ACL_ERROR_INVALID_PARAM
        ACL_ERROR_REPEAT_INITIALIZE
        ACL_ERROR_REPEAT_FINALIZE
        ACL_ERROR_RT_PARAM_INVALID
        ACL_ERROR_RT_INVALID_DEVICEID
        ACL_ERROR_RT_CONTEXT_NULL
        ACL_ERROR_RT_MEMORY_ALLOCATION
        ACL_ERROR_RT_CONTEXT_RELEASE_ERROR

    ctypedef enum aclDataType:
        ACL_COMPLEX32, ACL_HIFLOAT8, ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E8M0
    ctypedef enum aclFormat:
        pass
    ctypedef enum aclrtMemcpyKind:
        pass
    ctypedef enum aclrtMemMallocPolicy:
        ACL_MEM_TYPE_LOW_BAND_WIDTH
        ACL_MEM_TYPE_HIGH_BAND_WIDTH
        ACL_MEM_ACCESS_USER_SPACE_READONLY
    ctypedef enum aclrtRunMode:
        ACL_HOST


cdef extern from "aclnn/aclnn_base.h" nogil:
    ctypedef int32_t aclnnStatus

    # A pointer to one of these is a handle, and is never followed: see ascendcl/handles.pyx.
    ctypedef struct aclTensor
    ctypedef struct aclScalar
    ctypedef struct aclIntArray
    ctypedef struct aclOpExecutor


cdef extern from "aclnn/opdev/op_errno.h" nogil:
    enum:
        ACLNN_SUCCESS
        ACLNN_ERR_PARAM_NULLPTR
        ACLNN_ERR_PARAM_INVALID
        ACLNN_ERR_RUNTIME_ERROR
        ACLNN_ERR_INNER
