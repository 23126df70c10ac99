from core.plan cimport Plan


cdef extern nogil:
    bint run_plan(const Plan* plan) noexcept
