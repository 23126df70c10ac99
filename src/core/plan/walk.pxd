from core.plan.plan cimport Plan


cdef enum:
    NO_INPUT = -1


cdef extern nogil:
    void choose_walk(Plan* plan, int shared_input) noexcept
