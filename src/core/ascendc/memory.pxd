from core.ascendc.call cimport VectorCall


cdef extern nogil:
    bint check_memory(VectorCall* call) noexcept
