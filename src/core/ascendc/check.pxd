from core.ascendc.call cimport VectorCall


cdef extern nogil:
    # Returns whether the call may run. If not, `call.fault` says why. It reads no tensor.
    bint check_vector_call "pyascend_check_vector_call"(VectorCall* call) noexcept
