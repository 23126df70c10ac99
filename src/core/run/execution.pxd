# How a checked call runs. `plan_call` decides that once, and both running and `explain` read it.

from libc.stdint cimport int64_t, uint64_t

from core.call.check cimport Call
from core.plan.plan cimport Plan
from core.run.contiguous cimport Row
from core.run.pool cimport Threading
from operands cimport MAX_OPERANDS


cdef enum:
    MAX_PLANS = 3  # one may first reset a reduction's results, and one copy them from the workspace


cdef struct Execution:
    # It points into itself, so it must stay where it was planned.
    int64_t cycles  # roughly what it takes one thread
    Threading threading  # POOL_THREADS, unless the front end says otherwise before `execute`
    bint is_narrowed  # wide integers are compared as int16
    uint64_t scalars[MAX_OPERANDS]  # the inputs that are cast beforehand; for OUT, a constant
    bint is_one_row  # it runs as `row`, and has no plans
    Row row
    int plan_count
    int drafts  # how many the planner made for `main`
    const Plan* main  # the plan that makes the results; NULL if the inputs are empty
    Plan plans[MAX_PLANS]  # they run from last to first


cdef extern nogil:
    void plan_call "pyascend_plan_call"(Execution*, const Call*, char* workspace) noexcept
    bint execute "pyascend_execute"(const Execution*) noexcept
    void force_draft "pyascend_force_draft"(int number) noexcept
