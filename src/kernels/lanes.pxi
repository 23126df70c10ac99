# Ascend C's masked vector instructions on 16-bit lanes: the loop, and the checks on each lane.

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from codes cimport AND, OR, Operation
from kernels.table cimport (
    BLOCK_LANES, NO_HAZARD, OUT_OF_MEMORY, OVERLAP_WITH_TENSOR_SCALAR, PARTIAL_OVERLAP,
    READ_AFTER_WRITE, REPEAT_BLOCKS, REPEAT_LANES, SCALAR_WRITTEN, Blocks, Hazard, Lane, Repeats,
)
from machine cimport leading_zeros, trailing_zeros


cdef enum:
    BLOCK_BYTES = 32
    ALL_LANES = 0xFFFF


cdef inline int64_t block_at(const Blocks* operand, int64_t repeat, int block) noexcept nogil:
    return repeat * operand.repeat_stride + block * operand.block_stride


cdef inline const uint16_t* mask_of(const Repeats* repeats, int64_t repeat) noexcept nogil:
    if repeat == repeats.count - 1:
        return repeats.last_mask
    return repeats.mask


# ---- The loop ----

cdef struct LiveBlock:
    # A block with enabled lanes, at its offsets from the start of a repeat.
    int64_t dst, src
    u16 enabled[BLOCK_LANES]


cdef inline void blend(const u16* source, u16* target, const u16* enabled, u16 keep,
                       u16 add) noexcept nogil:
    cdef u16[BLOCK_LANES] blended
    cdef int i
    for i in range(BLOCK_LANES):
        blended[i] = target[i] ^ (target[i] ^ (source[i] & keep | add)) & enabled[i]
    copy_vectors(blended, target, BLOCK_BYTES)


cdef inline void run_repeats(const Repeats* repeats, int64_t first, int64_t stop,
                             const uint16_t* mask, u16 keep, u16 add) noexcept nogil:
    """dst = src & keep | add, which covers both OR and AND."""
    cdef LiveBlock[REPEAT_BLOCKS] live
    cdef Blocks dst = repeats.dst, src = repeats.src
    cdef int count = 0, block, i
    cdef int64_t repeat, dst_start, src_start
    cdef u16* target
    cdef const u16* source
    for block in range(REPEAT_BLOCKS):
        if mask[block]:
            live[count].dst = block_at(&dst, 0, block) * BLOCK_LANES
            live[count].src = block_at(&src, 0, block) * BLOCK_LANES
            for i in range(BLOCK_LANES):
                live[count].enabled[i] = -(mask[block] >> i & 1)
            count += 1
    cdef int64_t dst_room = dst.size - live[count - 1].dst - BLOCK_LANES
    cdef int64_t src_room = src.size - live[count - 1].src - BLOCK_LANES
    for repeat in range(first, stop):
        dst_start = block_at(&dst, repeat, 0) * BLOCK_LANES
        src_start = block_at(&src, repeat, 0) * BLOCK_LANES
        target, source = <u16*>dst.data + dst_start, <const u16*>src.data + src_start
        if dst_start <= dst_room and src_start <= src_room:
            for block in range(count):
                blend(source + live[block].src, target + live[block].dst, live[block].enabled,
                      keep, add)
            continue
        for block in range(count):  # a tensor ends inside this repeat's last block
            for i in range(BLOCK_LANES):
                if live[block].enabled[i]:
                    target[live[block].dst + i] = source[live[block].src + i] & keep | add


cdef void masked(const Repeats* repeats, Operation operation, uint16_t scalar) noexcept nogil:
    """There must be a repeat, and each mask must enable a lane."""
    cdef u16 keep = scalar if operation == AND else ALL_LANES
    cdef u16 add = scalar if operation == OR else 0
    run_repeats(repeats, 0, repeats.count - 1, repeats.mask, keep, add)
    run_repeats(repeats, repeats.count - 1, repeats.count, repeats.last_mask, keep, add)


# ---- Bounds ----

cdef int64_t highest_index(const Blocks* operand, const uint16_t* mask) noexcept nogil:
    """Of the lanes that `mask` enables in repeat 0."""
    cdef int64_t highest = -1
    cdef int block
    for block in range(REPEAT_BLOCKS):
        if mask[block]:
            highest = max(highest, block_at(operand, 0, block) * BLOCK_LANES
                          + 31 - leading_zeros(mask[block]))
    return highest


cdef int64_t reach(const Repeats* repeats, const Blocks* operand) noexcept nogil:
    """How many elements there are up to and including the furthest enabled one."""
    cdef int64_t last = repeats.count - 1, stride = operand.repeat_stride * BLOCK_LANES
    cdef int64_t highest = last * stride + highest_index(operand, repeats.last_mask)
    if last:
        highest = max(highest, (last - 1) * stride + highest_index(operand, repeats.mask))
    return highest + 1


cdef bint first_lane_from(const Repeats* repeats, const Blocks* operand, int64_t index,
                          Lane* found) noexcept nogil:
    """Finds the first enabled lane whose element is at `index` or beyond."""
    if reach(repeats, operand) <= index:
        return False
    cdef int64_t stride = operand.repeat_stride * BLOCK_LANES
    cdef int64_t short_by = index - highest_index(operand, mask_of(repeats, 0))
    cdef int block, lane
    found.repeat = (short_by + stride - 1) // stride if short_by > 0 else 0
    for lane in range(REPEAT_LANES):
        block = lane // BLOCK_LANES
        if (mask_of(repeats, found.repeat)[block] >> lane % BLOCK_LANES & 1 and
                block_at(operand, found.repeat, block) * BLOCK_LANES + lane % BLOCK_LANES >= index):
            found.lane = lane
            break
    return True


