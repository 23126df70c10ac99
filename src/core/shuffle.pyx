"""Compiles a short, repeating gather into byte shuffles: BGR to RGB, 3 of every 4, and so on."""

from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcmp, memcpy, memset

from core.view cimport CopyAxis, magnitude
from kernels.table cimport MAX_WINDOWS, PIECE_BYTES, WINDOW_BYTES, Piece


cdef enum:
    MAX_GROUP_BYTES = 512  # MAX_PIECES of PIECE_BYTES


cdef int64_t rows_in_group(const CopyAxis* rows) noexcept nogil:
    """Enough to fill a window, and to fill whole pieces or else leave little to overlap."""
    cdef int64_t count = 1
    while (count * magnitude(rows.source) < WINDOW_BYTES
           or count * rows.target % PIECE_BYTES and count * rows.target < MAX_GROUP_BYTES // 4):
        count *= 2
    return count


cdef int64_t repeat(int64_t* sources, int64_t size, int64_t times, int64_t stride) noexcept nogil:
    cdef int64_t i
    for i in range(size, size * times):
        sources[i] = sources[i - size] + stride
    return size * times


cdef bint cover_half(Piece* piece, int half, const int64_t* sources,
                     int64_t last_window) noexcept nogil:
    """Opens a window at the lowest byte still wanted, until none is. False if too many open."""
    cdef int wanted = (1 << WINDOW_BYTES) - 1, window, i
    cdef int64_t start
    for window in range(MAX_WINDOWS):
        start = last_window
        for i in range(WINDOW_BYTES):
            if wanted >> i & 1:
                start = min(start, sources[i])
                piece.count = max(piece.count, window + 1)
        piece.windows[window].offsets[half] = start
        memset(&piece.windows[window].picks[half * WINDOW_BYTES], -1, WINDOW_BYTES)
        for i in range(WINDOW_BYTES if wanted else 0):
            if wanted >> i & 1 and sources[i] < start + WINDOW_BYTES:
                piece.windows[window].picks[half * WINDOW_BYTES + i] = sources[i] - start
                wanted ^= 1 << i
    return wanted == 0


cdef int64_t compile_shuffle(Pattern* pattern, const CopyAxis* rows) noexcept nogil:
    """Returns the number of windows. None reaches outside the span of the group's own bytes."""
    cdef int64_t[MAX_GROUP_BYTES] sources  # of each byte of the target
    cdef int64_t size, lowest = INT64_MAX, highest = 0, windows = 0, i
    cdef Piece* piece
    cdef int half
    pattern.shuffle.rows = rows_in_group(rows)
    if pattern.shuffle.rows * rows.target > MAX_GROUP_BYTES:
        return 0
    sources[0] = 0
    size = repeat(sources, 1, pattern.itemsize, 1)
    for i in range(pattern.rank):
        size = repeat(sources, size, pattern.axes[i].extent, pattern.axes[i].source)
    size = repeat(sources, size, pattern.shuffle.rows, rows.source)
    for i in range(size):
        lowest, highest = min(lowest, sources[i]), max(highest, sources[i])
    if highest - lowest + 1 < WINDOW_BYTES:
        return 0
    pattern.shuffle.count = (size + PIECE_BYTES - 1) // PIECE_BYTES
    for i in range(pattern.shuffle.count):
        piece = &pattern.shuffle.pieces[i]
        piece.target, piece.count = min(i * PIECE_BYTES, size - PIECE_BYTES), 0
        for half in range(2):
            if not cover_half(piece, half, &sources[piece.target + half * WINDOW_BYTES],
                              highest + 1 - WINDOW_BYTES):
                return 0
        windows += piece.count
    return windows


cdef void prepare_pattern(Pattern* pattern, const CopyAxis* axes, int rank,
                          int64_t itemsize) noexcept nogil:
    """A row is the first `rank` axes, and the next one counts rows. The target is dense."""
    cdef const CopyAxis* rows = &axes[rank]
    if (pattern.rank == rank and pattern.itemsize == itemsize and pattern.pitch == rows.source
            and memcmp(pattern.axes, axes, rank * sizeof(CopyAxis)) == 0):
        return
    pattern.rank, pattern.itemsize, pattern.pitch = rank, itemsize, rows.source
    memcpy(pattern.axes, axes, rank * sizeof(CopyAxis))
    pattern.windows = compile_shuffle(pattern, rows) if rows.source else 0
