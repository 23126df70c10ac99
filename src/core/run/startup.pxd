cdef extern nogil:
    bint start_core "pyascend_start_core"() noexcept
