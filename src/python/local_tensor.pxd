cimport cython
from libc.stdint cimport int64_t

from pyascend._bindings.operand cimport Operand


@cython.final
cdef class LocalTensor:
    cdef Operand whole  # the underlying array, or an immediate
    cdef char* data
    cdef int64_t size
    cdef int64_t start  # bytes from the start of `whole`
    cdef object __weakref__

    cdef int adopt(self, Operand whole, str name) except -1
    cdef void take_rest(self, LocalTensor other, int64_t skipped) noexcept


cdef LocalTensor as_local(object value, str name, object use)
cpdef object bounded(object value, str name, object highest)
