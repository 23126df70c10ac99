# The types and constants of the public headers. Their functions are defined as `cdef public`, and
# the C compiler holds each to its header.

from libc.stdint cimport int32_t, uint16_t

from codes cimport DType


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


cdef extern from "c_tables.h" nogil:  # from src/codegen/c_constants.py
    DType dtype_of(int data_type)  # of an aclDataType; NO_DTYPE if no operator takes it

    # Each gives NULL for a value that is not a member.
    const char* status_name(int status)
    const char* data_type_name(int data_type)
    const char* memcpy_kind_name(int kind)
    const char* malloc_policy_name(int policy)

    const char** SOC_NAMES  # by platform
