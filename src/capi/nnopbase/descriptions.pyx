"""Keeps aclCreateTensor's arguments for the getters, until a filter rewrites the shape."""

from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport malloc
from libc.string cimport memcpy

from capi.acl cimport (
    ACLNN_ERR_PARAM_INVALID, ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS,
    aclDataType, aclFormat, aclnnStatus, aclTensor,
)
from capi.ascendcl.entry cimport enter, leave
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport TENSOR_HANDLE, find_handle, open_handle, refuse_handle
from capi.nnopbase.tensors cimport Tensor
from codes cimport itemsize_of
from core.call.layout cimport GivenLayout, read_layout


cdef extern from * nogil:
    """
    /* C++'s operator new[](size_t, const std::nothrow_t&). It is weak, so C needs no libstdc++. */
    void *new_array(size_t size, const void *nothrow) __asm__("_ZnamRKSt9nothrow_t")
        __attribute__((weak));
    """
    void* (*new_array)(size_t size, const void* nothrow) noexcept


cdef enum:
    MAX_KEPT_RANK = 64  # a rank far above any real one is a mistake, so its array is not read
    MAX_RESULT_RANK = 2  # of a filter's result, for which every description has room


cdef enum Array:
    VIEW_SHAPE, VIEW_STRIDES, STORAGE_SHAPE
    ARRAY_COUNT


cdef struct Description:
    # The content of a tensor's handle. It is only as long as the values that it holds.
    Tensor tensor  # first, as the other files take the content for a Tensor
    int64_t offset
    uint64_t counts[<int>ARRAY_COUNT]
    int starts[<int>ARRAY_COUNT]  # in `values`
    int used
    int64_t values[<int>ARRAY_COUNT * MAX_KEPT_RANK]


# ---- Keeping ----

cdef void keep(Description* kept, Array array, const int64_t* values,
               uint64_t count) noexcept nogil:
    kept.counts[<int>array], kept.starts[<int>array] = count, kept.used
    if 0 < count <= MAX_KEPT_RANK:
        memcpy(&kept.values[kept.used], values, count * sizeof(int64_t))
        kept.used += count


cdef void set_row_major(int64_t* strides, const int64_t* shape, int rank) noexcept nogil:
    cdef uint64_t stride = 1  # unsigned, as a tensor that will be refused may overflow it
    cdef int axis
    for axis in reversed(range(rank)):
        strides[axis] = stride
        stride *= <uint64_t>shape[axis]


cdef aclTensor* open_tensor(
        const Tensor* tensor, const int64_t* viewDims, uint64_t viewRank, const int64_t* strides,
        int64_t offset, const int64_t* storageDims, uint64_t storageRank) noexcept nogil:
    """A handle to a copy of it all. Gives NULL, with a message, if there is no memory."""
    cdef Description kept
    cdef int64_t row_major[MAX_KEPT_RANK]
    if strides == NULL and viewRank <= MAX_KEPT_RANK:
        set_row_major(row_major, viewDims, viewRank)
        strides = row_major
    kept.tensor, kept.offset, kept.used = tensor[0], offset, 0
    keep(&kept, VIEW_SHAPE, viewDims, viewRank)
    keep(&kept, VIEW_STRIDES, strides, viewRank)
    keep(&kept, STORAGE_SHAPE, storageDims, storageRank)
    cdef int room = max(kept.used, <int>ARRAY_COUNT * MAX_RESULT_RANK)
    cdef size_t size = <char*>(kept.values + room) - <char*>&kept
    cdef void* handle = open_handle(TENSOR_HANDLE, &kept, size)
    if handle == NULL:
        refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
    return <aclTensor*>handle


