cimport cython
from libc.stdint cimport int64_t, uint64_t

from codes cimport DType
from core.check cimport OperandInfo
from core.view cimport View


@cython.final
cdef class Operand:
    cdef OperandInfo info
    cdef uint64_t value  # a scalar's view points here
    cdef public object owner  # keeps the memory alive
    cdef public object torch_tensor  # whose memory this is, if a torch tensor's
    cdef public object unknown_dtype  # for messages, where the view has NO_DTYPE
    # Each completes a sentence that starts with the argument's name, or is None.
    cdef public str fault, why_read_only

    cpdef str current_fault(self)


cdef DType dtype_code(object dtype) noexcept
cdef bint read_plain(object value, OperandInfo* info, uint64_t* bits) except -1
cpdef Operand from_plain(object value)
cdef object new_array(View* view)
cdef tuple as_tuple(const int64_t* values, int count)
