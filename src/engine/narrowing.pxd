# The "narrowed" strategy. A mask such as positions < lengths compares few wide integers many
# times over. If they all fit 16 bits, which each run checks anew, they are compared in 16 bits.

from libc.stdint cimport int64_t

from pyascend._engine.plan cimport Plan
from pyascend._engine.view cimport Span, View, span_of
from pyascend._kernels.table cimport I32, U64, is_comparison, is_integer, itemsize_of


cdef enum:
    NARROW_FROM_COST = 256 << 10
    NARROW_FROM_REUSE = 32  # bytes of cost for each byte of input


cdef inline int64_t bytes_spanned(const View* view) noexcept nogil:
    cdef Span span = span_of(view)
    return span.high - span.low


cdef inline bint can_scan(const View* view) noexcept nogil:
    """Whether reading its whole span as integers, gaps and all, sees each of its elements."""
    cdef int axis
    for axis in range(view.rank):
        if view.strides[axis] % itemsize_of(view.dtype):
            return False
    return is_integer(view.dtype) and not view.swapped


cdef inline bint narrowing_pays(const Plan* plan, const View* inputs) noexcept nogil:
    return (plan.cost >= NARROW_FROM_COST and I32 <= plan.compute <= U64
            and is_comparison(plan.kernel_call.operation)
            and can_scan(&inputs[0]) and can_scan(&inputs[1])
            and bytes_spanned(&inputs[0]) + bytes_spanned(&inputs[1])
            <= plan.cost // NARROW_FROM_REUSE)


cdef inline bint values_fit_i16(const Plan* plan, const View* inputs) noexcept nogil:
    cdef const View* view
    cdef int i
    for i in range(2):
        view = &inputs[i]
        if not plan.kernels.fits_i16[<int>view.dtype](
                view.data + span_of(view).low, bytes_spanned(view) // itemsize_of(view.dtype)):
            return False
    return True
