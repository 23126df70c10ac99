from core.plan.plan cimport Plan


cdef extern nogil:
    bint route_through_gaps(Plan* plan) noexcept
