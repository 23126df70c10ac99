from libc.stdint cimport int64_t

from core.call.view cimport MAX_RANK
from core.plan.axes cimport Axis
from core.plan.shuffle cimport Pattern
from kernels.table cimport CastKernel, Kernels, Move, MoveKernel, Mover


cdef struct CopyLayout:
    # The same elements in two places, each with its own strides.
    int64_t source, target  # the offset of the first element on each side, in bytes
    int64_t itemsize
    int rank
    Axis axes[MAX_RANK + 2]


cdef struct Copy:
    # How to copy a layout. It depends on no address, so it serves every tile of one shape.
    Mover mover
    MoveKernel kernel  # takes the first two axes, and is called for each of the rest
    Move move
    int64_t first_bytes, all_bytes  # the first bytes of the target repeat, to fill all
    CopyLayout layout
    Pattern pattern  # if the mover is SHUFFLE


cdef extern nogil:
    int64_t copy_cycles(CopyLayout* layout, const Kernels* kernels) noexcept
    void prepare_copy(Copy* copy, const Kernels* kernels) noexcept
    void prepare_cast(Copy* copy, CastKernel cast, int64_t source_itemsize,
                      int64_t target_itemsize) noexcept
    void run_copy(const Copy* copy, const char* source, char* target) noexcept
