from libc.stdint cimport int64_t, uint64_t

from capi.ascendcl.blocks cimport Pointer, is_freed
from codes cimport NO_FAULT
from core.call.layout cimport UNKNOWN_SIZE, Layout, Room, check_layout
from core.call.view cimport shifted


cdef enum:
    MAX_KEPT_RANK = 64  # a rank far above any real one is a mistake, so its array is not read


cdef struct IntArray:
    uint64_t size
    int64_t* values  # later in the same allocation


cdef struct Tensor:
    Layout layout
    Pointer storage  # aclCreateTensor's `data`
    # As they were given, for the getters.
    int data_type
    int64_t offset
    IntArray shape, strides, storage_shape


cdef struct Scalar:
    uint64_t value[2]  # room for a complex128
    int data_type


cdef extern nogil:
    void shrink_tensor(Tensor* tensor, const int64_t* shape, int rank) noexcept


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
