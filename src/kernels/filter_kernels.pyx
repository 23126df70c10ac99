"""The kernels that filter by a mask. filter_table.pxd says what each does."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from kernels.filter_table cimport (
    BLOCK_BITS, BLOCK_WORDS, OVERRUN, WORD_BITS, BitsKernel, FilterKernels, LaneKernel, ListedRows,
)
from machine cimport CACHE_LINE, count_ones, leading_zeros, prefetch

include "elements.pxi"


cdef extern from "filter_simd.h" nogil:
    enum:
        COMPRESSES
        EXPANDS

    uint8_t picks[4][256][16]
    uint64_t packed_word(const uint8_t* truths)
    int lanes_chosen(unsigned int bits)
    int list_byte(unsigned int bits, int64_t first, int64_t* indices)
    int compressed_lanes(size_t width)
    void compress_lanes(unsigned int bits, const void* spread, void* packed, size_t width)
    int expanded_lanes(size_t width)
    void expand_lanes(unsigned int bits, void* spread, const void* packed, size_t width)


cdef enum:
    SPARSE_HITS = 6  # in a word, on average; with more, most of its bytes have one
    SUMMARY_WORDS = 4  # these have a bit for each byte of a block
    PREFETCH_AHEAD = 2048  # bytes; beyond the caches this saves a fifth
    RUN_ROWS = 16  # this many hits in a row are copied as one


# ---- From a mask to bits, and from bits to indices ----

cdef void to_bits(const unsigned_integer* elements, int64_t count, uint64_t tested_bits,
                  uint64_t* words) noexcept nogil:
    cdef unsigned_integer tested = <unsigned_integer>tested_bits
    cdef uint8_t truths[WORD_BITS]
    cdef uint64_t last = 0
    cdef int64_t word, i
    for word in range(count // WORD_BITS):
        for i in range(WORD_BITS):
            truths[i] = elements[i] & tested != 0
        words[word] = packed_word(truths)
        elements += WORD_BITS
    if count % WORD_BITS:
        for i in reversed(range(count % WORD_BITS)):
            last = 2 * last + (elements[i] & tested != 0)
        words[count // WORD_BITS] = last


cdef int64_t count_bits(const uint64_t* words, int64_t word_count) noexcept nogil:
    cdef int64_t total = 0, i
    for i in range(word_count):
        total += count_ones(words[i])
    return total


cdef inline int64_t list_words(const uint64_t* words, int64_t word_count, int64_t first,
                               int64_t* indices) noexcept nogil:
    """Returns how many hits there are."""
    cdef int64_t* end = indices
    cdef uint64_t word
    cdef int64_t i, shift
    for i in range(word_count):
        word = words[i]
        if word:
            for shift in range(0, WORD_BITS, 8):
                end += list_byte(word >> shift & 0xFF, first + i * WORD_BITS + shift, end)
    return end - indices


cdef void list_hits(const uint64_t* words, int64_t word_count, int64_t hits, int64_t first,
                    int64_t* indices) noexcept nogil:
    """Where hits are few, it first lists the bytes that have any, and so skips with no branch."""
    cdef const u8* mask_bytes = <const u8*>words
    cdef uint64_t summary[SUMMARY_WORDS]
    cdef int64_t occupied[8 * BLOCK_WORDS + OVERRUN]
    cdef int64_t i, byte
    if hits > SPARSE_HITS * word_count or word_count < 8:
        list_words(words, word_count, first, indices)
        return
    to_bits[u8](mask_bytes, 8 * word_count, 0xFF, summary)
    for i in range(list_words(summary, (word_count + 7) // 8, 0, occupied)):
        byte = occupied[i]
        indices += list_byte(mask_bytes[byte], first + 8 * byte, indices)


cdef inline void divide_by_step(int64_t* indices, int64_t count, int64_t start, int64_t extent,
                                int64_t* remainders, int64_t step) noexcept nogil:
    """The indices reach the end of a long axis at most once, so one of BLOCK_BITS can stand for it.

    A dividend then has 12 bits, and a reciprocal of 20 bits divides it exactly.
    """
    cdef int64_t i
    if start + indices[count - 1] < extent:
        for i in range(count):
            remainders[i * step], indices[i] = start + indices[i], 0
        return
    cdef uint32_t divisor = min(extent, <int64_t>BLOCK_BITS), dividend, quotient
    cdef int shift = 19 + (31 - leading_zeros(divisor))
    cdef uint32_t reciprocal = (<uint32_t>1 << shift) // divisor + 1
    cdef int64_t left_out = min(start, extent - divisor)
    for i in range(count):
        dividend = <uint32_t>indices[i] + <uint32_t>(start - left_out)
        quotient = dividend * reciprocal >> shift
        indices[i] = quotient
        remainders[i * step] = dividend - quotient * divisor + (0 if quotient else left_out)


cdef void divide(int64_t* indices, int64_t count, int64_t start, int64_t extent,
                 int64_t* remainders, int64_t step) noexcept nogil:
    if step == 1:  # which vectorises
        divide_by_step(indices, count, start, extent, remainders, 1)
    else:
        divide_by_step(indices, count, start, extent, remainders, step)


# ---- Rows that a list chooses ----

cdef inline void copy_row(char* spread, char* packed, int64_t size, size_t piece,
                          bint takes) noexcept nogil:
    """In pieces, of which the last overlaps the one before it."""
    cdef const char* source = spread if takes else packed
    cdef char* target = packed if takes else spread
    cdef int64_t last = size - piece, offset = piece
    if last:
        copy_vectors(source, target, piece)
    while piece == WIDEST_PIECE and offset < last:
        copy_vectors(source + offset, target + offset, piece)
        offset += piece
    copy_vectors(source + last, target + last, piece)


cdef inline void copy_rows(ListedRows rows, int64_t size, size_t piece, bint takes) noexcept nogil:
    cdef const int64_t* index = rows.indices
    cdef const int64_t* end = index + rows.count
    cdef const int64_t* stop
    while index < end:
        stop = end
        if rows.has_runs and index + RUN_ROWS <= end:
            stop = index + RUN_ROWS
            if index[RUN_ROWS - 1] - index[0] == RUN_ROWS - 1:
                copy_row(rows.spread + index[0] * size, rows.packed, RUN_ROWS * size,
                         min(RUN_ROWS * piece, <size_t>WIDEST_PIECE), takes)
                index, rows.packed = stop, rows.packed + RUN_ROWS * size
        while index < stop:
            copy_row(rows.spread + index[0] * rows.spread_step, rows.packed, size, piece, takes)
            index, rows.packed = index + 1, rows.packed + rows.packed_step


cdef inline void by_size(const ListedRows* rows, size_t piece, bint takes) noexcept nogil:
    if rows.size == <int64_t>piece:
        copy_rows(rows[0], piece, piece, takes)
    else:
        copy_rows(rows[0], rows.size, piece, takes)


cdef inline void by_piece(const ListedRows* rows, bint takes) noexcept nogil:
    if rows.size >= WIDEST_PIECE:
        copy_rows(rows[0], rows.size, WIDEST_PIECE, takes)
    elif rows.size >= 16:
        copy_rows(rows[0], rows.size, 16, takes)
    elif rows.size >= 8:
        by_size(rows, 8, takes)
    elif rows.size >= 4:
        by_size(rows, 4, takes)
    elif rows.size >= 2:
        by_size(rows, 2, takes)
    else:
        copy_rows(rows[0], 1, 1, takes)


cdef void take(const ListedRows* rows) noexcept nogil:
    by_piece(rows, True)


cdef void put(const ListedRows* rows) noexcept nogil:
    by_piece(rows, False)


# ---- Adjacent elements, a vector at a time ----

cdef inline void move_lanes(const uint64_t* words, int64_t word_count, char* spread, char* packed,
                            size_t width, bint takes) noexcept nogil:
    cdef int lanes = compressed_lanes(width) if takes else expanded_lanes(width), vector, line
    cdef unsigned int bits
    cdef uint64_t word
    cdef int64_t i
    for i in range(word_count):
        word = words[i]
        for line in range(width):
            prefetch(spread, PREFETCH_AHEAD + line * CACHE_LINE)
        if word:
            for vector in range(WORD_BITS // lanes):
                bits = word >> vector * lanes & (1 << lanes) - 1
                if takes:
                    compress_lanes(bits, spread + vector * lanes * width, packed, width)
                else:
                    expand_lanes(bits, spread + vector * lanes * width, packed, width)
                packed += lanes_chosen(bits) * width
        spread += WORD_BITS * width


cdef void compress(const uint64_t* words, int64_t word_count, unsigned_integer* spread,
                   char* packed) noexcept nogil:
    move_lanes(words, word_count, <char*>spread, packed, sizeof(unsigned_integer), True)


cdef void expand(const uint64_t* words, int64_t word_count, unsigned_integer* spread,
                 char* packed) noexcept nogil:
    move_lanes(words, word_count, <char*>spread, packed, sizeof(unsigned_integer), False)


# ---- The table ----

cdef void fill_picks() noexcept nogil:
    cdef int scale, parts, bits, part, count
    for scale in range(4):
        parts = 1 << scale
        for bits in range(256):
            count = 0
            for part in range(16):
                if bits >> part // parts & 1:
                    picks[scale][bits][count] = part
                    count += 1


cdef void add_width(FilterKernels* table, unsigned_integer* _) noexcept nogil:
    cdef size_t width = sizeof(unsigned_integer)
    table.to_bits[width] = <BitsKernel>to_bits[unsigned_integer]
    table.compress[width] = <LaneKernel>compress[unsigned_integer] if COMPRESSES else NULL
    table.expand[width] = <LaneKernel>expand[unsigned_integer] if EXPANDS else NULL


cdef public void add_filter_kernels(FilterKernels* table) noexcept nogil:
    fill_picks()
    add_width(table, <u8*>NULL)
    add_width(table, <u16*>NULL)
    add_width(table, <u32*>NULL)
    add_width(table, <u64*>NULL)
    table.count_bits, table.list_hits, table.divide = count_bits, list_hits, divide
    table.take, table.put = take, put
