# Copies between a strided block and a dense one: one loop for each Mover in table.pxd.
# None touches a byte outside its elements' span or writes between the target's elements.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from kernels.table cimport MAX_WINDOWS, Move, Piece, Window


cdef inline void put_piece(const unsigned_integer* source, char* target, int64_t offset,
                           size_t width, bint repeat) noexcept nogil:
    cdef unsigned_integer value
    cdef size_t i
    if repeat:
        value = source[0]
        for i in range(width // sizeof(unsigned_integer)):
            (<unsigned_integer*>(target + offset))[i] = value
    else:
        copy_vectors(<const char*>source + offset, target + offset, width)


cdef inline void put_rows(const unsigned_integer* source, char* target, const Move* move,
                          size_t width, bint repeat) noexcept nogil:
    """Covers each row with pieces of `width` bytes, the last one overlapping."""
    cdef int64_t last = move.columns * move.itemsize - width, rows = move.rows, row, offset
    cdef int64_t source_pitch = move.source_pitch, target_pitch = move.target_pitch
    cdef const unsigned_integer* start
    for row in range(rows):
        start = <const unsigned_integer*>(<const char*>source + row * source_pitch)
        if last:
            put_piece(start, target + row * target_pitch, 0, width, repeat)
            offset = width
            while width == WIDEST_PIECE and offset < last:
                put_piece(start, target + row * target_pitch, offset, width, repeat)
                offset += width
        put_piece(start, target + row * target_pitch, last, width, repeat)


cdef inline void by_piece(const unsigned_integer* source, char* target, const Move* move,
                          bint repeat) noexcept nogil:
    cdef int64_t size = move.columns * move.itemsize
    if size >= WIDEST_PIECE:
        put_rows(source, target, move, WIDEST_PIECE, repeat)
    elif size >= 16:
        put_rows(source, target, move, 16, repeat)
    elif size >= 8:
        put_rows(source, target, move, 8, repeat)
    elif size >= 4:
        put_rows(source, target, move, 4, repeat)
    elif size >= 2:
        put_rows(source, target, move, 2, repeat)
    else:
        put_rows(source, target, move, 1, repeat)


cdef void move_runs(const u8* source, char* target, const Move* move) noexcept nogil:
    by_piece(source, target, move, False)


cdef void move_repeat(const unsigned_integer* source, char* target,
                      const Move* move) noexcept nogil:
    cdef Move rest = move[0]
    cdef int64_t size = rest.columns * sizeof(unsigned_integer), row, spilling = 0
    if size < WIDEST_PIECE and size == rest.target_pitch:
        # One store for each row. What it spills into the next rows is soon overwritten.
        spilling = max(0, rest.rows - WIDEST_PIECE // size)
        for row in range(spilling):
            put_piece(<const unsigned_integer*>(<const char*>source + row * rest.source_pitch),
                      target, row * size, WIDEST_PIECE, True)
    rest.rows -= spilling
    by_piece(<const unsigned_integer*>(<const char*>source + spilling * rest.source_pitch),
             target + spilling * size, &rest, True)


cdef inline void take_every(const unsigned_integer* source, char* target, const Move* move,
                            int64_t step) noexcept nogil:
    cdef int64_t columns = move.columns, row, i
    cdef const unsigned_integer* row_in
    cdef unsigned_integer* row_out
    for row in range(move.rows):
        row_in = <const unsigned_integer*>(<const char*>source + row * move.source_pitch)
        row_out = <unsigned_integer*>(target + row * move.target_pitch)
        for i in range(columns):
            row_out[i] = row_in[i * step]


cdef void move_step(const unsigned_integer* source, char* target, const Move* move) noexcept nogil:
    # The compiler turns a constant step into whole-vector loads and shuffles.
    cdef int64_t step = move.source_step // <int64_t>sizeof(unsigned_integer)
    if step == -1:
        take_every(source, target, move, -1)
    elif step == 2:
        take_every(source, target, move, 2)
    elif step == 3:
        take_every(source, target, move, 3)
    else:
        take_every(source, target, move, 4)


cdef inline void weave(const unsigned_integer* source, unsigned_integer* target, const Move* move,
                       int64_t planes, int64_t source_step) noexcept nogil:
    cdef int64_t rows = move.rows, row, plane
    for row in range(rows):
        for plane in range(planes):
            target[row * planes + plane] = (
                <const unsigned_integer*>(<const char*>source + plane * source_step))[row]


cdef inline void by_planes(const unsigned_integer* source, unsigned_integer* target,
                           const Move* move, int64_t source_step) noexcept nogil:
    if move.columns == 2:
        weave(source, target, move, 2, source_step)
    elif move.columns == 3:
        weave(source, target, move, 3, source_step)
    else:
        weave(source, target, move, 4, source_step)


cdef void move_interleave(const unsigned_integer* source, unsigned_integer* target,
                          const Move* move) noexcept nogil:
    if move.source_step == 0:  # one plane, repeated, takes fewer shuffles
        by_planes(source, target, move, 0)
    else:
        by_planes(source, target, move, move.source_step)


cdef void move_elements(const unsigned_integer* source, char* target,
                        const Move* move) noexcept nogil:
    cdef Move block = move[0]
    cdef int64_t row, i
    cdef const char* row_in
    cdef char* row_out
    if block.columns < 8 and block.rows > block.columns:  # keep the inner loop long
        block.columns, block.rows = block.rows, block.columns
        block.source_step, block.source_pitch = block.source_pitch, block.source_step
        block.target_step, block.target_pitch = block.target_pitch, block.target_step
    for row in range(block.rows):
        row_in = <const char*>source + row * block.source_pitch
        row_out = target + row * block.target_pitch
        for i in range(block.columns):
            (<unsigned_integer*>(row_out + i * block.target_step))[0] = (
                <const unsigned_integer*>(row_in + i * block.source_step))[0]


cdef inline void transpose_by(const unsigned_integer* source, char* target, const Move* move,
                              int squares) noexcept nogil:
    """The last square of each row and column overlaps the one before it."""
    cdef Move block = move[0]
    cdef int64_t width = sizeof(unsigned_integer), side = SQUARE_BYTES // width
    cdef int64_t column = 0, row
    while column < block.columns:
        column = min(column, block.columns - side * squares)
        row = 0
        while row < block.rows:
            row = min(row, block.rows - side)
            transpose_squares(
                <const char*>(source + row) + column * block.source_step, block.source_step,
                target + row * block.target_pitch + column * width, block.target_pitch,
                width, squares)
            row += side
        column += side * squares


cdef void move_transpose(const unsigned_integer* source, char* target,
                         const Move* move) noexcept nogil:
    cdef int64_t side = SQUARE_BYTES // sizeof(unsigned_integer)
    if move.rows < side or move.columns < side:
        move_elements(source, target, move)
    elif move.columns < side * SQUARES:
        transpose_by(source, target, move, 1)
    else:
        transpose_by(source, target, move, SQUARES)


cdef inline void pick(const char* source, char* target, const Window* windows,
                      int count) noexcept nogil:
    cdef picked bytes = nothing_picked()
    cdef int i
    for i in range(count):
        bytes = pick_more(bytes, source + windows[i].offsets[0], source + windows[i].offsets[1],
                          windows[i].picks)
    store_picked(target, bytes)


cdef inline void shuffle_piece(const char* source, char* target, const Move* move,
                               const Piece* piece, int count) noexcept nogil:
    """One piece of every group of rows. The last group overlaps the one before it."""
    cdef int64_t group = move.shuffle.rows, last = move.rows - group, row = 0
    cdef int64_t source_pitch = move.source_pitch, target_pitch = move.target_pitch
    cdef Window[MAX_WINDOWS] windows  # a copy, so that they can stay in registers
    cdef int i
    for i in range(count):
        windows[i] = piece.windows[i]
    target += piece.target
    while row < last:
        pick(source + row * source_pitch, target + row * target_pitch, windows, count)
        row += group
    pick(source + last * source_pitch, target + last * target_pitch, windows, count)


cdef void move_shuffle(const char* source, char* target, const Move* move) noexcept nogil:
    cdef const Piece* piece
    cdef int i
    for i in range(move.shuffle.count):
        piece = &move.shuffle.pieces[i]
        if piece.count == 1:
            shuffle_piece(source, target, move, piece, 1)
        elif piece.count == 2:
            shuffle_piece(source, target, move, piece, 2)
        elif piece.count == 3:
            shuffle_piece(source, target, move, piece, 3)
        elif piece.count == 4:
            shuffle_piece(source, target, move, piece, 4)
        else:
            shuffle_piece(source, target, move, piece, MAX_WINDOWS)
