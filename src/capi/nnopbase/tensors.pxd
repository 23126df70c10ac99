from libc.stdint cimport int64_t, uint64_t

from capi.acl cimport aclDataType, aclFormat, aclnnStatus, aclScalar, aclTensor
from capi.ascendcl.blocks cimport Pointer, is_freed
from codes cimport NO_FAULT
from core.call.layout cimport UNKNOWN_SIZE, Layout, Room, check_layout
from core.call.view cimport shifted


cdef struct Tensor:
    Layout layout
    Pointer storage  # aclCreateTensor's `data`
    int data_type, format  # as they were given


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


cdef inline Room room_of(const Pointer* pointer) noexcept nogil:
    return Room(pointer.offset, UNKNOWN_SIZE if pointer.block == NULL else pointer.block_size)


cdef inline bint is_sound(const Tensor* tensor) noexcept nogil:
    """In its description, and in its memory as that is now."""
    cdef Room room = room_of(&tensor.storage)
    return check_layout(&tensor.layout, room) == NO_FAULT and not is_freed(&tensor.storage)


cdef inline char* first_element(const Tensor* tensor) noexcept nogil:
    """NULL if it has no memory yet."""
    if tensor.storage.address == NULL:
        return NULL
    return shifted(tensor.storage.address, tensor.layout.offset)
