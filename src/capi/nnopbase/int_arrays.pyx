"""Arrays of integers, which name a reduction's axes."""

from libc.stdint cimport SIZE_MAX, int64_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from capi.acl cimport (
    ACL_ERROR_INVALID_PARAM, ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR,
    ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS, aclIntArray, aclnnStatus,
)
from capi.ascendcl.entry cimport enter, leave, unlock
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport (
    INT_ARRAY_HANDLE, destroy_handle, find_handle, open_handle, refuse_handle,
)


cdef void* open_array(const int64_t* values, uint64_t size) noexcept nogil:
    """NULL if there is no memory."""
    if size >= SIZE_MAX // sizeof(int64_t):
        return NULL
    cdef size_t total = sizeof(IntArray) + size * sizeof(int64_t)
    cdef IntArray* array = <IntArray*>malloc(total)
    if array == NULL:
        return NULL
    array.size = size
    if size:
        memcpy(values_of(array), values, size * sizeof(int64_t))
    cdef void* handle = open_handle(INT_ARRAY_HANDLE, array, total)
    free(array)
    return handle


cdef aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) noexcept nogil:
    enter("aclCreateIntArray")
    cdef void* handle = open_array(value, 0 if value == NULL else size)
    if handle == NULL:
        refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
    unlock()
    return <aclIntArray*>handle


cdef aclnnStatus aclDestroyIntArray(const aclIntArray* array) noexcept nogil:
    if array == NULL:
        return ACLNN_SUCCESS
    enter("aclDestroyIntArray")
    return leave(destroy_handle(ACL_ERROR_INVALID_PARAM, "array", array, INT_ARRAY_HANDLE))


cdef aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) noexcept nogil:
    enter("aclGetIntArraySize")
    if array == NULL:
        return leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "array is null"))
    if size == NULL:
        return leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "size is null"))
    cdef const IntArray* found = <const IntArray*>find_handle(array, INT_ARRAY_HANDLE)
    if found == NULL:
        return leave(refuse_handle(ACLNN_ERR_PARAM_INVALID, "array", array, INT_ARRAY_HANDLE))
    size[0] = found.size
    return leave(ACLNN_SUCCESS)
