# The loops of Ascend C's vector instructions. Comparisons, AND and OR use the operators' loops.

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from kernels.ascendc_table cimport (
    BLOCK_BYTES, REPEAT_BLOCKS, REPEAT_BYTES, AscendcKernels, BitEdit, Blocks, BlockWalk, Selection,
)


cdef extern from "ascendc_simd.h" nogil:
    # Vectors of words at any address. Their bitwise operators also take a single word.
    ctypedef uint64_t word_vector
    ctypedef uint64_t block_part

    enum:
        PART_BYTES

    word_vector repeated_word(uint64_t word)
    uint64_t packed_word(const uint8_t* truths)
    word_vector chosen_lanes(uint64_t bits, word_vector if_set, word_vector if_clear, size_t width)


# ---- Adjacent lanes ----

cdef void pack_bits(const uint8_t* truths, uint8_t* bits, int64_t words) noexcept nogil:
    cdef int64_t i
    for i in range(words):
        (<u64*>bits)[i] = packed_word(truths + 64 * i)


cdef void invert_bytes(const char* src, char* dst, int64_t size) noexcept nogil:
    cdef int64_t vectors = size // VECTOR_BYTES, i
    for i in range(vectors):
        (<word_vector*>dst)[i] = ~(<const word_vector*>src)[i]
    for i in range(vectors * VECTOR_BYTES, size):
        dst[i] = ~src[i]


cdef void fill_bytes(uint64_t pattern, char* dst, int64_t size) noexcept nogil:
    cdef word_vector filled = repeated_word(pattern)
    cdef int64_t vectors = size // VECTOR_BYTES, i
    for i in range(vectors):
        (<word_vector*>dst)[i] = filled
    memcpy(dst + vectors * VECTOR_BYTES, &filled, size % VECTOR_BYTES)


cdef inline uint64_t bits_of_vector(const uint8_t* bits, int index, size_t width) noexcept nogil:
    """The packed bits of a repeat's vector number `index`, at the low end of a word."""
    cdef int lanes = VECTOR_BYTES // width
    cdef const uint8_t* first = bits + index * lanes // 8
    if lanes == 64:
        return (<const u64*>first)[0]
    if lanes == 32:
        return (<const u32*>first)[0]
    if lanes == 16:
        return (<const u16*>first)[0]
    return first[0] >> index * lanes % 8


cdef inline void select_lanes(const Selection* selection, size_t width) noexcept nogil:
    cdef Selection rest = selection[0]  # a copy, so the compiler knows that no store changes it
    cdef int64_t _repeat
    cdef int i
    for _repeat in range(rest.repeats):
        for i in range(REPEAT_BYTES // VECTOR_BYTES):
            (<word_vector*>rest.dst)[i] = chosen_lanes(
                bits_of_vector(rest.bits, i, width), (<const word_vector*>rest.if_set)[i],
                (<const word_vector*>rest.if_clear)[i], width)
        rest.dst += REPEAT_BYTES
        rest.if_set += rest.if_set_stride
        rest.if_clear += rest.if_clear_stride
        rest.bits += rest.bits_stride


cdef void select_repeats(const Selection* selection) noexcept nogil:
    if selection.itemsize == 1:
        select_lanes(selection, 1)
    elif selection.itemsize == 2:
        select_lanes(selection, 2)
    elif selection.itemsize == 4:
        select_lanes(selection, 4)
    else:
        select_lanes(selection, 8)


# ---- The walk over masked, strided blocks ----

cdef struct LiveBlock:
    # A block with enabled lanes.
    int64_t dst, src  # its offsets from the start of a repeat
    const uint8_t* enabled  # all ones in each byte of an enabled lane, and else 0


cdef inline void blend_block(const char* src, char* dst, const uint8_t* enabled,
                             BitEdit edit) noexcept nogil:
    cdef block_part[2] blended  # a block has at most two
    cdef block_part old, new
    cdef int i
    for i in range(BLOCK_BYTES // PART_BYTES):
        old = (<block_part*>dst)[i]
        new = (<const block_part*>src)[i] & edit.keep ^ edit.flip
        blended[i] = old ^ (old ^ new) & (<const block_part*>enabled)[i]
    for i in range(BLOCK_BYTES // PART_BYTES):
        (<block_part*>dst)[i] = blended[i]


cdef void blend_last_block(const char* src, int64_t src_size, char* dst, int64_t dst_size,
                           const uint8_t* enabled, BitEdit edit) noexcept nogil:
    """Blends through padded copies, since a tensor may end right after the last enabled lane."""
    cdef char[BLOCK_BYTES] padded_src, padded_dst
    cdef int64_t size = min(src_size, dst_size, <int64_t>BLOCK_BYTES)
    memcpy(padded_src, src, size)
    memcpy(padded_dst, dst, size)
    blend_block(padded_src, padded_dst, enabled, edit)
    memcpy(dst, padded_dst, size)


cdef void walk_live_blocks(const BlockWalk* walk, const LiveBlock* live, int count) noexcept nogil:
    cdef Blocks dst = walk.dst, src = walk.src
    cdef BitEdit edit = walk.edit
    cdef int64_t dst_reach = live[count - 1].dst + BLOCK_BYTES
    cdef int64_t src_reach = live[count - 1].src + BLOCK_BYTES
    cdef int64_t repeat, dst_start, src_start, dst_at, src_at
    cdef int i
    for repeat in range(walk.repeats):
        dst_start, src_start = repeat * dst.repeat_stride, repeat * src.repeat_stride
        if dst_start + dst_reach <= dst.size and src_start + src_reach <= src.size:
            for i in range(count):
                blend_block(src.data + src_start + live[i].src, dst.data + dst_start + live[i].dst,
                            live[i].enabled, edit)
            continue
        for i in range(count):
            dst_at, src_at = dst_start + live[i].dst, src_start + live[i].src
            blend_last_block(src.data + src_at, src.size - src_at, dst.data + dst_at,
                             dst.size - dst_at, live[i].enabled, edit)


cdef inline int find_live_blocks(const BlockWalk* walk, size_t width, uint8_t* enabled,
                                 LiveBlock* live) noexcept nogil:
    """Returns how many there are. It also fills `enabled`, which has room for a repeat."""
    cdef int count = 0, in_block, i
    for i in range(REPEAT_BYTES // VECTOR_BYTES):
        (<word_vector*>enabled)[i] = chosen_lanes(
            bits_of_vector(walk.enabled, i, width), ~repeated_word(0), repeated_word(0), width)
    for i in range(REPEAT_BLOCKS):
        in_block = (<const u16*>walk.enabled)[i] if width == 2 else walk.enabled[i]
        if in_block:
            live[count] = LiveBlock(dst=i * walk.dst.block_stride, src=i * walk.src.block_stride,
                                    enabled=enabled + i * BLOCK_BYTES)
            count += 1
    return count


cdef void walk_blocks(const BlockWalk* walk) noexcept nogil:
    cdef uint8_t[REPEAT_BYTES] enabled
    cdef LiveBlock[REPEAT_BLOCKS] live
    if walk.itemsize == 2:
        walk_live_blocks(walk, live, find_live_blocks(walk, 2, enabled, live))
    else:
        walk_live_blocks(walk, live, find_live_blocks(walk, 4, enabled, live))


cdef AscendcKernels ascendc_kernels() noexcept nogil:
    return AscendcKernels(walk=walk_blocks, select=select_repeats, invert=invert_bytes,
                          fill=fill_bytes, pack_bits=pack_bits)
