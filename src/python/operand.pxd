cimport cython
from libc.stdint cimport int64_t, uint64_t

from codes cimport DType
from core.call.check cimport OperandInfo
from core.call.view cimport View


@cython.final
cdef class Operand:
    cdef OperandInfo info
    cdef uint64_t value  # a scalar's view points here
    cdef public object owner  # keeps the memory alive
    cdef public object torch_tensor  # whose memory this is, if a torch tensor's
    cdef public object metadata  # named axes, a unit and the like: see _interop/metadata.py
    cdef public object unknown_dtype  # for messages, where the view has NO_DTYPE
    # Each completes a sentence that starts with the argument's name, or is None.
    cdef public str why_unsound, why_read_only

    # The caller's array, if it may yet be freed, moved or made read-only, and its memory so far.
    cdef readonly object source
    cdef char* source_data
    cdef uint64_t source_bytes
    cdef readonly bint is_described  # its dtype and layout are the caller's, not those of `source`

    cpdef str why_unsound_now(self)
    cpdef void watch(self, object source) noexcept
    cpdef bint is_unchanged(self) noexcept


cpdef object numpy_dtype(int code)
cdef DType dtype_code(object dtype) noexcept
cdef void read_array(object array, OperandInfo* info) noexcept
cdef bint read_plain(object value, OperandInfo* info, uint64_t* bits) except -1
cpdef Operand from_plain(object value)
cdef object new_array(View* view)
cdef tuple as_tuple(const int64_t* values, int count)
