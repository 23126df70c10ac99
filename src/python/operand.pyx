"""An operand is a view with its owner. This module also translates between views and NumPy."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from codes cimport BF16, BOOL, F64, I64, NO_DTYPE, U64, DType, is_real, itemsize_of
from core.call.check cimport OperandInfo, describe_scalar, describe_tensor
from core.call.view cimport MAX_RANK, View, element_count, flat_length, shifted

import numpy as np

from pyascend._rules import dtypes

cnp.import_array()


cdef extern from "numpy/arrayobject.h":
    object PyArray_NewFromDescr(type subtype, cnp.dtype stolen, int rank, const void* shape,
                                const void* strides, void* data, int flags, void* template)
    object PyArray_FromScalar(object scalar, void* dtype)


cdef enum:
    BUILTIN_TYPE_NUMBERS = 24

# By code. bfloat16 is left out until it is needed, as ml_dtypes takes long to import.
cdef list numpy_dtypes = [
    None if code == dtypes.BF16 else np.dtype(code.numpy_name) for code in dtypes.ALL
]
cdef int bf16_type_number = 0  # of the last bfloat16 that was seen
cdef DType builtin_codes[BUILTIN_TYPE_NUMBERS]

cdef object number, builtin, code
for number in range(BUILTIN_TYPE_NUMBERS):
    builtin_codes[number] = NO_DTYPE
for builtin in map(np.dtype, np.typecodes["All"]):  # long and long long are two numbers
    for code in dtypes.ALL:
        if builtin.name == code.numpy_name:
            builtin_codes[builtin.num] = <DType><int>code


cdef tuple as_tuple(const int64_t* values, int count):
    cdef int i
    return tuple([values[i] for i in range(count)])


cpdef object numpy_dtype(int code):
    if code == <int>BF16 and numpy_dtypes[code] is None:
        import ml_dtypes

        numpy_dtypes[code] = np.dtype(ml_dtypes.bfloat16)
    return numpy_dtypes[code]


cdef DType registered_code(object dtype, int type_number) noexcept:
    """Not only ml_dtypes registers a bfloat16: MindSpore, for one, has its own."""
    global bf16_type_number
    if type_number == bf16_type_number:
        return BF16
    if dtype.type.__name__ != "bfloat16" or dtype.itemsize != 2:
        return NO_DTYPE
    if type_number >= 0:  # all dtypes of NumPy's newer kind have the number -1
        bf16_type_number = type_number
    return BF16


cdef DType dtype_code(object dtype) noexcept:
    """Of a NumPy dtype."""
    cdef int number = (<cnp.dtype>dtype).type_num
    if 0 <= number < BUILTIN_TYPE_NUMBERS:
        return builtin_codes[number]
    return registered_code(dtype, number)


# ---- From Python objects to views ----

cdef void read_array(object array, OperandInfo* info) noexcept:
    """Of an ndarray."""
    cdef View* view = &info.view
    cdef const cnp.npy_intp* shape = cnp.PyArray_DIMS(<cnp.ndarray>array)
    cdef const cnp.npy_intp* strides = cnp.PyArray_STRIDES(<cnp.ndarray>array)
    cdef int axis
    describe_tensor(info, not cnp.PyArray_ISWRITEABLE(<cnp.ndarray>array))
    view.data, view.rank = (<cnp.ndarray>array).data, (<cnp.ndarray>array).ndim
    view.byte_swapped = not cnp.PyArray_ISNOTSWAPPED(<cnp.ndarray>array)
    for axis in range(min(view.rank, <int>MAX_RANK)):
        view.shape[axis], view.strides[axis] = shape[axis], strides[axis]
    view.dtype = dtype_code(<object>cnp.PyArray_DESCR(<cnp.ndarray>array))


cdef bint read_int(object value, OperandInfo* info, uint64_t* bits) except -1:
    """Returns False if it fits neither int64 nor uint64."""
    cdef int overflow = 0
    bits[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
    if overflow:
        if value >> 64:
            return False
        bits[0] = value
    describe_scalar(info, bits, U64 if overflow else I64)
    info.is_python_scalar = True
    return True


cdef int read_numpy_scalar(object scalar, OperandInfo* info, uint64_t* bits) except -1:
    # PyArray_ScalarAsCtype would spare the array, but it misreads a bfloat16.
    cdef cnp.ndarray array = PyArray_FromScalar(scalar, NULL)
    describe_scalar(info, bits, dtype_code(array.descr))
    if is_real(info.view.dtype):
        memcpy(bits, array.data, itemsize_of(info.view.dtype))
    return 0


cdef bint read_plain(object value, OperandInfo* info, uint64_t* bits) except -1:
    """Reads an exact ndarray, or a scalar into `bits`. Returns False for anything else."""
    if cnp.PyArray_CheckExact(value):
        read_array(value, info)
    elif type(value) is bool:
        (<uint8_t*>bits)[0] = value is True
        describe_scalar(info, bits, BOOL)
        info.is_python_scalar = True
    elif isinstance(value, int):
        return read_int(value, info, bits)
    elif isinstance(value, float):
        (<double*>bits)[0] = value
        describe_scalar(info, bits, F64)
        info.is_python_scalar = type(value) is float or not isinstance(value, cnp.generic)
    elif cnp.PyArray_CheckScalar(value) and not cnp.PyArray_Check(value):
        read_numpy_scalar(value, info, bits)
    else:
        return False
    return True


cdef Operand completed(Operand operand, object value):
    if operand.info.view.dtype == NO_DTYPE:
        operand.unknown_dtype = value.dtype
    if operand.info.is_scalar:
        operand.why_read_only = "is a scalar"
        return operand
    operand.owner = value
    operand.watch(value)
    if operand.info.is_read_only:
        operand.why_read_only = "is read-only"
    return operand


cpdef Operand from_plain(object value):
    """An operand for an exact ndarray or a real scalar of up to 64 bits; None for anything else."""
    cdef Operand operand = Operand.__new__(Operand)
    if not read_plain(value, &operand.info, &operand.value):
        return None
    return completed(operand, value)


def from_array(cnp.ndarray array not None):
    """An operand for the bytes of an ndarray of any subclass."""
    cdef Operand operand = Operand.__new__(Operand)
    read_array(array, &operand.info)
    return completed(operand, array)


def describe(dtype, tuple shape, tuple strides, cnp.ndarray memory, int64_t offset,
             str why_unsound=None, torch_tensor=None):
    """An operand at `offset` bytes into `memory`, which may be None.

    The caller has checked that it fits, or else says in `why_unsound` what is wrong.
    """
    cdef Operand operand = Operand.__new__(Operand) if memory is None else from_array(memory)
    cdef View* view = &operand.info.view
    cdef int axis
    if memory is not None:
        view.data = shifted(view.data, offset)
    view.dtype, view.byte_swapped, operand.unknown_dtype = NO_DTYPE, False, dtype
    if isinstance(dtype, cnp.dtype):
        view.dtype = dtype_code(dtype)
        view.byte_swapped = not cnp.PyArray_ISNBO((<cnp.dtype>dtype).byteorder)
    view.rank = len(shape)
    for axis in range(min(len(shape), MAX_RANK)):
        view.shape[axis], view.strides[axis] = shape[axis], strides[axis]
    operand.why_unsound, operand.torch_tensor = why_unsound, torch_tensor
    operand.is_described = True
    return operand


# ---- From views to NumPy ----

cdef inline object numpy_dtype_of(const View* view):
    dtype = numpy_dtypes[<int>view.dtype]
    if dtype is None:
        dtype = numpy_dtype(view.dtype)
    return dtype.newbyteorder() if view.byte_swapped else dtype


cdef inline object array_over(const View* view, const int64_t* strides, int flags):
    dtype = numpy_dtype_of(view)
    Py_INCREF(dtype)
    return PyArray_NewFromDescr(cnp.ndarray, <cnp.dtype>dtype, view.rank, view.shape, strides,
                                view.data, flags, NULL)


cdef object new_array(View* view):
    """Gives memory to a dense view that has none."""
    # NumPy is quicker to lay out a row-major array itself than to check our strides.
    array = array_over(view, NULL if flat_length(view) else view.strides, 0)
    view.data = (<cnp.ndarray>array).data
    return array


@cython.final
@cython.freelist(8)
cdef class Operand:
    @property
    def dtype(self):
        """A NumPy dtype, or something printable for one that pyascend does not know."""
        if self.info.view.dtype == NO_DTYPE:
            return self.unknown_dtype
        return numpy_dtype_of(&self.info.view)

    @property
    def dtype_code(self):
        return dtypes.DType(self.info.view.dtype)

    @property
    def is_scalar(self):
        return self.info.is_scalar

    @property
    def is_python_scalar(self):
        return self.info.is_python_scalar

    @property
    def ndim(self):
        return self.info.view.rank

    @property
    def shape(self):
        return as_tuple(self.info.view.shape, min(self.info.view.rank, <int>MAX_RANK))

    @property
    def strides(self):
        return as_tuple(self.info.view.strides, min(self.info.view.rank, <int>MAX_RANK))

    @property
    def has_memory(self):
        return self.info.view.data != NULL

    @property
    def address(self):
        return <size_t>self.info.view.data

    cpdef void watch(self, object source) noexcept:
        """Notes whose memory this is, so that a later phase can tell whether it has changed."""
        cdef View* view = &self.info.view
        self.source, self.source_data, self.source_bytes = source, view.data, 0
        if cnp.PyArray_Check(self.owner):
            self.source_bytes = cnp.PyArray_NBYTES(self.owner)
        elif view.dtype != NO_DTYPE and view.rank <= MAX_RANK:
            self.source_bytes = <uint64_t>element_count(view) * itemsize_of(view.dtype)

    cpdef bint is_unchanged(self) noexcept:
        """False if its source has changed, or is of a type that must be read again to tell."""
        if self.source is None:
            return True
        if not cnp.PyArray_CheckExact(self.source):
            return False
        cdef cnp.ndarray array = <cnp.ndarray>self.source
        cdef bint is_writable = cnp.PyArray_ISWRITEABLE(array)
        return (array.data == self.source_data
                and <uint64_t>cnp.PyArray_NBYTES(array) == self.source_bytes
                and is_writable == (self.why_read_only is None))

    def has_source_memory_of(self, Operand other not None):
        return (self.source_bytes == other.source_bytes
                and (self.source_data == other.source_data or self.source_bytes == 0))

    def within(self, Operand whole not None):
        """The same view, as a part of `whole`: with its source, and writable only if that is."""
        cdef Operand part = Operand.__new__(Operand)
        part.info, part.owner, part.unknown_dtype = self.info, self.owner, self.unknown_dtype
        part.why_unsound, part.is_described = self.why_unsound or whole.why_unsound, True
        part.torch_tensor, part.why_read_only = whole.torch_tensor, whole.why_read_only
        part.source, part.source_data = whole.source, whole.source_data
        part.source_bytes = whole.source_bytes
        return part

    cpdef str why_unsound_now(self):
        """`why_unsound`, or what has gone wrong with its memory since the operand was made."""
        if self.why_unsound is None and self.torch_tensor is not None:
            if (cnp.PyArray_Check(self.owner) and self.owner.size
                    and self.torch_tensor.data_ptr() != <size_t>(<cnp.ndarray>self.owner).data):
                return "wraps a torch tensor whose memory has since moved; wrap it again"
        return self.why_unsound

    def as_array(self):
        """A NumPy array over the same memory, or None where NumPy cannot have one from here."""
        if cnp.PyArray_Check(self.owner):
            return np.asarray(self.owner)
        if self.info.view.dtype == NO_DTYPE or self.info.view.rank > MAX_RANK:
            return None
        flags = 0 if self.why_read_only else cnp.NPY_ARRAY_WRITEABLE
        array = array_over(&self.info.view, self.info.view.strides, flags)
        cnp.set_array_base(array, self)
        return array
