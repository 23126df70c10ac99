"""A reduction's axes, and the result that they leave."""

from libc.stdint cimport int64_t

from codes cimport NO_FAULT, REPEATED_AXIS, REPEATS_AXES, UNKNOWN_AXIS
from core.call.check cimport Call, reduces_axis
from core.call.result cimport lay_out_like
from core.call.view cimport MAX_RANK, View
from operands cimport FIRST_INPUT, OUT


cdef void choose_axes(Call* call, const int64_t* axes, int64_t count,
                      bint keeps_dims) noexcept nogil:
    """For a call that has its input and its options. A 0-d input counts as having one axis."""
    cdef int rank = min(call.operands[FIRST_INPUT].view.rank, <int>MAX_RANK)
    cdef int known = max(rank, 1), axis
    cdef int64_t i
    call.keeps_dims, call.axis_fault = keeps_dims, NO_FAULT
    call.reduced_axes = (1 << rank) - 1 if count == EVERY_AXIS else 0
    for i in range(count):
        if not -known <= axes[i] < known:
            call.axis_fault, call.bad_axis = UNKNOWN_AXIS, axes[i]
            return
        axis = (axes[i] + known) % known
        if reduces_axis(call, axis) and not call.options & REPEATS_AXES:
            call.axis_fault, call.bad_axis = REPEATED_AXIS, axis
            return
        call.reduced_axes |= 1 << axis
    call.reduced_axes &= (1 << rank) - 1


cdef int64_t count_results(const Call* call) noexcept nogil:
    cdef int64_t count = 1
    cdef int axis
    for axis in range(call.rank):
        if not reduces_axis(call, axis):
            count *= call.shape[axis]
    return count


cdef void lay_out_reduced(Call* call) noexcept nogil:
    """Gives a new result dense strides, in the order that the kept axes have in the input."""
    cdef const View* source = &call.operands[FIRST_INPUT].view
    cdef View kept
    cdef const View* model = &kept
    cdef int axis
    kept.rank = 0
    for axis in range(call.rank):
        if not reduces_axis(call, axis) or call.keeps_dims:
            kept.shape[kept.rank], kept.strides[kept.rank] = call.shape[axis], source.strides[axis]
            kept.rank += 1
    lay_out_like(&call.operands[OUT].view, &model, 1)
