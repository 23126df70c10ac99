from libc.stdint cimport int64_t, uint64_t

from capi.acl cimport aclDataType, aclFormat, aclnnStatus, aclTensor
from capi.nnopbase.tensors cimport Tensor


cdef extern from "aclnn/aclnn_base.h" nogil:
    aclnnStatus aclGetViewShape(const aclTensor*, int64_t** values, uint64_t* count) noexcept
    aclnnStatus aclGetStorageShape(const aclTensor*, int64_t** values, uint64_t* count) noexcept
    aclnnStatus aclGetViewStrides(const aclTensor*, int64_t** values, uint64_t* count) noexcept
    aclnnStatus aclGetViewOffset(const aclTensor*, int64_t* offset) noexcept
    aclnnStatus aclGetFormat(const aclTensor*, aclFormat* format) noexcept
    aclnnStatus aclGetDataType(const aclTensor*, aclDataType* dataType) noexcept
    aclnnStatus aclGetRawTensorAddr(const aclTensor*, void** addr) noexcept


cdef extern nogil:
    aclTensor* open_tensor(
        const Tensor* tensor, const int64_t* viewDims, uint64_t viewRank, const int64_t* strides,
        int64_t offset, const int64_t* storageDims, uint64_t storageRank) noexcept
    void shrink_tensor(const void* handle, const int64_t* shape, int rank) noexcept
