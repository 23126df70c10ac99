from core.plan.plan cimport Plan


cdef extern nogil:
    void choose_tiles(Plan* plan) noexcept
