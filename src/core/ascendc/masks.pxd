from core.ascendc.call cimport VectorCall


cdef extern nogil:
    bint resolve_lanes(VectorCall* call) noexcept
