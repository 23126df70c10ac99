from core.ascendc_call cimport Tensor
from core.check cimport OperandInfo
from pyascend._bindings.operand cimport Operand


cdef class TensorBase:
    cdef Operand whole  # the underlying array; None until there is one
    cdef Tensor part
    cdef object __weakref__

    cdef bint is_usable(self) except -1
    cdef TensorBase copy(self)


cdef bint describe_operand(const OperandInfo* info, Tensor* tensor) noexcept
