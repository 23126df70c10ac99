from libc.stdint cimport int64_t

from pyascend._engine.view cimport MAX_RANK, Edge
from pyascend._kernels.table cimport Shuffle


cdef struct Pattern:
    # A shuffle, with the strides that it was made for. It depends on no address and no value.
    int64_t itemsize, pitch
    int rank  # -1 until the first is made
    Edge edges[MAX_RANK + 2]
    int64_t windows  # in all its pieces; 0 if there is no such shuffle
    Shuffle shuffle


cdef void prepare_pattern(Pattern* pattern, const Edge* edges, int rank,
                          int64_t itemsize) noexcept nogil
