# A mask's true elements, as bits in row-major order. A filter reads its mask once, to make these,
# so nothing that changes the mask afterwards can lead it astray.

from libc.stdint cimport int64_t, uint64_t

from core.call.view cimport View
from core.run.pool cimport Task, Threading, WorkCursor
from kernels.filter_table cimport OVERRUN


cdef enum:
    MAX_SHARES = 256
    INLINE_WORDS = 128


cdef struct Hits:
    # It may point into itself, so it must stay where it was counted.
    int64_t count  # the true elements of the mask as it was given
    Threading threading
    int rank  # the bits cover this many of the mask's leading axes
    int64_t size, set_bits
    int share_shift  # a share of the words, which is counted on its own, is 2 to this power
    uint64_t* words  # the bits after the last are 0
    int64_t before_share[MAX_SHARES + 1]  # how many bits are set
    uint64_t inline_words[INLINE_WORDS]


cdef struct Block:
    # Some words of bits, in the range that a thread has taken.
    const uint64_t* words
    int64_t word_count
    int64_t first, size  # in bits
    int64_t before, count  # the hits before it, and in it
    int64_t range_stop, hits_stop  # the range's end, in bits and in hits


cdef extern nogil:
    # The mask has any real dtype and any layout. `finds_rows` gives one bit to all the trailing
    # axes that it is broadcast along: pass True for `gather` and `scatter`, and False for
    # `write_coordinates`. Returns False if there is no memory. Either way, release the hits.
    bint count_hits(Hits*, const View* mask, bint finds_rows, Threading) noexcept
    void release_hits "pyascend_release_hits"(Hits*) noexcept

    int64_t count_first(const uint64_t* words, int64_t bits) noexcept
    int64_t hits_before(const Hits*, int64_t position) noexcept
    int64_t find_bit(const Hits*, bint value, int64_t position, int64_t stop) noexcept
    void share_blocks(const Hits*, Task, const void* job, size_t job_size, int64_t cycles) noexcept
    bint next_block(const Hits*, WorkCursor*, int64_t most_words, Block*) noexcept


cdef inline Block no_block() noexcept nogil:
    """What comes before a thread's first."""
    return Block(NULL, 0, 0, 0, 0, 0, 0, 0)


cdef inline bint may_overrun(const Block* block) noexcept nogil:
    """Whether a vector that runs past the block's last hit stays among this thread's later ones.

    If so, the block is not the mask's last, and all its words are whole.
    """
    return block.before + block.count + OVERRUN <= block.hits_stop
