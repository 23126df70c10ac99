cdef int process_platform
cdef bint was_overridden  # by any thread or task, ever

cpdef int platform_index(object name) except -1


cdef inline int find_platform_index(object name) except -1:
    """The same. Most programs never override it, and need not look at the context in each call."""
    return process_platform if name is None and not was_overridden else platform_index(name)
