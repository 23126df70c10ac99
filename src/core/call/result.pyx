"""Lays out a new result."""

from libc.stdint cimport int64_t

from codes cimport itemsize_of
from core.call.view cimport MAX_RANK, View, magnitude, stride_within


cdef int compare_axes(const View* view, int rank, int axis, int other) noexcept nogil:
    """1 if `view` has `axis` inside `other`, -1 if not, 0 if it is broadcast along either."""
    cdef int64_t x = magnitude(stride_within(view, rank, axis))
    cdef int64_t y = magnitude(stride_within(view, rank, other))
    if x == 0 or y == 0:
        return 0
    return 1 if x < y else -1


cdef void lay_out_like(View* out, const View* a, const View* b) noexcept nogil:
    """Dense strides in NumPy's "K" order: the inputs' order, and row-major where they disagree."""
    cdef int order[MAX_RANK]  # innermost first
    cdef int count, axis, place, i, from_a, from_b
    for count in range(out.rank):
        axis, place = out.rank - 1 - count, count
        for i in reversed(range(count)):
            from_a = compare_axes(a, out.rank, axis, order[i])
            from_b = compare_axes(b, out.rank, axis, order[i])
            if from_a < 0 or from_b < 0:
                break
            if from_a or from_b:
                place = i
        for i in reversed(range(place, count)):
            order[i + 1] = order[i]
        order[place] = axis
    cdef int64_t stride = itemsize_of(out.dtype)
    for i in range(out.rank):
        out.strides[order[i]] = stride
        stride *= max(out.shape[order[i]], 1)
