from core.plan.plan cimport Plan


cdef extern nogil:
    void route_densely(Plan* plan, int row_rank) noexcept
    bint route_with_gaps(Plan* plan) noexcept
    void route_in_place(Plan* plan) noexcept
