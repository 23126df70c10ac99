"""The compiled half of Ascend C's LocalTensor: a part of an array, which the core can read."""

from libc.stdint cimport int64_t

from codes cimport NO_DTYPE, DType, itemsize_of
from core.ascendc_call cimport Tensor
from core.check cimport OperandInfo
from core.view cimport View, shifted
from pyascend._bindings.operand cimport Operand


cdef bint describe_operand(const OperandInfo* info, Tensor* tensor) noexcept:
    """Returns whether it is an immediate or can stand for a LocalTensor."""
    cdef const View* view = &info.view
    if view.dtype == NO_DTYPE or view.byte_swapped:
        return False
    tensor[0] = Tensor(data=view.data, dtype=view.dtype, size=1, start=0,
                       is_read_only=info.is_read_only or info.is_scalar,
                       is_immediate=info.is_scalar, is_huge_integer=False)
    if info.is_scalar:
        return True
    if view.rank != 1:
        return False
    tensor.size = view.shape[0]
    return tensor.size <= 1 or view.strides[0] == itemsize_of(view.dtype)


cdef class TensorBase:
    """A subclass words the errors, in `_checked_index`."""

    cdef bint is_usable(self) except -1:
        return self.whole is not None and self.whole.current_fault() is None

    cdef TensorBase copy(self):
        cdef TensorBase other = TensorBase.__new__(type(self))
        other.whole, other.part = self.whole, self.part
        return other

    def __getitem__(self, index):
        if not (type(index) is int and 0 <= index <= self.part.size and self.is_usable()):
            index = self._checked_index("[]", index, self.part.size)
        cdef TensorBase rest = self.copy()
        cdef int64_t skipped = index
        cdef int64_t advance = skipped * itemsize_of(self.part.dtype)
        rest.part.data = shifted(rest.part.data, advance)
        rest.part.start += advance
        rest.part.size -= skipped
        return rest

    def GetSize(self):
        """The number of elements from here to the end of the array."""
        return self.part.size

    @property
    def _whole(self):
        return self.whole

    @property
    def _start(self):
        return self.part.start

    @property
    def _dtype_code(self):
        return self.part.dtype

    def _adopt(self, Operand whole not None):
        """Returns False, and stays as it was, unless `whole` is 1-D and contiguous."""
        cdef Tensor part
        if self.whole is not None or not describe_operand(&whole.info, &part):
            return False
        self.whole, self.part = whole, part
        return True

    def _share(self, TensorBase other not None):
        if self.whole is None:
            self.whole, self.part = other.whole, other.part

    def _reinterpreted(self, DType dtype):
        cdef TensorBase other = self.copy()
        other.part.dtype = dtype
        other.part.size = self.part.size * itemsize_of(self.part.dtype) // itemsize_of(dtype)
        return other
