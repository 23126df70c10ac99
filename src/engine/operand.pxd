cimport cython
from libc.stdint cimport uint64_t

from pyascend._engine.view cimport View
from pyascend._kernels.table cimport DType


@cython.final
cdef class Operand:
    cdef View view
    cdef uint64_t value  # a scalar's view points here
    cdef readonly bint is_scalar
    cdef readonly object owner  # keeps the memory alive
    cdef readonly object torch_tensor  # whose memory this is, if a torch tensor's
    cdef object unknown_dtype  # for messages, where view.dtype is DTYPE_COUNT
    # Each completes a sentence that starts with the argument's name, or is None.
    cdef readonly str fault, why_read_only


cdef DType dtype_code(object dtype) noexcept
cdef int view_array(Operand operand, object array) except -1
cdef int view_numpy_scalar(Operand operand, object scalar) except -1
cdef object new_array(View* view)
cdef object new_row_major(object like, DType dtype)
