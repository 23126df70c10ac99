"""Reads a view from a DLPack producer. The structs follow the DLPack 1.x ABI."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_IsValid, PyCapsule_SetName
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from codes cimport (
    BF16, BOOL, C64, C128, F16, F32, F64, I8, I16, I32, I64, NO_DTYPE, U8, U16, U32, U64, DType,
    itemsize_of,
)
from core.call.view cimport MAX_RANK, View, make_row_major, shifted
from pyascend._bindings.operand cimport Operand


class BadExport(Exception):
    """Its message completes a sentence that starts with the argument's name."""


class NotHostMemory(Exception):
    """Its message names the device."""


cdef enum:
    MAJOR_VERSION = 1
    FLAG_READ_ONLY = 1
    FLAG_COPIED = 2

cdef enum:  # DLDataTypeCode
    CODE_INT = 0
    CODE_UINT = 1
    CODE_FLOAT = 2
    CODE_BFLOAT = 4
    CODE_COMPLEX = 5
    CODE_BOOL = 6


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


cdef DType dtype_of(const Tensor* tensor) noexcept:
    cdef int code = tensor.type_code, bits = tensor.type_bits
    if tensor.type_lanes != 1:
        return NO_DTYPE
    if code == CODE_INT and bits in (8, 16, 32, 64):
        return I8 if bits == 8 else I16 if bits == 16 else I32 if bits == 32 else I64
    if code == CODE_UINT and bits in (8, 16, 32, 64):
        return U8 if bits == 8 else U16 if bits == 16 else U32 if bits == 32 else U64
    if code == CODE_FLOAT and bits in (16, 32, 64):
        return F16 if bits == 16 else F32 if bits == 32 else F64
    if code == CODE_BFLOAT and bits == 16:
        return BF16
    if code == CODE_COMPLEX and bits in (64, 128):
        return C64 if bits == 64 else C128
    return BOOL if code == CODE_BOOL and bits == 8 else NO_DTYPE


cpdef bint is_host_memory(int device_type) noexcept:
    return device_type in (1, 3, 11)  # the CPU, and pinned memory of CUDA and ROCm


cdef int fill_view(const Tensor* tensor, View* view) except -1:
    cdef bint is_empty = False
    cdef int axis
    if not is_host_memory(tensor.device_type):
        raise NotHostMemory(f"type {tensor.device_type}")
    if tensor.rank < 0 or (tensor.rank and tensor.shape == NULL):
        raise BadExport("exported a DLPack tensor without a shape")
    view.data = shifted(tensor.data, tensor.byte_offset)
    view.dtype, view.byte_swapped, view.rank = dtype_of(tensor), False, tensor.rank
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
