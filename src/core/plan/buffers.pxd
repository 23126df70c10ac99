from core.plan.plan cimport Plan


cdef extern nogil:
    void lay_out_buffers(Plan* plan) noexcept
