from libc.stdint cimport int64_t

from pyascend._engine.shuffle cimport Pattern
from pyascend._engine.view cimport MAX_RANK, Edge
from pyascend._kernels.table cimport Kernels, Move, MoveKernel, Mover


cdef struct Box:
    # The same elements in two places, each with its own strides and its offset in bytes.
    int64_t source, target, itemsize
    int rank
    Edge edges[MAX_RANK + 2]


cdef struct Copy:
    # How to copy a box. It depends on no address, so it serves every tile of one shape.
    Mover mover
    MoveKernel kernel
    Move move
    int64_t first_bytes, all_bytes  # the first bytes of the target repeat, to fill all
    Box box
    Pattern pattern


cdef void prepare_copy(Copy* copy, const Kernels* kernels) noexcept nogil
cdef void run_copy(const Copy* copy, const char* source, char* target) noexcept nogil
