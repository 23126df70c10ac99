cimport cython


@cython.final
cdef class Fallback:
    cdef object call_boxed, keys
    cdef bint is_indexing, in_place
    cdef tuple tensor_places, promoted_places

    cdef object call(self, tuple arguments, bint is_unseen)
    cdef list with_tensors(self, tuple arguments)


cdef bint runs_unseen() except -1
cdef bint counts_versions() except -1


cdef inline bint is_number(object value) noexcept:
    return isinstance(value, (int, float, complex))