cdef void shrink_tensor(const void* handle, const int64_t* shape, int rank) noexcept nogil:
    """To a result that was written densely from its start, unless it was destroyed since."""
    cdef Description* kept = <Description*>find_handle(handle, TENSOR_HANDLE)
    if kept == NULL:
        return
    cdef int64_t strides[MAX_RESULT_RANK]
    set_row_major(strides, shape, rank)
    kept.used = 0
    keep(kept, VIEW_SHAPE, shape, rank)
    keep(kept, VIEW_STRIDES, strides, rank)
    keep(kept, STORAGE_SHAPE, shape, rank)
    cdef GivenLayout given = GivenLayout(
        sizes=shape, strides=NULL, rank=rank, offset=kept.offset,
        unit=itemsize_of(kept.tensor.layout.view.dtype), dtype=kept.tensor.layout.view.dtype,
        format=kept.tensor.format, storage_sizes=NULL, storage_rank=0)
    read_layout(&kept.tensor.layout, &given)


# ---- The getters ----

cdef aclnnStatus find(const aclTensor* tensor, const char* result_name, const void* result,
                      const Description** kept) noexcept nogil:
    if tensor == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "tensor is null")
    if result == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "%s is null", result_name)
    kept[0] = <const Description*>find_handle(tensor, TENSOR_HANDLE)
    if kept[0] == NULL:
        return refuse_handle(ACLNN_ERR_PARAM_INVALID, "tensor", tensor, TENSOR_HANDLE)
    return ACLNN_SUCCESS


cdef void* allocate_for_caller(size_t size) noexcept nogil:
    """The caller frees it with `delete[]`, or with `free` in a program that has no C++."""
    cdef char nothrow = 0
    return new_array(size, &nothrow) if new_array != NULL else malloc(max(size, 1))


cdef aclnnStatus get_array(const aclTensor* tensor, Array array, int64_t** values,
                           uint64_t* count) noexcept nogil:
    cdef const Description* kept
    if count == NULL:
        return refuse(ACLNN_ERR_PARAM_NULLPTR, "count is null")
    cdef aclnnStatus status = find(tensor, "values", values, &kept)
    if status != ACLNN_SUCCESS:
        return status
    cdef uint64_t rank = kept.counts[<int>array]
    if rank > MAX_KEPT_RANK:
        return refuse(ACLNN_ERR_PARAM_INVALID, "the rank is %lu; a tensor keeps at most %d axes",
                      rank, MAX_KEPT_RANK)
    cdef void* copy = allocate_for_caller(rank * sizeof(int64_t))
    if copy == NULL:
        return refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
    memcpy(copy, kept.values + kept.starts[<int>array], rank * sizeof(int64_t))
    values[0], count[0] = <int64_t*>copy, rank
    return ACLNN_SUCCESS


cdef aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** values,
                                 uint64_t* count) noexcept nogil:
    enter("aclGetViewShape")
    return leave(get_array(tensor, VIEW_SHAPE, values, count))


cdef aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** values,
                                    uint64_t* count) noexcept nogil:
    enter("aclGetStorageShape")
    return leave(get_array(tensor, STORAGE_SHAPE, values, count))


cdef aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** values,
                                   uint64_t* count) noexcept nogil:
    enter("aclGetViewStrides")
    return leave(get_array(tensor, VIEW_STRIDES, values, count))


cdef aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) noexcept nogil:
    cdef const Description* kept
    enter("aclGetViewOffset")
    cdef aclnnStatus status = find(tensor, "offset", offset, &kept)
    if status == ACLNN_SUCCESS:
        offset[0] = kept.offset
    return leave(status)


cdef aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) noexcept nogil:
    cdef const Description* kept
    enter("aclGetFormat")
    cdef aclnnStatus status = find(tensor, "format", format, &kept)
    if status == ACLNN_SUCCESS:
        format[0] = <aclFormat>kept.tensor.format
    return leave(status)


cdef aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) noexcept nogil:
    cdef const Description* kept
    enter("aclGetDataType")
    cdef aclnnStatus status = find(tensor, "dataType", dataType, &kept)
    if status == ACLNN_SUCCESS:
        dataType[0] = <aclDataType>kept.tensor.data_type
    return leave(status)


cdef aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) noexcept nogil:
    cdef const Description* kept
    enter("aclGetRawTensorAddr")
    cdef aclnnStatus status = find(tensor, "addr", addr, &kept)
    if status == ACLNN_SUCCESS:
        addr[0] = kept.tensor.storage.address
    return leave(status)
