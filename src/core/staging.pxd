from libc.stdint cimport int64_t

from core.copy cimport Copy
from core.plan cimport BUFFER_BYTES, CACHE_BYTES, MAX_SLOTS, Plan
from core.view cimport MAX_RANK, OPERANDS, OUT


cdef struct Tile:
    # One tile: where it is in the grid, and its extents, which are short at an edge.
    int64_t index[MAX_RANK + 1]
    int64_t extents[MAX_RANK + 1]
    int64_t columns, rows


cdef struct Contents:
    const char* source
    int64_t columns, rows


cdef struct Scratch:
    # One for each thread: all the extra memory that a call without overlap uses.
    char inputs[OUT][CACHE_BYTES]
    char results[BUFFER_BYTES]
    char uncast[BUFFER_BYTES]
    Contents contents[OUT][MAX_SLOTS]
    Copy copies[OPERANDS]
    int64_t copy_columns[OPERANDS]  # of the tile that each copy was prepared for
    int64_t copy_rows[OPERANDS]


cdef extern nogil:
    Scratch* thread_scratch() noexcept
    bint start_staging() noexcept
    void forget_tiles(const Plan*, Scratch*) noexcept
    void plan_copy "pyascend_plan_copy"(const Plan*, int operand, const int64_t* extents, Copy*) noexcept
    char* stage_input(const Plan*, int operand, const Tile*, const char* source, Scratch*,
                      int64_t* pitch) noexcept
    void deliver_results(const Plan*, const Tile*, char* target, Scratch*) noexcept
