"""Tensors and scalars. Creating one only describes it: the first phase that gets it judges it."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from capi.acl cimport (
    ACL_ERROR_INVALID_PARAM, ACLNN_ERR_PARAM_NULLPTR, ACLNN_ERR_RUNTIME_ERROR, ACLNN_SUCCESS,
    aclDataType, aclFormat, aclnnStatus, aclScalar, aclTensor,
)
from capi.ascendcl.blocks cimport locate
from capi.ascendcl.dtypes cimport aclDataTypeSize
from capi.ascendcl.entry cimport enter, leave, unlock
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport SCALAR_HANDLE, TENSOR_HANDLE, destroy_handle, open_handle
from capi.nnopbase.descriptions cimport open_tensor
from capi.tables cimport dtype_of
from codes cimport itemsize_of
from core.call.layout cimport GivenLayout, read_layout


cdef aclTensor* aclCreateTensor(
        const int64_t* viewDims, uint64_t viewRank, aclDataType dataType, const int64_t* strides,
        int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageRank,
        void* data) noexcept nogil:
    cdef Tensor tensor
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
    read_layout(&tensor.layout, &given)
    tensor.data_type, tensor.format, tensor.storage = dataType, format, locate(data)
    cdef aclTensor* handle = open_tensor(&tensor, viewDims, viewRank, strides, offset, storageDims,
                                         storageRank)
    unlock()
    return handle


cdef aclScalar* aclCreateScalar(void* value, aclDataType dataType) noexcept nogil:
    cdef Scalar scalar
    enter("aclCreateScalar")
    if value == NULL:
        leave(refuse(ACLNN_ERR_PARAM_NULLPTR, "value is null"))
        return NULL
    memset(&scalar, 0, sizeof(scalar))
    memcpy(scalar.value, value, aclDataTypeSize(dataType))
    scalar.data_type = dataType
    cdef void* handle = open_handle(SCALAR_HANDLE, &scalar, sizeof(scalar))
    if handle == NULL:
        refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
    unlock()
    return <aclScalar*>handle


cdef aclnnStatus aclDestroyTensor(const aclTensor* tensor) noexcept nogil:
    if tensor == NULL:
        return ACLNN_SUCCESS
    enter("aclDestroyTensor")
    return leave(destroy_handle(ACL_ERROR_INVALID_PARAM, "tensor", tensor, TENSOR_HANDLE))


cdef aclnnStatus aclDestroyScalar(const aclScalar* scalar) noexcept nogil:
    if scalar == NULL:
        return ACLNN_SUCCESS
    enter("aclDestroyScalar")
    return leave(destroy_handle(ACL_ERROR_INVALID_PARAM, "scalar", scalar, SCALAR_HANDLE))
