from core.plan.plan cimport Work


cdef extern nogil:
    bint can_narrow(const Work* work) noexcept
