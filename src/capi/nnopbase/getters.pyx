"""The getters, which give back what a tensor or an array of integers was created with."""

from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport malloc
from libc.string cimport memcpy

from capi.acl cimport (
    ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS,
    aclDataType, aclFormat, aclIntArray, aclnnStatus, aclTensor,
)
from capi.ascendcl.entry cimport enter, leave, refuse, require_pointer
from capi.ascendcl.handles cimport INT_ARRAY_HANDLE, TENSOR_HANDLE, find_handle, require_handle
from capi.nnopbase.tensors cimport MAX_KEPT_RANK, IntArray, Tensor


cdef extern from * nogil:
    """
    /* C++'s operator new[](size_t, const std::nothrow_t&). It is weak, so C needs no libstdc++. */
    void *new_array(size_t size, const void *nothrow) __asm__("_ZnamRKSt9nothrow_t")
        __attribute__((weak));
    """
    void* (*new_array)(size_t size, const void* nothrow) noexcept


cdef aclnnStatus check(const aclTensor* tensor, const char* name, void* result) noexcept nogil:
    return (require_pointer(ACLNN_ERR_PARAM_NULLPTR, "tensor", tensor)
            or require_pointer(ACLNN_ERR_PARAM_NULLPTR, name, result)
            or require_handle(ACLNN_ERR_PARAM_INVALID, "tensor", tensor, TENSOR_HANDLE))


cdef inline Tensor* content(const aclTensor* tensor) noexcept nogil:
    return <Tensor*>find_handle(tensor, TENSOR_HANDLE)


cdef aclnnStatus give_copy(IntArray array, int64_t** values, uint64_t* count) noexcept nogil:
    """The caller frees it with `delete[]`, or with `free` in a program that has no C++."""
    if count == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "count is null")
    if array.size > MAX_KEPT_RANK:
        return refuse(ACLNN_ERR_PARAM_INVALID, "the rank is %lu; a tensor keeps at most %d axes",
                      array.size, MAX_KEPT_RANK)
    cdef char nothrow = 0
    cdef size_t size = array.size * sizeof(int64_t)
    cdef void* copy = new_array(size, &nothrow) if new_array != NULL else malloc(max(size, 1))
    if copy == NULL:
        return refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
    values[0], count[0] = <int64_t*>memcpy(copy, array.values, size), array.size
    return ACLNN_SUCCESS


cdef public aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** values,
                                        uint64_t* count) noexcept nogil:
    enter("aclGetViewShape")
    cdef aclnnStatus status = check(tensor, "values", values)
    return leave(status or give_copy(content(tensor).shape, values, count))


cdef public aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** values,
                                           uint64_t* count) noexcept nogil:
    enter("aclGetStorageShape")
    cdef aclnnStatus status = check(tensor, "values", values)
    return leave(status or give_copy(content(tensor).storage_shape, values, count))


cdef public aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** values,
                                          uint64_t* count) noexcept nogil:
    enter("aclGetViewStrides")
    cdef aclnnStatus status = check(tensor, "values", values)
    return leave(status or give_copy(content(tensor).strides, values, count))


cdef public aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) noexcept nogil:
    enter("aclGetViewOffset")
    cdef aclnnStatus status = check(tensor, "offset", offset)
    if status == ACLNN_SUCCESS:
        offset[0] = content(tensor).offset
    return leave(status)


cdef public aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) noexcept nogil:
    enter("aclGetFormat")
    cdef aclnnStatus status = check(tensor, "format", format)
    if status == ACLNN_SUCCESS:
        format[0] = <aclFormat>content(tensor).layout.format
    return leave(status)


cdef public aclnnStatus aclGetDataType(const aclTensor* tensor,
                                       aclDataType* dataType) noexcept nogil:
    enter("aclGetDataType")
    cdef aclnnStatus status = check(tensor, "dataType", dataType)
    if status == ACLNN_SUCCESS:
        dataType[0] = <aclDataType>content(tensor).data_type
    return leave(status)


cdef public aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) noexcept nogil:
    enter("aclGetRawTensorAddr")
    cdef aclnnStatus status = check(tensor, "addr", addr)
    if status == ACLNN_SUCCESS:
        addr[0] = content(tensor).storage.address
    return leave(status)


cdef public aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) noexcept nogil:
    enter("aclGetIntArraySize")
    cdef aclnnStatus status = (
        require_pointer(ACLNN_ERR_PARAM_NULLPTR, "array", array)
        or require_pointer(ACLNN_ERR_PARAM_NULLPTR, "size", size)
        or require_handle(ACLNN_ERR_PARAM_INVALID, "array", array, INT_ARRAY_HANDLE))
    if status == ACLNN_SUCCESS:
        size[0] = (<IntArray*>find_handle(array, INT_ARRAY_HANDLE)).size
    return leave(status)
