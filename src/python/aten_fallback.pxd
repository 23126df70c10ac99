from libc.stdint cimport int64_t


cdef class Replacement:
    cdef readonly int64_t calls_run, calls_left
    cdef object call_boxed, keys
    cdef bint is_indexing, in_place
    cdef tuple tensor_places, promoted_places

    cdef object run(self, tuple arguments, dict options)
    cdef list with_tensors(self, tuple arguments)


cdef bint counts_versions() except -1


cdef inline bint is_number(object value) noexcept:
    return isinstance(value, (int, float, complex))
