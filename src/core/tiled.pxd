from core.plan cimport Plan
from core.pool cimport Crew


cdef extern nogil:
    bint run_plan(const Plan* plan, Crew crew) noexcept
