from core.plan.plan cimport Plan
from core.run.pool cimport Crew


cdef extern nogil:
    bint run_plan(const Plan* plan, Crew crew) noexcept
