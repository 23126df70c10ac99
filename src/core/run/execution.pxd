# How a checked call runs. `plan_call` decides that once, and both running and `explain` read it.

from libc.stdint cimport int64_t, uint64_t

from core.call.check cimport Call
from core.call.view cimport INPUTS
from core.plan.plan cimport Plan
from core.run.contiguous cimport Row
from core.run.pool cimport Crew


cdef enum Path:
    NO_WORK  # there are no results
    CONTIGUOUS  # one row, straight through the kernel: see `row`
    TILED  # see `plan`
    THROUGH_WORKSPACE  # `plan` writes to the workspace, and `copy_out` takes that to `out`


cdef struct Execution:
    # It points into itself, so it must stay where it was planned.
    Path path
    int64_t cycles  # roughly what it takes one thread
    Crew crew  # OWN_POOL, unless the front end says otherwise before `execute`
    bint is_narrowed  # wide integers are compared as int16
    uint64_t scalars[INPUTS]  # the inputs that are cast beforehand
    uint64_t zero  # `copy_out` is an OR with this
    Row row
    Plan plan
    Plan copy_out


cdef extern nogil:
    void plan_call "pyascend_plan_call"(Execution*, const Call*, char* workspace) noexcept
    bint execute "pyascend_execute"(const Execution*) noexcept
