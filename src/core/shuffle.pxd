from libc.stdint cimport int64_t

from core.view cimport MAX_RANK, CopyAxis
from kernels.table cimport Shuffle


cdef struct Pattern:
    # A shuffle, with the strides that it was made for. It depends on no address and no value.
    int64_t itemsize, pitch
    int rank  # -1 until the first is made
    CopyAxis axes[MAX_RANK + 2]
    int64_t windows  # in all its pieces; 0 if there is no such shuffle
    Shuffle shuffle


cdef extern nogil:
    void prepare_pattern(Pattern* pattern, const CopyAxis* axes, int rank,
                         int64_t itemsize) noexcept
