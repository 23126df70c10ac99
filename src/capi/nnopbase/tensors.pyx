"""Tensors, scalars and arrays of integers. The first phase that gets one judges it."""

from libc.stdint cimport SIZE_MAX, int64_t, uint64_t
from libc.stdlib cimport calloc, malloc
from libc.string cimport memcpy

from capi.acl cimport (
    ACLNN_ERR_PARAM_NULLPTR, aclDataType, aclFormat, aclIntArray, aclnnStatus, aclScalar,
    aclTensor, dtype_of,
)
from capi.ascendcl.blocks cimport locate
from capi.ascendcl.entry cimport enter, leave, refuse, unlock
from capi.ascendcl.handles cimport (
    INT_ARRAY_HANDLE, SCALAR_HANDLE, TENSOR_HANDLE, HandleKind, destroy_handle, open_handle,
)
from codes cimport DType, itemsize_of
from core.call.layout cimport GivenLayout, read_layout


cdef enum:
    MAX_RESULT_RANK = 2  # of a filter's result, for which every tensor has room


cdef void* leave_with_handle(HandleKind kind, void* content) noexcept nogil:
    cdef void* handle = open_handle(kind, content)
    unlock()
    return handle


# ---- Tensors ----

cdef void keep(IntArray* array, const int64_t* values, uint64_t size) noexcept nogil:
    array.size = size
    if values != NULL and size <= MAX_KEPT_RANK:
        memcpy(array.values, values, size * sizeof(int64_t))


cdef void set_layout(Tensor* tensor, const GivenLayout* given) noexcept nogil:
    cdef uint64_t stride = 1  # unsigned, as a tensor that will be refused may overflow it
    cdef int axis
    read_layout(&tensor.layout, given)
    keep(&tensor.shape, given.sizes, given.rank)
    keep(&tensor.strides, given.strides, given.rank)
    if given.strides == NULL and given.rank <= MAX_KEPT_RANK:
        for axis in reversed(range(<int>given.rank)):
            tensor.strides.values[axis] = stride
            stride *= <uint64_t>given.sizes[axis]


cdef public aclTensor* aclCreateTensor(
        const int64_t* viewDims, uint64_t viewRank, aclDataType dataType, const int64_t* strides,
        int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageRank,
        void* data) noexcept nogil:
    enter("aclCreateTensor")
    if viewDims == NULL and viewRank > 0:
        leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "viewDims is null, but its rank is %lu", viewRank))
        return NULL
    if storageDims == NULL and storageRank > 0:
        leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "storageDims is null, but its rank is %lu",
                     storageRank))
        return NULL
    cdef GivenLayout given = GivenLayout(
        sizes=viewDims, strides=strides, rank=viewRank, offset=offset,
        unit=itemsize_of(dtype_of(dataType)), dtype=dtype_of(dataType), format=format,
        storage_sizes=storageDims, storage_rank=storageRank)
    cdef uint64_t room = min(max(viewRank, storageRank, MAX_RESULT_RANK), MAX_KEPT_RANK)
    cdef Tensor* tensor = <Tensor*>malloc(sizeof(Tensor) + 3 * room * sizeof(int64_t))
    if tensor != NULL:
        tensor.data_type, tensor.offset, tensor.storage = dataType, offset, locate(data)
        tensor.shape.values = <int64_t*>(tensor + 1)
        tensor.strides.values = tensor.shape.values + room
        tensor.storage_shape.values = tensor.strides.values + room
        set_layout(tensor, &given)
        keep(&tensor.storage_shape, storageDims, storageRank)
    return <aclTensor*>leave_with_handle(TENSOR_HANDLE, tensor)


cdef void shrink_tensor(Tensor* tensor, const int64_t* shape, int rank) noexcept nogil:
    """To a result that was written densely from its start."""
    cdef DType dtype = tensor.layout.view.dtype
    cdef GivenLayout given = GivenLayout(
        sizes=shape, strides=NULL, rank=rank, offset=tensor.offset, unit=itemsize_of(dtype),
        dtype=dtype, format=tensor.layout.format, storage_sizes=NULL, storage_rank=0)
    set_layout(tensor, &given)
    keep(&tensor.storage_shape, shape, rank)


# ---- Scalars, and arrays of integers, which name a reduction's axes ----

cdef public aclScalar* aclCreateScalar(void* value, aclDataType dataType) noexcept nogil:
    enter("aclCreateScalar")
    if value == NULL:
        leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "value is null"))
        return NULL
    cdef Scalar* scalar = <Scalar*>calloc(1, sizeof(Scalar))
    if scalar != NULL:
        scalar.data_type = dataType
        memcpy(scalar.value, value, itemsize_of(dtype_of(dataType)))
    return <aclScalar*>leave_with_handle(SCALAR_HANDLE, scalar)


cdef public aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) noexcept nogil:
    cdef IntArray* array = NULL
    enter("aclCreateIntArray")
    if value == NULL:
        size = 0
    if size <= (SIZE_MAX - sizeof(IntArray)) // sizeof(int64_t):
        array = <IntArray*>malloc(sizeof(IntArray) + size * sizeof(int64_t))
    if array != NULL:
        array.size, array.values = size, <int64_t*>(array + 1)
        if size:
            memcpy(array.values, value, size * sizeof(int64_t))
    return <aclIntArray*>leave_with_handle(INT_ARRAY_HANDLE, array)


# ---- Destroying, which succeeds for NULL ----

cdef public aclnnStatus aclDestroyTensor(const aclTensor* tensor) noexcept nogil:
    enter("aclDestroyTensor")
    return leave(0 if tensor == NULL else destroy_handle("tensor", tensor, TENSOR_HANDLE))


cdef public aclnnStatus aclDestroyScalar(const aclScalar* scalar) noexcept nogil:
    enter("aclDestroyScalar")
    return leave(0 if scalar == NULL else destroy_handle("scalar", scalar, SCALAR_HANDLE))


cdef public aclnnStatus aclDestroyIntArray(const aclIntArray* array) noexcept nogil:
    enter("aclDestroyIntArray")
    return leave(0 if array == NULL else destroy_handle("array", array, INT_ARRAY_HANDLE))
