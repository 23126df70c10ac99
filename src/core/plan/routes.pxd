from core.plan.plan cimport Plan
from kernels.loop cimport LoopKind


cdef extern nogil:
    bint route_to_loop(Plan* plan, LoopKind kind, int row_rank) noexcept
    bint route_with_gaps(Plan* plan) noexcept
