from core.ascendc_call cimport VectorCall


cdef extern nogil:
    bint resolve_lanes(VectorCall* call) noexcept
