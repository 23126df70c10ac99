"""An operand is a view with its owner. This module also translates between views and NumPy."""

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from pyascend._engine.view cimport MAX_RANK, View, as_tuple, shifted
from pyascend._kernels.table cimport BF16, C64, DTYPE_COUNT, DType, itemsize_of

import numpy as np

from pyascend import _dtypes

cnp.import_array()


cdef extern from "numpy/arrayobject.h":
    object PyArray_NewFromDescr(type subtype, cnp.dtype stolen, int rank, const void* shape,
                                const void* strides, void* data, int flags, void* template)
    object PyArray_FromScalar(object scalar, void* dtype)


cdef enum:
    BUILTIN_TYPE_NUMBERS = 24

cdef tuple DTYPES = _dtypes.ALL
cdef int bf16_type_number = DTYPES[<int>BF16].num
cdef DType builtin_codes[BUILTIN_TYPE_NUMBERS]

cdef object number, builtin
for number in range(BUILTIN_TYPE_NUMBERS):
    builtin_codes[number] = DTYPE_COUNT
for builtin in map(np.dtype, np.typecodes["All"]):  # long and long long are two numbers
    if builtin in DTYPES:
        builtin_codes[builtin.num] = <DType>DTYPES.index(builtin)


cdef DType dtype_code(object dtype) noexcept:
    cdef int type_number = (<cnp.dtype>dtype).type_num
    if 0 <= type_number < BUILTIN_TYPE_NUMBERS:
        return builtin_codes[type_number]
    return BF16 if type_number == bf16_type_number else DTYPE_COUNT


cdef int set_dtype(Operand operand, cnp.dtype dtype) except -1:
    operand.view.dtype = dtype_code(dtype)
    operand.view.swapped = not cnp.PyArray_ISNBO(dtype.byteorder)
    if operand.view.dtype == DTYPE_COUNT:
        operand.unknown_dtype = dtype
    return 0


cdef int view_array(Operand operand, object array) except -1:
    cdef cnp.ndarray source = <cnp.ndarray>array
    cdef View* view = &operand.view
    cdef int axis
    set_dtype(operand, source.descr)
    view.data, view.rank = source.data, source.ndim
    for axis in range(view.rank if view.rank <= MAX_RANK else 0):
        view.shape[axis], view.strides[axis] = source.shape[axis], source.strides[axis]
    operand.owner = array
    if not cnp.PyArray_ISWRITEABLE(source):
        operand.why_read_only = "is read-only"
    return 0


cdef int view_numpy_scalar(Operand operand, object scalar) except -1:
    # PyArray_ScalarAsCtype would spare the array, but it misreads a bfloat16.
    cdef cnp.ndarray array = PyArray_FromScalar(scalar, NULL)
    set_dtype(operand, array.descr)
    if operand.view.dtype < C64:
        memcpy(&operand.value, array.data, itemsize_of(operand.view.dtype))
    return 0


cdef object array_over(const View* view, int flags):
    dtype = DTYPES[<int>view.dtype]
    if view.swapped:
        dtype = dtype.newbyteorder()
    Py_INCREF(dtype)
    return PyArray_NewFromDescr(cnp.ndarray, dtype, view.rank, view.shape, view.strides,
                                view.data, flags, NULL)


cdef object new_array(View* view):
    """Gives memory to a dense view that has none."""
    array = array_over(view, 0)
    view.data = (<cnp.ndarray>array).data
    return array


cdef object new_row_major(object like, DType dtype):
    """A new array with the shape of the NumPy array `like`."""
    descriptor = DTYPES[<int>dtype]
    Py_INCREF(descriptor)
    return PyArray_NewFromDescr(cnp.ndarray, <cnp.dtype>descriptor, (<cnp.ndarray>like).ndim,
                                (<cnp.ndarray>like).shape, NULL, NULL, 0, NULL)


@cython.final
@cython.freelist(8)
cdef class Operand:
    @property
    def dtype(self):
        """A NumPy dtype, or something printable for one that pyascend does not know."""
        if self.view.dtype == DTYPE_COUNT:
            return self.unknown_dtype
        dtype = DTYPES[<int>self.view.dtype]
        return dtype.newbyteorder() if self.view.swapped else dtype

    @property
    def ndim(self):
        return self.view.rank

    @property
    def shape(self):
        return as_tuple(self.view.shape, min(self.view.rank, MAX_RANK))

    @property
    def strides(self):
        return as_tuple(self.view.strides, min(self.view.rank, MAX_RANK))

    @property
    def has_memory(self):
        return self.view.data != NULL

    def as_array(self):
        """A NumPy array over the same memory, or None where NumPy cannot have one from here."""
        if isinstance(self.owner, cnp.ndarray):
            return np.asarray(self.owner)
        if self.view.dtype == DTYPE_COUNT or self.view.rank > MAX_RANK:
            return None
        array = array_over(&self.view, 0 if self.why_read_only else cnp.NPY_ARRAY_WRITEABLE)
        cnp.set_array_base(array, self)
        return array


def describe(dtype, tuple shape, tuple strides, cnp.ndarray memory, int64_t offset,
             str fault=None, torch_tensor=None):
    """An operand at `offset` bytes into `memory`, which may be None.

    The caller has checked that it fits, or else says in `fault` what is wrong.
    """
    cdef Operand operand = Operand.__new__(Operand)
    cdef int axis
    if memory is not None:
        view_array(operand, memory)
        operand.view.data = shifted(operand.view.data, offset)
    if isinstance(dtype, cnp.dtype):
        set_dtype(operand, dtype)
    else:
        operand.view.dtype, operand.unknown_dtype = DTYPE_COUNT, dtype
    operand.view.rank = len(shape)
    for axis in range(min(len(shape), MAX_RANK)):
        operand.view.shape[axis], operand.view.strides[axis] = shape[axis], strides[axis]
    operand.fault, operand.torch_tensor = fault, torch_tensor
    return operand
