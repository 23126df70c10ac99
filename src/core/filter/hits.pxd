# A mask's true elements, as bits in row-major order. A filter reads its mask once, to make these,
# so nothing that changes the mask afterwards can lead it astray.

from libc.stdint cimport int64_t, uint64_t

from codes cimport itemsize_of
from core.call.view cimport View, element_count
from core.run.pool cimport Threading


cdef enum:
    MAX_SHARES = 256
    INLINE_WORDS = 128


cdef struct Hits:
    # It may point into itself, so it must stay where it was counted.
    int64_t count  # the true elements of the mask as it was given
    Threading threading
    int rank  # the bits cover this many of the mask's leading axes
    int64_t size  # in bits
    int64_t share_words  # a share is this many words
    uint64_t* words  # the bits after the last are 0
    int64_t before_share[MAX_SHARES + 1]  # how many set bits
    uint64_t inline_words[INLINE_WORDS]


cdef extern nogil:
    # The mask has any real dtype and any layout. `finds_rows` gives one bit to all the trailing
    # axes that it is broadcast along: pass True for `gather` and `scatter`, and False for
    # `write_coordinates`. Returns False if there is no memory. Either way, release the hits.
    bint count_hits "pyascend_count_hits"(Hits*, const View* mask, bint finds_rows,
                                          Threading) noexcept
    void release_hits "pyascend_release_hits"(Hits*) noexcept


cdef inline int64_t filter_cycles(const View* view) noexcept nogil:
    """Roughly what one thread takes to count this mask, to filter this data or fill this result."""
    return element_count(view) * itemsize_of(view.dtype) // 8
