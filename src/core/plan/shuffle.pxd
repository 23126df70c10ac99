from libc.stdint cimport int64_t

from core.call.view cimport MAX_RANK
from core.plan.axes cimport Axis
from kernels.table cimport Shuffle


cdef enum:
    MAX_GROUP_BYTES = 512  # MAX_PIECES of PIECE_BYTES


cdef struct Pattern:
    # A shuffle, with the strides that it was made for. It depends on no address and no value.
    int rank  # of one row; -1 until the first is made
    int64_t itemsize
    Axis axes[MAX_RANK + 2]  # those of a row
    int64_t pitch  # from one row of the source to the next
    bint is_possible
    Shuffle shuffle


cdef extern nogil:
    int64_t rows_in_group(const Axis* rows) noexcept
    int64_t estimate_windows(const Axis* axes, int rank, int64_t itemsize) noexcept
    bint prepare_pattern(Pattern*, const Axis* axes, int rank, int64_t itemsize) noexcept
