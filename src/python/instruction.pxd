cimport cython
from libc.stdint cimport int64_t, uint64_t

from codes cimport DType, Operation
from pyascend._bindings.local_tensor cimport LocalTensor


@cython.final
cdef class Instruction:
    cdef Operation operation
    cdef DType dtype
    cdef int64_t itemsize
    cdef LocalTensor dst, vector, scalar
    cdef str vector_name, scalar_name
    cdef uint64_t value  # the scalar, in `dtype`
    cdef int platform

    cdef int64_t limit(self, LocalTensor tensor) noexcept
    cdef str beyond(self, LocalTensor tensor, str name, int64_t index)
    cdef int read_scalar(self) except -1


cdef Instruction decode(Operation operation, dst, src0, src1, config, platform, bint masked)
