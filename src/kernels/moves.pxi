# Copies between a strided block and a dense one: one loop for each Mover in table.pxd.
# None touches a page that holds no element, or writes between the target's elements.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from kernels.table cimport MAX_WINDOWS, SQUARE_BYTES, Move, Piece, Window
from machine cimport CACHE_LINE, prefetch


cdef enum:
    GATHER_AHEAD = 4096  # bytes; about a tile, so that memory stays busy while it is compared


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


cdef inline void move_one(const char* source, char* target, unsigned_integer _) noexcept nogil:
    (<unsigned_integer*>target)[0] = (<const unsigned_integer*>source)[0]


cdef void move_elements(const unsigned_integer* source, char* target,
                        const Move* move) noexcept nogil:
    cdef Move plane = move[0]  # a copy, which the compiler knows that no store can change
    cdef bint streams = CACHE_LINE // UNROLL <= plane.source_step <= CACHE_LINE
    cdef const char* next_in
    cdef char* next_out
    cdef int64_t row, i
    for row in range(plane.rows):
        next_in = <const char*>source + row * plane.source_pitch
        next_out = target + row * plane.target_pitch
        for _ in range(plane.columns // UNROLL):
            if streams:
                prefetch(next_in, GATHER_AHEAD)
                prefetch(next_in, GATHER_AHEAD + UNROLL // 2 * plane.source_step)
            for i in range(UNROLL):
                move_one(next_in + i * plane.source_step, next_out + i * plane.target_step,
                         <unsigned_integer>0)
            next_in += UNROLL * plane.source_step
            next_out += UNROLL * plane.target_step
        for i in range(plane.columns % UNROLL):
            move_one(next_in + i * plane.source_step, next_out + i * plane.target_step,
                     <unsigned_integer>0)


cdef inline void transpose_by(const unsigned_integer* source, char* target, const Move* move,
                              int columns, int rows, int squares) noexcept nogil:
    """In blocks of the target. The last of each row and column overlaps the one before it."""
    cdef Move plane = move[0]
    cdef int64_t width = sizeof(unsigned_integer), block_columns = columns, block_rows = rows
    cdef int64_t column = 0, row, i
    cdef int64_t blocks[2]
    cdef const char* block_in
    cdef char* block_out
    cdef int part
    if columns * width == SQUARE_BYTES:
        block_columns *= squares
    else:
        block_rows *= squares
    blocks[0], blocks[1] = plane.rows // block_rows, plane.rows % block_rows != 0
    while column < plane.columns:
        column = min(column, plane.columns - block_columns)
        for part in range(2):  # the whole blocks, and then one that ends with the last row
            row = plane.rows - block_rows if part else 0
            block_in = <const char*>(source + row) + column * plane.source_step
            block_out = target + row * plane.target_pitch + column * width
            for i in range(blocks[part]):
                transpose_squares(block_in + i * block_rows * width, plane.source_step,
                                  block_out + i * block_rows * plane.target_pitch,
                                  plane.target_pitch, width, columns, rows, squares)
        column += block_columns


cdef inline void by_squares(const unsigned_integer* source, char* target, const Move* move,
                            int columns, int rows, bint has_room_for_all) noexcept nogil:
    if SQUARES > 1 and has_room_for_all:
        transpose_by(source, target, move, columns, rows, SQUARES)
    else:
        transpose_by(source, target, move, columns, rows, 1)


cdef void move_transpose(const unsigned_integer* source, char* target,
                         const Move* move) noexcept nogil:
    """For at least half a square's side, and at least 2, of both columns and rows."""
    cdef int side = SQUARE_BYTES // sizeof(unsigned_integer), half = max(side // 2, 2)
    cdef bint is_wide = move.columns >= side * SQUARES
    if side == half or (move.columns >= side and move.rows >= side):
        by_squares(source, target, move, side, side, is_wide)
    elif move.columns >= side:
        by_squares(source, target, move, side, half, is_wide)
    elif move.rows >= side:
        by_squares(source, target, move, half, side, move.rows >= side * SQUARES)
    else:
        transpose_by(source, target, move, half, half, 1)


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
    """One piece of every group of rows, in each of `columns` planes.

    A plane's last group overlaps the one before it.
    """
    cdef Move planes = move[0]
    cdef int64_t group = planes.shuffle.rows, last = planes.rows - group, plane, row
    cdef const char* plane_in
    cdef char* plane_out
    cdef Window[MAX_WINDOWS] windows  # a copy, so that they can stay in registers
    cdef int i
    for i in range(count):
        windows[i] = piece.windows[i]
    target += piece.target
    for plane in range(planes.columns):
        plane_in = source + plane * planes.source_step
        plane_out = target + plane * planes.target_step
        row = 0
        while row < last:
            pick(plane_in + row * planes.source_pitch, plane_out + row * planes.target_pitch,
                 windows, count)
            row += group
        pick(plane_in + last * planes.source_pitch, plane_out + last * planes.target_pitch,
             windows, count)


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
        elif piece.count <= 6:
            shuffle_piece(source, target, move, piece, 6)
        else:
            shuffle_piece(source, target, move, piece, MAX_WINDOWS)
