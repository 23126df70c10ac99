from libc.stdint cimport int64_t, uint64_t

from capi.acl cimport aclDataType, aclFormat, aclnnStatus, aclScalar, aclTensor
from capi.ascendcl.blocks cimport Pointer
from core.call.view cimport Span, View, shifted


cdef enum Flaw:  # what is wrong with a tensor, beyond what the core checks
    NO_FLAW
    NEGATIVE_SIZE
    NEGATIVE_STORAGE_SIZE
    UNKNOWN_FORMAT
    PRIVATE_FORMAT
    TOO_LARGE  # a size or a reach overflows
    OUTSIDE_STORAGE  # as storageDims gives it
    OUTSIDE_BLOCK
    FREED


cdef struct Placement:
    # Where a tensor's elements are. The numbers are bytes from `storage`.
    Pointer storage  # aclCreateTensor's `data`
    int64_t offset  # of the element whose indices are all 0
    Span reach  # (0, 0) if it is empty


cdef struct Tensor:
    View view
    Placement placement
    int64_t storage_size  # in bytes; negative if storageDims was not given
    int data_type, format  # as they were given
    Flaw flaw  # one that does not depend on its memory


cdef struct Scalar:
    uint64_t value[2]  # room for a complex128
    int data_type


cdef extern from "aclnn/aclnn_base.h" nogil:
    aclTensor* aclCreateTensor(
        const int64_t* viewDims, uint64_t viewRank, aclDataType dataType, const int64_t* strides,
        int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageRank,
        void* data) noexcept
    aclScalar* aclCreateScalar(void* value, aclDataType dataType) noexcept
    aclnnStatus aclDestroyTensor(const aclTensor* tensor) noexcept
    aclnnStatus aclDestroyScalar(const aclScalar* scalar) noexcept
    aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) noexcept


cdef extern nogil:
    Flaw find_flaw(const Tensor* tensor) noexcept


cdef inline char* first_element(const Placement* placement) noexcept nogil:
    """NULL if it has no memory yet."""
    if placement.storage.address == NULL:
        return NULL
    return shifted(placement.storage.address, placement.offset)
