"""Compiles a short, repeating gather into byte shuffles: BGR to RGB, 3 of every 4, and so on.

A row is the first `rank` axes of a copy, and the next axis counts rows. The target is dense. A
group of rows is made piece by piece, and each half of a piece is picked out of a few windows.
"""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcmp, memcpy, memset

from core.call.view cimport divide_up, magnitude
from core.plan.axes cimport SOURCE, TARGET, Axis
from kernels.table cimport MAX_WINDOWS, PIECE_BYTES, WINDOW_BYTES, Piece
from machine cimport SMALLEST_PAGE


cdef enum:
    LONG_GROUP_BYTES = 128  # from here, a last piece that overlaps wastes little


cdef struct Group:
    # Where the bytes of a group of rows come from. Along axes whose stride is at most a page, they
    # form clusters of one shape, and each page of a cluster holds an element. So a window that
    # stays inside a cluster is safe to read.
    int64_t size  # of the target
    int64_t sources[MAX_GROUP_BYTES]  # for each byte of the target
    int32_t places[MAX_GROUP_BYTES]  # the same, from the origin of that byte's cluster
    int64_t low, high  # a cluster's bounds, from its origin


cdef int64_t rows_in_group(const Axis* rows) noexcept nogil:
    """Enough to fill a window, and to fill whole pieces or else leave little to overlap."""
    cdef int64_t count = 1, row_bytes = rows.strides[TARGET]
    while count * magnitude(rows.strides[SOURCE]) < WINDOW_BYTES:
        count *= 2
    while count * row_bytes % PIECE_BYTES and count * row_bytes < LONG_GROUP_BYTES:
        count *= 2
    return count


cdef int64_t estimate_windows(const Axis* axes, int rank, int64_t itemsize) noexcept nogil:
    """About how many a piece needs, without compiling it."""
    cdef int64_t wanted = WINDOW_BYTES // itemsize, span = itemsize, places = 1, taken
    cdef bint straddles = False
    cdef int axis
    for axis in range(rank + 1):
        taken = wanted if axis == rank else min(wanted, axes[axis].extent)
        if magnitude(axes[axis].strides[SOURCE]) < max(span, <int64_t>WINDOW_BYTES):
            span += (taken - 1) * magnitude(axes[axis].strides[SOURCE])
        else:
            places *= taken
        if taken == wanted:
            straddles = axis < rank and axes[axis].extent % wanted != 0
            break
        wanted = divide_up(wanted, taken)
    return min(places * (divide_up(span, WINDOW_BYTES) + straddles), WINDOW_BYTES // itemsize)


cdef void add_axis(Group* group, int64_t extent, int64_t stride) noexcept nogil:
    cdef int64_t size = group.size, stride_in_cluster = 0, i
    if magnitude(stride) <= SMALLEST_PAGE:
        group.low += min((extent - 1) * stride, <int64_t>0)
        group.high += max((extent - 1) * stride, <int64_t>0)
        stride_in_cluster = stride
    group.size *= extent
    for i in range(size, group.size):
        group.sources[i] = group.sources[i - size] + stride
        group.places[i] = group.places[i - size] + stride_in_cluster


cdef bint cover_half(Piece* piece, int half, const Group* group) noexcept nogil:
    """Opens a window at the lowest byte still wanted, until none is. False if too many open."""
    cdef int64_t first = piece.target + half * WINDOW_BYTES, start = 0, overhang
    cdef const int64_t* sources = &group.sources[first]
    cdef int wanted = (1 << WINDOW_BYTES) - 1, window, lowest, i
    for window in range(MAX_WINDOWS):
        memset(&piece.windows[window].picks[half * WINDOW_BYTES], -1, WINDOW_BYTES)
        if wanted:  # if not, the window picks nothing from where the last one was
            lowest = -1
            for i in range(WINDOW_BYTES):
                if wanted >> i & 1 and (lowest < 0 or sources[i] < sources[lowest]):
                    lowest = i
            overhang = group.places[first + lowest] + WINDOW_BYTES - group.high
            start = sources[lowest] - max(overhang, <int64_t>0)
            for i in range(WINDOW_BYTES):
                if wanted >> i & 1 and sources[i] < start + WINDOW_BYTES:
                    piece.windows[window].picks[half * WINDOW_BYTES + i] = sources[i] - start
                    wanted ^= 1 << i
            piece.count = max(piece.count, window + 1)
        piece.windows[window].offsets[half] = start
    return wanted == 0


cdef bint compile_shuffle(Pattern* pattern, const Axis* rows) noexcept nogil:
    cdef Group group
    cdef Piece* piece
    cdef int i
    pattern.shuffle.rows = rows_in_group(rows)
    group.size, group.sources[0], group.places[0], group.low, group.high = 1, 0, 0, 0, 1
    add_axis(&group, pattern.itemsize, 1)
    for i in range(pattern.rank):
        add_axis(&group, pattern.axes[i].extent, pattern.axes[i].strides[SOURCE])
    add_axis(&group, pattern.shuffle.rows, rows.strides[SOURCE])
    if group.high - group.low < WINDOW_BYTES:
        return False

    pattern.shuffle.count = divide_up(group.size, PIECE_BYTES)
    for i in range(pattern.shuffle.count):
        piece = &pattern.shuffle.pieces[i]
        piece.target, piece.count = min(i * PIECE_BYTES, group.size - PIECE_BYTES), 0
        if not (cover_half(piece, 0, &group) and cover_half(piece, 1, &group)):
            return False
    return True


cdef bint prepare_pattern(Pattern* pattern, const Axis* axes, int rank,
                          int64_t itemsize) noexcept nogil:
    """Returns whether there is such a shuffle. Its group must be within MAX_GROUP_BYTES."""
    cdef const Axis* rows = &axes[rank]
    if not (pattern.rank == rank and pattern.itemsize == itemsize
            and pattern.pitch == rows.strides[SOURCE]
            and memcmp(pattern.axes, axes, rank * sizeof(Axis)) == 0):
        pattern.rank, pattern.itemsize, pattern.pitch = rank, itemsize, rows.strides[SOURCE]
        memcpy(pattern.axes, axes, rank * sizeof(Axis))
        pattern.is_possible = compile_shuffle(pattern, rows)
    return pattern.is_possible
