from libc.stdint cimport int64_t

from pyascend._engine.view cimport MAX_RANK
from pyascend._kernels.table cimport Kernels, Mover


cdef struct Edge:
    int64_t extent, source, target  # the last two are strides


cdef struct Box:
    # The same elements in two places, each with its own strides.
    const char* source
    char* target
    int64_t itemsize
    int rank
    Edge edges[MAX_RANK + 2]


cdef Mover arrange(Box* box) noexcept nogil
cdef void copy(const Kernels* kernels, Box* box) noexcept nogil
