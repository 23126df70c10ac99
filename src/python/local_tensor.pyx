"""The compiled half of Ascend C's LocalTensor: a part of an array, which the core can read."""

cimport numpy as cnp
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from libc.stdint cimport int64_t, uint64_t

from codes cimport NO_DTYPE, DType, itemsize_of
from core.ascendc.call cimport Tensor
from core.call.check cimport OperandInfo
from core.call.view cimport View, shifted
from pyascend._bindings.operand cimport Operand, numpy_dtype

cnp.import_array()


cdef int64_t start_in_memory(object array) except? -1:
    """How many bytes a view starts into the array, buffer or torch storage that it was cut from."""
    cdef cnp.ndarray part
    if cnp.PyArray_Check(array):
        part = <cnp.ndarray>array
        base = cnp.get_array_base(part)
        if base is None:
            return 0
        if cnp.PyArray_Check(base):
            return part.data - (<cnp.ndarray>base).data + start_in_memory(base)
        return start_in_memory(base)
    if type(array) is memoryview and array.obj is not None:
        whole = memoryview(array.obj)
        return (<char*>PyMemoryView_GET_BUFFER(array).buf
                - <char*>PyMemoryView_GET_BUFFER(whole).buf + start_in_memory(array.obj))
    if hasattr(array, "storage_offset"):
        return array.storage_offset() * array.element_size()
    return 0


cdef bint describe_operand(const OperandInfo* info, object array, Tensor* tensor) except -1:
    """Returns whether it is an immediate or can stand for a LocalTensor."""
    cdef const View* view = &info.view
    if view.dtype == NO_DTYPE or view.byte_swapped:
        return False
    tensor[0] = Tensor(data=view.data, dtype=view.dtype, size=1, start=0, array_start=0,
                       is_read_only=info.is_read_only or info.is_scalar,
                       is_immediate=info.is_scalar, is_huge_integer=False)
    if info.is_scalar:
        return True
    if view.rank != 1:
        return False
    tensor.size, tensor.array_start = view.shape[0], start_in_memory(array)
    return tensor.size <= 1 or view.strides[0] == itemsize_of(view.dtype)


cdef class TensorBase:
    """The subclass LocalTensor supplies the array, and `_checked_index` for unusual indices."""

    cdef str why_unsound_now(self):
        if self.whole is None:
            return "is None or an uninitialised LocalTensor"
        cdef cnp.ndarray array = <cnp.ndarray>self.whole.owner
        if (array.data != self.whole.source_data
                or <uint64_t>cnp.PyArray_NBYTES(array) != self.whole.source_bytes):
            return "wraps an array that has since been resized; wrap it again"
        return self.whole.why_unsound_now()

    cdef bint is_read_only(self) noexcept:
        return self.part.is_read_only or not cnp.PyArray_ISWRITEABLE(<cnp.ndarray>self.whole.owner)

    cdef TensorBase copy(self):
        cdef type subclass = type(self)
        cdef TensorBase other = subclass.__new__(subclass)
        other.whole, other.part = self.whole, self.part
        return other

    cdef int64_t index(self, str method, index, int64_t highest) except -1:
        if type(index) is int and 0 <= index <= highest and self.why_unsound_now() is None:
            return index
        return self._checked_index(method, index, highest)

    def __getitem__(self, index):
        cdef int64_t skipped = self.index("[]", index, self.part.size)
        cdef int64_t advance = skipped * itemsize_of(self.part.dtype)
        cdef TensorBase rest = self.copy()
        rest.part.data = shifted(rest.part.data, advance)
        rest.part.start += advance
        rest.part.size -= skipped
        return rest

    def GetSize(self):
        """The number of elements from here to the end of the array."""
        return self.part.size

    def GetValue(self, index):
        """The element at `index`."""
        index = self.index(".GetValue", index, self.part.size - 1)
        return self._elements()[index]

    @property
    def _whole(self):
        return self.whole

    @property
    def _why_unsound(self):
        """Completes a sentence that starts with the tensor's name; None if it is fit for use."""
        return self.why_unsound_now()

    def _adopt(self, Operand whole not None):
        """Wraps `whole` and returns True, if it describes a 1-D contiguous ndarray."""
        cdef Tensor part
        if self.whole is not None or not cnp.PyArray_Check(whole.owner):
            return False
        if not describe_operand(&whole.info, whole.owner, &part):
            return False
        self.whole, self.part = whole, part
        return True

    def _share(self, TensorBase other not None):
        if self.whole is None:
            self.whole, self.part = other.whole, other.part

    def _elements(self):
        """As a NumPy array over the same memory."""
        self.index("", 0, 0)
        return cnp.ndarray(self.part.size, numpy_dtype(self.part.dtype), self.whole.owner,
                           self.part.start)

    def _reinterpreted(self, DType dtype):
        cdef TensorBase other = self.copy()
        other.part.dtype = dtype
        other.part.size = self.part.size * itemsize_of(self.part.dtype) // itemsize_of(dtype)
        return other
