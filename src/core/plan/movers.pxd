from libc.stdint cimport int64_t

from core.plan.copy cimport CopyLayout
from kernels.table cimport Kernels, Mover


cdef struct MoverChoice:
    Mover mover
    int columns, rows  # the axes that it takes; a shuffle takes all those before `rows` too
    int64_t cycles  # for the whole layout


cdef extern nogil:
    MoverChoice choose_mover(const CopyLayout* layout, const Kernels*, bint may_shuffle) noexcept
