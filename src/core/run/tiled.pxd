from core.plan.plan cimport Plan
from core.run.pool cimport Threading


cdef extern nogil:
    bint has_memory_for(const Plan* plan) noexcept
    void run_plan(const Plan* plan, Threading threading) noexcept
