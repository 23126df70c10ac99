from libc.stdint cimport int64_t

from core.call.view cimport MAX_RANK
from core.plan.copy cimport Copy
from core.plan.plan cimport BUFFER_BYTES, Plan
from kernels.loop cimport Spread
from operands cimport MAX_OPERANDS


cdef struct Tile:
    int64_t extents[MAX_RANK + 1]
    int short_axes  # a bit for each axis along which it is the last, and shorter than the plan's


cdef struct StagedTile:
    # Which tile of an input its buffer holds.
    const char* source  # NULL if none
    int short_axes


cdef struct PreparedCopy:
    int short_axes  # of the tiles that it is for; -1 if it is not prepared
    Copy copy


cdef struct Scratch:
    # One for each thread: all the extra memory that a call without overlap uses.
    char buffers[MAX_OPERANDS][BUFFER_BYTES]  # what the loop reads or writes
    char uncast[BUFFER_BYTES]  # between a copy and a cast
    Spread spread  # here, where it is aligned as the buffers are
    StagedTile staged[MAX_OPERANDS]
    PreparedCopy for_full_tiles[MAX_OPERANDS]
    PreparedCopy for_short_tiles[MAX_OPERANDS]


cdef extern nogil:
    Scratch* thread_scratch() noexcept
    bint start_staging() noexcept
    void forget_tiles(Scratch*) noexcept
    void plan_copy "pyascend_plan_copy"(const Plan*, int operand, const int64_t* extents,
                                        Copy*) noexcept
    void stage_input(const Plan*, int operand, const Tile*, const char* source, Scratch*) noexcept
    void deliver_results(const Plan*, const Tile*, char* target, Scratch*) noexcept
