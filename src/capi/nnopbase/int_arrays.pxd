from libc.stdint cimport int64_t, uint64_t

from capi.acl cimport aclIntArray, aclnnStatus


cdef struct IntArray:
    uint64_t size  # its values follow it in memory


cdef extern from "aclnn/aclnn_base.h" nogil:
    aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) noexcept
    aclnnStatus aclDestroyIntArray(const aclIntArray* array) noexcept
    aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) noexcept


cdef inline int64_t* values_of(const IntArray* array) noexcept nogil:
    return <int64_t*>(array + 1)
