from libc.stdint cimport int64_t

from pyascend._engine.shuffle cimport Pattern
from pyascend._engine.view cimport MAX_RANK, Edge
from pyascend._kernels.table cimport Kernels, Mover


cdef struct Box:
    # The same elements in two places, each with its own strides.
    const char* source
    char* target
    int64_t itemsize
    int rank
    Edge edges[MAX_RANK + 2]


cdef Mover arrange(const Kernels* kernels, Box* box, Pattern* pattern) noexcept nogil
cdef void copy(const Kernels* kernels, Box* box, Pattern* pattern) noexcept nogil
