# How a front end fills in an attribute that names axes. The checks hold it against the rank.

from libc.stdint cimport int64_t

from codes cimport AxisSet
from core.call.view cimport MAX_RANK


cdef inline AxisSet no_axes() noexcept nogil:
    """`named` and `repeated` have a bit for each axis that some tensor has, from -MAX_RANK on."""
    return AxisSet(is_every_axis=False, named=0, repeated=0, unknown=0)


cdef inline AxisSet every_axis() noexcept nogil:
    return AxisSet(is_every_axis=True, named=0, repeated=0, unknown=0)


cdef inline unsigned axis_bit(int64_t axis) noexcept nogil:
    return 1u << (axis + MAX_RANK)


cdef inline void add_axis(AxisSet* axes, int64_t axis) noexcept nogil:
    if -MAX_RANK <= axis < MAX_RANK:
        axes.repeated |= axes.named & axis_bit(axis)
        axes.named |= axis_bit(axis)
    else:
        axes.unknown = axis
