from core.ascendc.call cimport VectorCall


cdef extern nogil:
    # The call must have passed its check.
    void run_vector_call "pyascend_run_vector_call"(const VectorCall* call) noexcept
