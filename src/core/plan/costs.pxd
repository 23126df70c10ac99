from libc.stdint cimport int64_t

from codes cimport BF16, F16, DType
from core.plan.plan cimport Plan


cdef enum:
    BYTES_PER_CYCLE = 32  # that a core streams through its caches


cdef extern nogil:
    int64_t streaming_cycles(const Plan* plan, int64_t count) noexcept
    int64_t plan_cycles(const Plan* plan) noexcept


cdef inline int64_t arithmetic_bytes(DType compute) noexcept nogil:
    """What comparing one element costs on top of its bytes, as so many more of them."""
    return 2 if compute in (F16, BF16) else 0