# ---- Overlap ----

cdef struct Written:
    # One bit for each byte of dst, since tensors over one buffer may start at any byte of it.
    uint32_t* blocks
    int64_t count


cdef inline uint32_t bytes_of_lanes(uint32_t lanes) noexcept nogil:
    """Doubles every bit."""
    lanes = (lanes | lanes << 8) & 0x00FF00FF
    lanes = (lanes | lanes << 4) & 0x0F0F0F0F
    lanes = (lanes | lanes << 2) & 0x33333333
    return ((lanes | lanes << 1) & 0x55555555) * 3


cdef inline uint32_t written_at(const Written* written, int64_t offset) noexcept nogil:
    """The bits of the 32 bytes that start `offset` bytes into dst."""
    cdef int64_t block = offset >> 5
    cdef uint64_t low = written.blocks[block] if 0 <= block < written.count else 0
    cdef uint64_t high = written.blocks[block + 1] if -1 <= block < written.count - 1 else 0
    return <uint32_t>((high << 32 | low) >> (offset & 31))


cdef inline int64_t distance(const char* start, const char* address) noexcept nogil:
    return <int64_t>(<size_t>address - <size_t>start)


cdef bint reads_written(const Repeats* repeats, const Written* written, int64_t repeat,
                        Lane* found) noexcept nogil:
    cdef int64_t start = distance(repeats.dst.data, repeats.src.data)
    cdef const uint16_t* mask = mask_of(repeats, repeat)
    cdef uint32_t both
    cdef int block
    for block in range(REPEAT_BLOCKS):
        both = written_at(written, start + block_at(&repeats.src, repeat, block) * BLOCK_BYTES)
        if both:
            both &= bytes_of_lanes(mask[block])
        if both:
            found[0] = Lane(repeat, block * BLOCK_LANES + trailing_zeros(both) // 2)
            return True
    return False


cdef bint lane_for_lane(const Repeats* repeats, int64_t repeat) noexcept nogil:
    """Whether each enabled lane of this repeat writes the very element that it reads."""
    cdef int64_t start = distance(repeats.dst.data, repeats.src.data)
    cdef int block
    for block in range(REPEAT_BLOCKS):
        if mask_of(repeats, repeat)[block] and start != BLOCK_BYTES * (
                block_at(&repeats.dst, repeat, block) - block_at(&repeats.src, repeat, block)):
            return False
    return True


cdef Hazard replay(const Repeats* repeats, const char* scalar, Written* written,
                   Lane* found) noexcept nogil:
    cdef int64_t repeat, target, to_scalar
    cdef uint32_t enabled, on_scalar
    cdef int block
    for repeat in range(repeats.count):
        if reads_written(repeats, written, repeat, found):
            return READ_AFTER_WRITE
        for block in range(REPEAT_BLOCKS):
            enabled = bytes_of_lanes(mask_of(repeats, repeat)[block])
            if not enabled:
                continue
            target = block_at(&repeats.dst, repeat, block)
            written.blocks[target] |= enabled
            to_scalar = distance(repeats.dst.data, scalar) - target * BLOCK_BYTES
            if scalar and -2 < to_scalar < BLOCK_BYTES:
                on_scalar = enabled & (<uint64_t>3 << (to_scalar + 1)) >> 1
                if on_scalar:
                    found[0] = Lane(repeat, block * BLOCK_LANES + trailing_zeros(on_scalar) // 2)
                    return SCALAR_WRITTEN
        if not lane_for_lane(repeats, repeat) and reads_written(repeats, written, repeat, found):
            return PARTIAL_OVERLAP
    for repeat in range(repeats.count if scalar else 0):
        if reads_written(repeats, written, repeat, found):
            return OVERLAP_WITH_TENSOR_SCALAR
    return NO_HAZARD


cdef bint plainly_in_place(const Repeats* repeats) noexcept nogil:
    """Every repeat works in place, on elements beyond those of the one before."""
    return (repeats.dst.repeat_stride == repeats.src.repeat_stride and lane_for_lane(repeats, 0)
            and highest_index(&repeats.dst, repeats.mask) < repeats.dst.repeat_stride * BLOCK_LANES)


cdef Hazard first_hazard(const Repeats* repeats, const char* scalar, Lane* found) noexcept nogil:
    """`scalar` is the scalar's address if it is a tensor element, else NULL."""
    cdef int64_t dst_bytes = 2 * reach(repeats, &repeats.dst)
    cdef int64_t src_bytes = 2 * reach(repeats, &repeats.src)
    cdef bint src_near = -src_bytes < distance(repeats.dst.data, repeats.src.data) < dst_bytes
    cdef bint scalar_near = scalar != NULL and -2 < distance(repeats.dst.data, scalar) < dst_bytes
    if not (src_near or scalar_near) or (scalar == NULL and plainly_in_place(repeats)):
        return NO_HAZARD
    cdef Written written
    written.count = (dst_bytes + BLOCK_BYTES - 1) // BLOCK_BYTES
    written.blocks = <uint32_t*>calloc(written.count, sizeof(uint32_t))
    if written.blocks == NULL:
        return OUT_OF_MEMORY
    cdef Hazard hazard = replay(repeats, scalar, &written, found)
    free(written.blocks)
    return hazard
