from libc.stdint cimport int64_t

from core.shuffle cimport Pattern
from core.view cimport MAX_RANK, CopyAxis
from kernels.table cimport Kernels, Move, MoveKernel, Mover


cdef struct CopyLayout:
    # The same elements in two places, each with its own strides and its offset in bytes.
    int64_t source, target, itemsize
    int rank
    CopyAxis axes[MAX_RANK + 2]


cdef struct Copy:
    # How to copy a layout. It depends on no address, so it serves every tile of one shape.
    Mover mover
    MoveKernel kernel
    Move move
    int64_t first_bytes, all_bytes  # the first bytes of the target repeat, to fill all
    CopyLayout layout
    Pattern pattern


cdef extern nogil:
    void prepare_copy(Copy* copy, const Kernels* kernels) noexcept
    void run_copy(const Copy* copy, const char* source, char* target) noexcept
