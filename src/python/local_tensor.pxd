from libc.stdint cimport int64_t

from core.ascendc.call cimport Tensor
from core.call.check cimport OperandInfo
from pyascend._bindings.operand cimport Operand


cdef class TensorBase:
    cdef Operand whole  # of the underlying ndarray; None until there is one
    cdef Tensor part
    cdef object __weakref__

    cdef str why_unsound_now(self)
    cdef bint is_read_only(self) noexcept
    cdef TensorBase copy(self)
    cdef int64_t index(self, str method, index, int64_t highest) except -1


cdef bint describe_operand(const OperandInfo* info, object array, Tensor* tensor) except -1
