from libc.stdint cimport int64_t

from codes cimport ALL, Operation
from core.plan.plan cimport Plan
from core.run.staging cimport Scratch, Tile
from machine cimport pthread_mutex_t


cdef struct SharedReduction:
    # What the threads of one reduction share.
    pthread_mutex_t lock  # held while a thread adds its sums to `out`
    int64_t is_decided  # the one result is known, so no more tiles need be read


cdef struct Accumulator:
    # One thread's sums for a tile of `out`.
    SharedReduction* shared
    char* target  # that tile's first element; NULL if there is none
    char* sums  # the buffer of `out`, or if that would only be copied there, the target itself
    Tile tile  # one of those that add to it
    int64_t tiles  # how many have


cdef extern nogil:
    void aim_accumulator(Accumulator*, const Plan*, const Tile*, int64_t tiles, char* target,
                         Scratch*) noexcept
    void flush_accumulator(Accumulator*, const Plan*, Scratch*) noexcept
    bint are_sums_decided(const Accumulator*, const Plan*) noexcept
    bint is_call_decided(Accumulator*, const Plan*) noexcept


cdef inline int identity_of(Operation reduction) noexcept nogil:
    """Its result for no elements."""
    return reduction == ALL
