"""The loops that store one value where a mask is true.

They neither read nor write any other element of `out`, which another thread may be writing, or
whose page may not be in memory.
"""

from libc.stdint cimport UINT64_MAX, int64_t, uint64_t

from kernels.loop cimport LoopArgs
from machine cimport trailing_zeros_64

include "elements.pxi"
include "describing.pxi"


cdef extern from "fill_simd.h" nogil:
    ctypedef uint64_t block_part  # a vector of words

    enum:
        MASKS_STORES
        PART_BYTES

    block_part repeated_part(uint64_t word)
    uint64_t packed_word(const u8* truths)
    void store_chosen(char* target, uint64_t bits, uint64_t word, size_t width)


cdef enum:
    WORD_BITS = 64


cdef struct Filler:
    uint64_t word  # the value, repeated
    int64_t itemsize
    int64_t step  # from one element of `out` to the next


cdef inline void put(char* target, uint64_t word, int64_t size) noexcept nogil:
    """`size` is a power of two, up to PART_BYTES."""
    if size == 1:
        target[0] = word
    elif size == 2:
        (<u16*>target)[0] = word
    elif size == 4:
        (<u32*>target)[0] = word
    elif size == PART_BYTES:
        (<block_part*>target)[0] = repeated_part(word)
    else:
        (<u64*>target)[0] = (<u64*>(target + size))[-1] = word


cdef inline bint cover(char* target, int64_t size, Filler filler, int64_t piece) noexcept nogil:
    """With two pieces that may overlap. Returns False if one is too long already."""
    if size < piece or piece < filler.itemsize:
        return False
    put(target, filler.word, piece)
    put(target + size - piece, filler.word, piece)
    return True


cdef inline void fill_all(char* target, int64_t count, Filler filler) noexcept nogil:
    cdef int64_t size = count * filler.itemsize, i
    if filler.step != filler.itemsize:
        for i in range(count):
            put(target + i * filler.step, filler.word, filler.itemsize)
        return
    while size > 4 * PART_BYTES:
        cover(target, 2 * PART_BYTES, filler, PART_BYTES)
        target, size = target + 2 * PART_BYTES, size - 2 * PART_BYTES
    if size > 2 * PART_BYTES:
        cover(target, 2 * PART_BYTES, filler, PART_BYTES)
        cover(target + size - 2 * PART_BYTES, 2 * PART_BYTES, filler, PART_BYTES)
    elif not (cover(target, size, filler, PART_BYTES) or cover(target, size, filler, 16)
              or cover(target, size, filler, 8) or cover(target, size, filler, 4)
              or cover(target, size, filler, 2)):
        put(target, filler.word, 1)


cdef inline uint64_t true_bits(const u8* mask, int64_t step, int64_t first,
                               int64_t count) noexcept nogil:
    """A bit for each of up to 64 of the mask's `count` elements, from `first` on."""
    cdef int64_t start = min(first, count - WORD_BITS), i
    cdef u8[WORD_BITS] truths
    cdef uint64_t found = 0
    if step == 1 and start >= 0:
        for i in range(WORD_BITS):
            truths[i] = truth_of(mask[start + i])
        return packed_word(truths) >> first - start
    for i in reversed(range(first, min(first + WORD_BITS, count))):
        found = 2 * found + (mask[i * step] != 0)
    return found


cdef inline void put_each(char* out, uint64_t chosen, int64_t step, Filler filler) noexcept nogil:
    while chosen:
        put(out + trailing_zeros_64(chosen) * step, filler.word, filler.itemsize)
        chosen &= chosen - 1


cdef inline void fill_elements(char* out, const u8* mask, int64_t count,
                               Filler filler) noexcept nogil:
    cdef int64_t first = 0
    cdef uint64_t chosen
    while first < count:
        chosen = true_bits(mask, 1, first, count)
        if chosen == UINT64_MAX:
            fill_all(out + first * filler.step, WORD_BITS, filler)
        elif filler.step != filler.itemsize:
            put_each(out + first * filler.step, chosen, filler.step, filler)
        elif not MASKS_STORES:
            put_each(out + first * filler.itemsize, chosen, filler.itemsize, filler)
        elif chosen:
            store_chosen(out + first * filler.itemsize, chosen, filler.word, filler.itemsize)
        first += WORD_BITS


cdef inline void fill_rows(char* out, const u8* mask, LoopArgs plane, Filler filler) noexcept nogil:
    """The mask has one element for each row."""
    cdef int64_t first = 0
    cdef uint64_t chosen
    while first < plane.rows:
        chosen = true_bits(mask, plane.pitches[FIRST], first, plane.rows)
        while chosen:
            fill_all(out + (first + trailing_zeros_64(chosen)) * plane.pitches[OUT], plane.columns,
                     filler)
            chosen &= chosen - 1
        first += WORD_BITS


cdef inline void fill(char** data, const LoopArgs* args, unsigned_integer* _) noexcept nogil:
    cdef uint64_t ones = UINT64_MAX // <unsigned_integer>-1  # a 1 in each lane of a word
    cdef Filler filler = Filler((<unsigned_integer*>data[SECOND])[0] * ones,
                                sizeof(unsigned_integer), args.steps[OUT])
    cdef int64_t row
    if args.steps[FIRST] == 0:
        fill_rows(data[OUT], <u8*>data[FIRST], args[0], filler)
        return
    for row in range(args.rows):
        fill_elements(data[OUT] + row * args.pitches[OUT],
                      <u8*>data[FIRST] + row * args.pitches[FIRST], args.columns, filler)


cdef void add(Kernels* table, Signature listed, LoopFunction run) noexcept nogil:
    add_loop(table, listed, run, 1, ADJACENT_OR_CONSTANT, ANY_STEP)


include "listed_fill_loops.pxi"


cdef public void add_fill_loops(Kernels* table) noexcept nogil:
    add_listed_loops(table)
