# Which lanes of an Ascend C call are enabled, and where an operand keeps each of them.
#
# A call runs repeats of 8 blocks. A block has as many lanes as 32 bytes hold elements.

from libc.stdint cimport UINT64_MAX, int64_t, uint32_t, uint64_t

from kernels.ascendc_table cimport REPEAT_BLOCKS
from machine cimport leading_zeros, trailing_zeros


cdef enum:
    MASK_WORDS = 4  # a repeat of 8-bit elements has 256 lanes


cdef struct LaneMask:
    uint64_t words[MASK_WORDS]  # lane i is bit i % 64 of word i // 64
    int last  # the highest enabled lane; -1 if there is none


cdef struct Repeats:
    int64_t count  # 0 if no lane is enabled
    int lanes  # in a repeat
    LaneMask mask
    LaneMask last_mask  # for the last repeat; it enables no lane that `mask` does not


cdef struct Lane:
    int64_t repeat
    int lane


cdef struct Placement:
    # Strides count bits, so that one formula serves a vector, packed bits and a lone element.
    int64_t repeat_stride, block_stride, lane_stride
    int64_t width  # how many bytes a lane touches


# ---- Masks ----

cdef inline void enable_first(LaneMask* mask, int lanes) noexcept nogil:
    cdef int i
    for i in range(MASK_WORDS):
        mask.words[i] = UINT64_MAX if i < lanes >> 6 else 0
    if lanes & 63:
        mask.words[lanes >> 6] = (<uint64_t>1 << (lanes & 63)) - 1
    mask.last = lanes - 1


cdef inline int highest_bit(uint64_t bits) noexcept nogil:
    """-1 if none is set."""
    if bits >> 32:
        return 63 - leading_zeros(bits >> 32)
    return 31 - leading_zeros(bits) if bits else -1


cdef inline void enable_bits(LaneMask* mask, uint64_t low, uint64_t high) noexcept nogil:
    mask.words[0], mask.words[1], mask.words[2], mask.words[3] = low, high, 0, 0
    mask.last = 64 + highest_bit(high) if high else highest_bit(low)


cdef inline bint is_enabled(const LaneMask* mask, int lane) noexcept nogil:
    return mask.words[lane >> 6] >> (lane & 63) & 1


# ---- Repeats ----

cdef inline void enable_total(Repeats* repeats, int64_t total) noexcept nogil:
    """Enables the first `total` lanes, in as many repeats as that takes."""
    repeats.count = (total + repeats.lanes - 1) >> trailing_zeros(repeats.lanes)
    enable_first(&repeats.mask, repeats.lanes)
    enable_first(&repeats.last_mask, total - (repeats.count - 1) * repeats.lanes)


cdef inline const LaneMask* mask_of(const Repeats* repeats, int64_t repeat) noexcept nogil:
    if repeat == repeats.count - 1:
        return &repeats.last_mask
    return &repeats.mask


cdef inline int64_t lanes_through(const Repeats* repeats, int64_t repeat) noexcept nogil:
    """How many lanes, enabled or not, there are up to the last enabled one of `repeat`."""
    return repeat * repeats.lanes + mask_of(repeats, repeat).last + 1


cdef inline int block_lanes(const Repeats* repeats) noexcept nogil:
    return <unsigned int>repeats.lanes // REPEAT_BLOCKS


cdef inline uint32_t enabled_in_block(const Repeats* repeats, const LaneMask* mask,
                                      int block) noexcept nogil:
    cdef int first = block * block_lanes(repeats)
    return mask.words[first >> 6] >> (first & 63) & (<uint64_t>1 << block_lanes(repeats)) - 1


cdef inline Lane lane_number(const Repeats* repeats, int64_t number) noexcept nogil:
    """Finds a lane from its number, which counts on through all the repeats."""
    return Lane(repeat=number // repeats.lanes, lane=number % repeats.lanes)


# ---- Places ----

cdef inline int64_t bit_offset(const Repeats* repeats, const Placement* placement, int64_t repeat,
                               int lane) noexcept nogil:
    cdef int block = lane >> trailing_zeros(block_lanes(repeats))
    return (repeat * placement.repeat_stride + block * placement.block_stride
            + (lane - block * block_lanes(repeats)) * placement.lane_stride)


cdef inline int64_t furthest_offset(const Repeats* repeats, const Placement* placement,
                                    const LaneMask* mask) noexcept nogil:
    """The largest offset, in bits, of the lanes that `mask` enables in repeat 0."""
    cdef uint32_t in_any_block = 0
    cdef int block
    if placement.block_stride or not placement.lane_stride:
        return bit_offset(repeats, placement, 0, mask.last)
    for block in range(REPEAT_BLOCKS):
        in_any_block |= enabled_in_block(repeats, mask, block)
    return highest_bit(in_any_block) * placement.lane_stride


cdef inline int64_t bytes_reached(const Repeats* repeats,
                                  const Placement* placement) noexcept nogil:
    """The bytes from the operand's start to the end of its furthest enabled lane."""
    if repeats.count == 0:
        return 0
    cdef int64_t last_start = (repeats.count - 1) * placement.repeat_stride
    cdef int64_t furthest = last_start + furthest_offset(repeats, placement, &repeats.last_mask)
    if repeats.count > 1:
        furthest = max(furthest, last_start - placement.repeat_stride
                       + furthest_offset(repeats, placement, &repeats.mask))
    return (furthest >> 3) + placement.width
