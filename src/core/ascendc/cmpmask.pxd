from core.ascendc.call cimport VectorCall


cdef extern nogil:
    void attach_cmpmask(VectorCall* call) noexcept
    bint check_cmpmask_read(VectorCall* call) noexcept
    bint check_cmpmask_copy(VectorCall* call) noexcept
    void record_cmpmask_write(const VectorCall* call) noexcept
