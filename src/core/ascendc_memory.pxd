from core.ascendc_call cimport VectorCall


cdef extern nogil:
    bint check_memory(VectorCall* call) noexcept
