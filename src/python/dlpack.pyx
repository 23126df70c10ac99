"""Reads a view from a DLPack producer. The structs follow the DLPack 1.x ABI."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_SetName
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from codes cimport NO_DTYPE, DType, itemsize_of
from core.call.view cimport MAX_RANK, View, make_row_major, shifted
from pyascend._bindings.operand cimport Operand

from pyascend._rules import dtypes


class BadExport(Exception):
    """Its message completes a sentence that starts with the argument's name."""


cdef enum:
    MAJOR_VERSION = 1
    FLAG_READ_ONLY = 1
    FLAG_COPIED = 2

cdef dict TYPE_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
cdef dict DTYPES = {  # by the fields of a DLDataType: its code, bits and lanes
    (TYPE_CODES[dtype.numpy_name.rstrip("0123456789")], 8 * dtype.itemsize, 1): dtype.value
    for dtype in dtypes.ALL
}


cdef struct Tensor:  # DLTensor
    char* data
    int32_t device_type, device_id, rank
    uint8_t type_code, type_bits
    uint16_t type_lanes
    int64_t* shape
    int64_t* strides  # in elements; NULL for row-major
    uint64_t byte_offset

cdef struct LegacyTensor:  # DLManagedTensor, from before DLPack 1.0
    Tensor tensor
    void* context
    void (*deleter)(LegacyTensor*) noexcept

cdef struct VersionedTensor:  # DLManagedTensorVersioned; only the first three lines never change
    uint32_t major, minor
    void* context
    void (*deleter)(VersionedTensor*) noexcept
    uint64_t flags
    Tensor tensor


cpdef bint is_host_memory(int device_type) noexcept:
    return device_type in (1, 3, 11)  # the CPU, and pinned memory of CUDA and ROCm


cdef int fill_view(const Tensor* tensor, View* view) except -1:
    cdef bint is_empty = False
    cdef int axis
    if not is_host_memory(tensor.device_type):
        raise BadExport(f"is on device type {tensor.device_type}; move it to the CPU first")
    if tensor.rank < 0 or (tensor.rank and tensor.shape == NULL):
        raise BadExport("exported a DLPack tensor without a shape")
    view.data = shifted(tensor.data, tensor.byte_offset)
    view.dtype = <DType><int>DTYPES.get((tensor.type_code, tensor.type_bits, tensor.type_lanes),
                                        NO_DTYPE)
    view.byte_swapped, view.rank = False, tensor.rank
    if tensor.rank > MAX_RANK:
        return 0
    for axis in range(tensor.rank):
        view.shape[axis] = tensor.shape[axis]
        is_empty |= view.shape[axis] == 0
        if view.shape[axis] < 0:
            raise BadExport("exported a DLPack tensor with a negative size")
        if tensor.strides:
            view.strides[axis] = <uint64_t>tensor.strides[axis] * itemsize_of(view.dtype)
    if not tensor.strides:
        make_row_major(view)
    if tensor.data == NULL and not is_empty:
        raise BadExport("has elements but no memory")
    return 0


@cython.final
@cython.no_gc_clear
cdef class ManagedTensor:
    """Owns what a capsule held. As DLPack asks, it renames the capsule, and calls the deleter."""

    cdef LegacyTensor* legacy  # one of these two is set
    cdef VersionedTensor* versioned
    cdef object producer  # the deleter may need it

    def __cinit__(self, capsule, producer):
        self.producer = producer
        if PyCapsule_IsValid(capsule, "dltensor"):
            self.legacy = <LegacyTensor*>PyCapsule_GetPointer(capsule, "dltensor")
            PyCapsule_SetName(capsule, "used_dltensor")
        elif PyCapsule_IsValid(capsule, "dltensor_versioned"):
            self.versioned = <VersionedTensor*>PyCapsule_GetPointer(capsule, "dltensor_versioned")
            PyCapsule_SetName(capsule, "used_dltensor_versioned")
        else:
            raise ValueError("its __dlpack__ gave no DLPack capsule, or one that is already used")

    def __dealloc__(self):
        if self.legacy and self.legacy.deleter:
            self.legacy.deleter(self.legacy)
        if self.versioned and self.versioned.deleter:
            self.versioned.deleter(self.versioned)

    @property
    def is_versioned(self):
        return self.versioned != NULL

    @property
    def is_copy(self):
        """Whether the producer says that it copied the data for this export."""
        return self.versioned != NULL and self.versioned.flags & FLAG_COPIED != 0


def from_capsule(capsule, producer=None):
    """Consumes the capsule. The operand's owner is a ManagedTensor."""
    cdef ManagedTensor managed = ManagedTensor(capsule, producer)
    cdef VersionedTensor* versioned = managed.versioned
    cdef Operand operand = Operand.__new__(Operand)
    if versioned == NULL:
        fill_view(&managed.legacy.tensor, &operand.info.view)
    elif versioned.major == MAJOR_VERSION:
        fill_view(&versioned.tensor, &operand.info.view)
        if versioned.flags & FLAG_READ_ONLY:
            operand.why_read_only = "is read-only"
    else:
        raise BadExport(f"exported DLPack version {versioned.major}; pyascend reads 0 and 1")
    operand.owner = managed
    return operand
