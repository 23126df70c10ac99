"""Ascend C's LocalTensor, over host memory."""

cimport cython
from cpython.number cimport PyNumber_Index
from libc.stdint cimport int64_t

from codes cimport NO_DTYPE, itemsize_of
from core.view cimport View
from pyascend._bindings.operand cimport Operand, from_plain
from pyascend._bindings.torch_tensors cimport mark_written

import numpy as np

from pyascend._errors import AscendCError, Refusal
from pyascend._interop.borrowing import borrow
from pyascend._interop.reading import Use, read


cdef int check_sound(Operand operand, str name) except -1:
    fault = operand.current_fault()
    if fault is not None:
        raise Refusal(f"{name} {fault}")
    return 0


cpdef object bounded(object value, str name, object highest):
    """`value` as an int from 0 to `highest`."""
    try:
        number = value if type(value) is int else PyNumber_Index(value)
    except TypeError:
        raise Refusal(f"{name} is {value!r}; it must be an integer") from None
    if not 0 <= number <= highest:
        found = number if number.bit_length() <= 128 else f"an int of {number.bit_length()} bits"
        raise Refusal(f"{name} is {found}, outside its range of 0 to {highest}")
    return number


cdef LocalTensor as_local(object value, str name, object use):
    """For the length of one call. An immediate comes back with `whole.info.is_scalar` set."""
    cdef LocalTensor tensor
    if type(value) is LocalTensor and (<LocalTensor>value).whole is not None:
        check_sound((<LocalTensor>value).whole, name)
        return <LocalTensor>value
    if value is None or type(value) is LocalTensor:
        raise Refusal(f"{name} is None or an uninitialised LocalTensor")
    tensor = LocalTensor.__new__(LocalTensor)
    cdef Operand whole = from_plain(value)
    tensor.adopt(read(value, name, use) if whole is None else whole, name)
    return tensor


@cython.final
@cython.freelist(4)
cdef class LocalTensor:
    """LocalTensor(array)

    A 1-D contiguous array, not copied, and taken to start on a 32-byte boundary.
    `t[i]` is the tensor that starts `i` elements further on, as in Ascend C.
    """

    def __init__(self, array):
        cdef Operand whole
        if self.whole is not None:  # a call in another thread may be using its memory
            raise AscendCError("LocalTensor: it already has an array")
        try:
            if type(array) is LocalTensor:  # keeps its place in the array, and so its alignment
                self.take_rest(as_local(array, "array", Use.BORROWED), 0)
                return
            borrowed = borrow(array, "array")
            whole = read(borrowed.array, "array", Use.BORROWED)
            whole.torch_tensor = borrowed.torch_tensor
            self.adopt(whole, "array")
        except Refusal as refusal:
            raise AscendCError(f"LocalTensor: {refusal}") from None

    cdef int adopt(self, Operand whole, str name) except -1:
        cdef View* view = &whole.info.view
        check_sound(whole, name)
        if view.dtype == NO_DTYPE or view.byte_swapped:
            raise Refusal(f"{name} has dtype {whole.dtype}; "
                          "it must be a number in native byte order")
        if not whole.info.is_scalar and (view.rank != 1 or (
                view.shape[0] > 1 and view.strides[0] != itemsize_of(view.dtype))):
            raise Refusal(f"{name} has shape {whole.shape} and strides {whole.strides} bytes; "
                          "a LocalTensor is 1-D and contiguous")
        self.whole, self.data, self.size = whole, view.data, view.shape[0] if view.rank else 1
        return 0

    cdef void take_rest(self, LocalTensor other, int64_t skipped) noexcept:
        cdef int64_t advance = skipped * itemsize_of(other.whole.info.view.dtype)
        self.whole, self.size = other.whole, other.size - skipped
        self.data, self.start = other.data + advance, other.start + advance

    def _index(self, str method, index, int64_t highest):
        try:
            as_local(self, "self", Use.BORROWED)
            return bounded(index, "the index", highest)
        except Refusal as refusal:
            raise AscendCError(f"LocalTensor{method}: {refusal}") from None

    def __getitem__(self, index):
        cdef LocalTensor rest = LocalTensor.__new__(LocalTensor)
        rest.take_rest(self, self._index("[]", index, self.size))
        return rest

    def __iter__(self):
        raise TypeError("t[i] is a LocalTensor, not an element; iterate over numpy.asarray(t)")

    def __array__(self, dtype=None, copy=None):
        self._index(".__array__", 0, 0)
        whole = self.whole.as_array()
        part = whole[len(whole) - self.size:]
        return np.asarray(part, dtype) if copy is None else np.array(part, dtype, copy=copy)

    def __repr__(self):
        return f"LocalTensor({np.asarray(self)!r})"

    def GetSize(self):
        """The number of elements from here to the end of the array."""
        return self.size

    def GetValue(self, index):
        """The element at `index`."""
        return np.asarray(self)[self._index(".GetValue", index, self.size - 1)]

    def SetValue(self, index, value):
        """Set the element at `index`. An integer must fit the width, signed or unsigned."""
        index = self._index(".SetValue", index, self.size - 1)
        elements = np.asarray(self)
        try:
            if elements.dtype.kind in "iu":
                value, bits = PyNumber_Index(value), 8 * elements.itemsize
                if not -(1 << (bits - 1)) <= value < 1 << bits:
                    raise ValueError(f"it does not fit {bits} bits, signed or unsigned")
                elements, value = elements.view(f"u{elements.itemsize}"), value % (1 << bits)
            elements[index] = value
        except (TypeError, ValueError, OverflowError) as error:
            raise AscendCError(f"LocalTensor.SetValue: cannot store {value!r}: {error}") from None
        mark_written(self.whole.torch_tensor)
