from libc.stdint cimport int64_t

from core.call.view cimport View
from core.filter.hits cimport Hits


cdef extern nogil:
    # Hit i's index along an axis of the mask goes to columns[axis][i * step]. Only the mask's shape
    # is read. Returns False, with nothing written, if there is no memory for the thread's buffers.
    bint write_coordinates "pyascend_write_coordinates"(
        const Hits*, const View* mask, int64_t** columns, int64_t step) noexcept
