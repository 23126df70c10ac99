from core.plan.plan cimport Plan, Work


cdef enum:
    CHEAPEST = -1


cdef extern nogil:
    int make_plan(Plan* plan, const Work* work, int forced) noexcept
