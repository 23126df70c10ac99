# The chosen elements of an array, whose leading axes have the mask's sizes, to or from a sequence.
# Both functions go in row-major order, and convert between any two real dtypes and byte orders.
# They return False, with nothing written, if there is no memory for the thread's buffers.

from codes cimport DType
from core.call.view cimport View
from core.filter.hits cimport Hits


cdef extern nogil:
    # `out` has room for `hits.count` times the source's other axes, and does not overlap it.
    bint gather(const Hits*, const View* source, char* out, DType) noexcept
    # `values` has any shape and at least that many elements, and does not overlap the target.
    bint scatter(const Hits*, const View* target, const View* values) noexcept
