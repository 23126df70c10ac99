"""Makes the tables by which a one-pass loop repeats each element of an input along a short axis."""

from libc.stdint cimport int8_t, int64_t
from libc.string cimport memcpy

from kernels.loop cimport BLOCK_PIECES, MAX_REPEATS, Phase, Spread
from kernels.table cimport MAX_ITEM, PIECE_BYTES, WINDOW_BYTES


cdef void prepare_spread(Spread* spread, int64_t repeats, int64_t itemsize) noexcept nogil:
    """Fills in the tables, unless they were last made for the same repeats and item size.

    A row ends with a whole element, so its last block too starts in a phase that is reached here.
    """
    cdef int8_t[MAX_REPEATS * MAX_ITEM + PIECE_BYTES] picks  # from the first repeat of an element
    cdef int run = repeats * itemsize, start = 0, offset, piece, i
    cdef Phase* phase
    if spread.repeats == repeats and spread.itemsize == itemsize:
        return
    spread.repeats, spread.itemsize = repeats, itemsize
    for i in range(run + PIECE_BYTES):
        picks[i] = i // run * itemsize + (i & itemsize - 1)
    while True:
        phase, offset = &spread.phases[start // itemsize], 0
        for piece in range(BLOCK_PIECES):
            memcpy(phase.picks[piece], &picks[start], PIECE_BYTES)
            phase.windows[piece], phase.reach = offset, offset + WINDOW_BYTES
            offset += (start + PIECE_BYTES) // run * itemsize
            start = (start + PIECE_BYTES) % run
        phase.advance, phase.next = offset, &spread.phases[start // itemsize]
        if start == 0:
            return
