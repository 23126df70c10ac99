from codes cimport LoopKind
from core.plan.plan cimport Plan


cdef extern nogil:
    bint route_to_loop(Plan* plan, LoopKind kind, int row_rank) noexcept
