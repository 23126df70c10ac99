from core.call.check cimport OperandInfo
from core.call.view cimport View


cdef bint is_plain_tensor(object value) noexcept
cpdef bint runs_eagerly() except -1
cdef bint read_plain_tensor(object tensor, OperandInfo* info, bint is_written) except -1
cdef bint may_have_gradient(object tensor) except -1
cdef object storage_of(object value)
cdef object new_tensor(View* view)
cpdef int mark_written(object tensor) except -1
