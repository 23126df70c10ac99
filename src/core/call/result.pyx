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


cdef int consensus(const View** views, int count, int rank, int axis, int other) noexcept nogil:
    """The same for several views, of which any one can say -1."""
    cdef int found = 0, order, i
    for i in range(count):
        order = compare_axes(views[i], rank, axis, other)
        if order < 0:
            return -1
        found |= order
    return found


cdef void lay_out_like(View* out, const View** models, int model_count) noexcept nogil:
    """Dense strides in NumPy's "K" order: the models' order, and row-major where they disagree."""
    cdef int order[MAX_RANK]  # innermost first
    cdef int count, axis, place, i, is_inside
    for count in range(out.rank):
        axis, place = out.rank - 1 - count, count
        for i in reversed(range(count)):
            is_inside = consensus(models, model_count, out.rank, axis, order[i])
            if is_inside < 0:
                break
            if is_inside:
                place = i
        for i in reversed(range(place, count)):
            order[i + 1] = order[i]
        order[place] = axis
    cdef int64_t stride = itemsize_of(out.dtype)
    for i in range(out.rank):
        out.strides[order[i]] = stride
        stride *= max(out.shape[order[i]], 1)
