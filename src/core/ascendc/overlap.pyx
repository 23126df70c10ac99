"""Whether the sources of an Ascend C call overlap its dst in a way that the device garbles."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from core.ascendc.call cimport (
    COUNT_FORM, ELEMENT, NO_SLOT, SLOTS, VECTOR, VectorCall, is_comparing, is_refused, lanes_of,
    note_fault, refuse, written_lanes,
)
from core.ascendc.lanes cimport (
    Lane, LaneMask, Placement, Repeats, block_lanes, enabled_in_block, furthest_offset, is_enabled,
    lane_number, mask_of,
)
from core.ascendc.rules cimport (
    CALL_IS_SOUND, COMPARED_OVERLAP, COMPARISON_IN_PLACE, DST, NO_MEMORY_TO_CHECK,
    OVERLAP_BESIDE_ELEMENT, PARTIAL_OVERLAP, READ_AFTER_WRITE, SCALAR_WRITTEN, SEL_MASK,
    SEL_MASK_OVERLAP, SRC0, SRC1, VectorFault,
)
from core.call.view cimport divide_up
from kernels.ascendc_table cimport BLOCK_BYTES, REPEAT_BLOCKS, REPEAT_BYTES
from machine cimport trailing_zeros


# ---- The rules ----

cdef inline int64_t distance_from_dst(const VectorCall* call, int slot) noexcept nogil:
    return <int64_t>(<size_t>call.tensors[slot].data - <size_t>call.tensors[DST].data)


cdef inline bint is_like_dst(const VectorCall* call, int slot) noexcept nogil:
    return call.kinds[slot] == VECTOR and call.kinds[DST] == VECTOR


cdef bint may_be_in_place(const VectorCall* call, int slot) noexcept nogil:
    """Whether a source may be the very elements of dst. If not, the two must share no byte."""
    cdef bint has_element = call.scalar_slot != NO_SLOT and call.kinds[call.scalar_slot] == ELEMENT
    return is_like_dst(call, slot) and (call.form == COUNT_FORM or not has_element)


cdef bint is_lane_for_lane(const VectorCall* call, int slot, int64_t repeat) noexcept nogil:
    """Whether each enabled lane of this repeat writes the very element that it reads."""
    cdef const Placement* dst = &call.placements[DST]
    cdef const Placement* source = &call.placements[slot]
    cdef int64_t gap = (8 * distance_from_dst(call, slot)
                        + repeat * (source.repeat_stride - dst.repeat_stride))
    cdef int block
    if source.block_stride == dst.block_stride:
        return gap == 0
    for block in range(REPEAT_BLOCKS):
        if enabled_in_block(&call.enabled, mask_of(&call.enabled, repeat), block):
            if gap + block * (source.block_stride - dst.block_stride):
                return False
    return True


cdef bint is_plainly_in_place(const VectorCall* call, int slot) noexcept nogil:
    """Whether every repeat works in place, on elements beyond those of the repeat before it."""
    cdef const Placement* dst = &call.placements[DST]
    return (may_be_in_place(call, slot)
            and call.placements[slot].repeat_stride == dst.repeat_stride
            and is_lane_for_lane(call, slot, 0)
            and furthest_offset(&call.enabled, dst, &call.enabled.mask) < dst.repeat_stride)


cdef bint is_dense_from_dst(const VectorCall* call, int slot) noexcept nogil:
    """Whether a source is a vector that starts at dst's first byte, with strides of 1 and 8."""
    cdef const Placement* placement = &call.placements[slot]
    return (call.kinds[slot] == VECTOR and distance_from_dst(call, slot) == 0
            and placement.block_stride == 8 * BLOCK_BYTES
            and placement.repeat_stride == 8 * REPEAT_BYTES)


cdef bint is_compared_in_place(const VectorCall* call, int slot,
                               const int64_t* reaches) noexcept nogil:
    """Whether a comparison writes its bits over this source, and only where it has already read.

    A repeat reads 256 bytes, and then writes at most 32. A second vector must be the same as this
    one, or lie apart from it.
    """
    cdef int other = SRC1 if slot == SRC0 else SRC0
    if not is_dense_from_dst(call, slot):
        return False
    return (call.kinds[other] != VECTOR or is_dense_from_dst(call, other)
            or not -reaches[other] < distance_from_dst(call, other) < reaches[slot])


cdef VectorFault overlap_fault(const VectorCall* call, int slot) noexcept nogil:
    """The rule that a source breaks if it shares a byte with dst, other than in place."""
    if call.kinds[slot] == ELEMENT:
        return SCALAR_WRITTEN
    if may_be_in_place(call, slot):
        return PARTIAL_OVERLAP
    if is_comparing(call):
        return COMPARED_OVERLAP
    return SEL_MASK_OVERLAP if slot == SEL_MASK else OVERLAP_BESIDE_ELEMENT


cdef void note_gapless_overlap(VectorCall* call, int slot) noexcept nogil:
    """In the count form no operand has gaps, so two whose byte ranges meet do overlap."""
    cdef int64_t shared_byte = max(distance_from_dst(call, slot), 0)
    cdef int64_t number = 8 * shared_byte // call.placements[DST].lane_stride
    note_fault(call, overlap_fault(call, slot), slot, lane_number(&call.enabled, number))


# ---- Replaying a mask form, whose operands may interleave ----

cdef struct Footprint:
    # The bytes that an operand's enabled lanes touch. In a mask form, even a block of packed bits
    # starts on a whole byte.
    int64_t start, repeat_stride, block_stride  # in bytes, from the start of dst
    int64_t repeats
    uint32_t touched[REPEAT_BLOCKS]  # a bit for each byte of each block
    uint32_t last_touched[REPEAT_BLOCKS]


cdef struct Replay:
    VectorCall* call
    const bint* is_near  # by slot: whether a source's byte range meets that of dst
    Footprint footprints[SLOTS]
    # A bit for each byte of dst, since tensors over one buffer may start at any byte of it.
    uint32_t* written
    int64_t words


cdef inline uint32_t bytes_of_lane(const Placement* placement, int lane) noexcept nogil:
    """A bit for each byte that a lane touches within its block."""
    return ((<uint32_t>1 << placement.width) - 1) << (lane * placement.lane_stride >> 3)


cdef void trace_mask(const Repeats* repeats, const Placement* placement, const LaneMask* mask,
                     uint32_t* touched) noexcept nogil:
    cdef uint32_t lanes, previous = 0, bytes_touched = 0
    cdef int block
    for block in range(REPEAT_BLOCKS):
        lanes = enabled_in_block(repeats, mask, block)
        if lanes != previous:  # most masks are alike from block to block
            previous, bytes_touched = lanes, 0
            while lanes:
                bytes_touched |= bytes_of_lane(placement, trailing_zeros(lanes))
                lanes &= lanes - 1
        touched[block] = bytes_touched


cdef void trace(const VectorCall* call, int slot, Footprint* footprint) noexcept nogil:
    cdef const Repeats* repeats = lanes_of(call, slot)
    cdef const Placement* placement = &call.placements[slot]
    footprint.start, footprint.repeats = distance_from_dst(call, slot), repeats.count
    footprint.repeat_stride = placement.repeat_stride >> 3
    footprint.block_stride = placement.block_stride >> 3
    trace_mask(repeats, placement, &repeats.mask, footprint.touched)
    trace_mask(repeats, placement, &repeats.last_mask, footprint.last_touched)


cdef inline const uint32_t* touched_in(const Footprint* footprint, int64_t repeat) noexcept nogil:
    if repeat == footprint.repeats - 1:
        return footprint.last_touched
    return footprint.touched


cdef inline int64_t block_start(const Footprint* footprint, int64_t repeat,
                                int block) noexcept nogil:
    return footprint.start + repeat * footprint.repeat_stride + block * footprint.block_stride


cdef Lane lane_touching(const VectorCall* call, int slot, int64_t repeat, int block,
                        uint32_t shared) noexcept nogil:
    """The block's first enabled lane that touches one of the `shared` bytes."""
    cdef const Repeats* repeats = lanes_of(call, slot)
    cdef int first = block * block_lanes(repeats), i = 0
    while not (is_enabled(mask_of(repeats, repeat), first + i)
               and bytes_of_lane(&call.placements[slot], i) & shared):
        i += 1
    return Lane(repeat=repeat, lane=first + i)


cdef inline uint32_t written_from(const Replay* replay, int64_t offset) noexcept nogil:
    """The bits of the 32 bytes that start `offset` bytes into dst."""
    cdef int64_t word = offset >> 5
    cdef uint64_t low = replay.written[word] if 0 <= word < replay.words else 0
    cdef uint64_t high = replay.written[word + 1] if -1 <= word < replay.words - 1 else 0
    return <uint32_t>((high << 32 | low) >> (offset & 31))


cdef void note_reads(Replay* replay, int slot, int64_t repeat, VectorFault code) noexcept nogil:
    """Notes a fault if this repeat of the source reads a byte that has already been written."""
    cdef const Footprint* source = &replay.footprints[slot]
    cdef const uint32_t* touched = touched_in(source, repeat)
    cdef uint32_t shared
    cdef int block
    for block in range(REPEAT_BLOCKS):
        shared = touched[block] & written_from(replay, block_start(source, repeat, block))
        if shared:
            note_fault(replay.call, code, slot,
                       lane_touching(replay.call, slot, repeat, block, shared))
            return


cdef void mark_writes(Replay* replay, int64_t repeat) noexcept nogil:
    cdef const Footprint* dst = &replay.footprints[DST]
    cdef const uint32_t* touched = touched_in(dst, repeat)
    cdef int64_t offset
    cdef int block
    for block in range(REPEAT_BLOCKS):
        if touched[block]:
            offset = block_start(dst, repeat, block)  # no block of dst straddles two words
            replay.written[offset >> 5] |= touched[block] << (offset & 31)


cdef void note_scalar_write(Replay* replay, int slot, int64_t repeat) noexcept nogil:
    cdef const Footprint* dst = &replay.footprints[DST]
    cdef int64_t width = replay.call.itemsize, offset
    cdef uint64_t scalar_bytes = (1 << width) - 1
    cdef uint32_t shared
    cdef int block
    for block in range(REPEAT_BLOCKS):
        offset = replay.footprints[slot].start - block_start(dst, repeat, block)
        if -width < offset < BLOCK_BYTES:
            shared = touched_in(dst, repeat)[block] & (scalar_bytes << (offset + width) >> width)
            if shared:
                note_fault(replay.call, SCALAR_WRITTEN, slot,
                           lane_touching(replay.call, DST, repeat, block, shared))
                return


cdef bint replay_repeat(Replay* replay, int64_t repeat) noexcept nogil:
    cdef VectorCall* call = replay.call
    cdef int slot
    for slot in range(SRC0, SLOTS):
        if replay.is_near[slot] and is_like_dst(call, slot):
            note_reads(replay, slot, repeat, READ_AFTER_WRITE)
    if is_refused(call):
        return False
    mark_writes(replay, repeat)
    for slot in range(SRC0, SLOTS):
        if not replay.is_near[slot]:
            continue
        if call.kinds[slot] == ELEMENT:
            note_scalar_write(replay, slot, repeat)
        elif is_like_dst(call, slot) and not is_lane_for_lane(call, slot, repeat):
            note_reads(replay, slot, repeat, PARTIAL_OVERLAP)
    return not is_refused(call)


cdef void replay_call(Replay* replay) noexcept nogil:
    cdef VectorCall* call = replay.call
    cdef int64_t repeat
    cdef int slot
    for repeat in range(written_lanes(call).count):
        if not replay_repeat(replay, repeat):
            return
    for slot in range(SRC0, SLOTS):
        if replay.is_near[slot] and call.kinds[slot] != ELEMENT and not may_be_in_place(call, slot):
            for repeat in range(call.enabled.count):
                note_reads(replay, slot, repeat, overlap_fault(call, slot))


cdef bint check_by_replay(VectorCall* call, const bint* is_near, int64_t dst_reach) noexcept nogil:
    cdef Replay replay
    cdef int slot
    replay.call, replay.is_near = call, is_near
    for slot in range(SLOTS):
        if slot == DST or is_near[slot]:
            trace(call, slot, &replay.footprints[slot])
    replay.words = divide_up(dst_reach, 32)
    replay.written = <uint32_t*>calloc(replay.words, sizeof(uint32_t))
    if replay.written == NULL:
        return refuse(call, NO_MEMORY_TO_CHECK, NO_SLOT)
    replay_call(&replay)
    free(replay.written)
    return not is_refused(call)


# ---- The call ----

cdef bint check_near_sources(VectorCall* call, const bint* is_near,
                             int64_t dst_reach) noexcept nogil:
    cdef int slot
    if call.form != COUNT_FORM:
        call.is_dense = False  # a repeat may write what an earlier one read, so the order matters
        return check_by_replay(call, is_near, dst_reach)
    for slot in range(SRC0, SLOTS):
        if is_near[slot]:
            note_gapless_overlap(call, slot)
    return not is_refused(call)


cdef bint check_comparison_in_place(VectorCall* call, bint* is_near,
                                    const int64_t* reaches) noexcept nogil:
    """Checks an overlapping comparison again, without the sources that it compares in place."""
    cdef int slot
    for slot in range(SRC0, SRC1 + 1):
        if is_compared_in_place(call, slot, reaches):
            is_near[slot] = False
    call.fault.code = CALL_IS_SOUND
    call.cautions |= COMPARISON_IN_PLACE
    return check_near_sources(call, is_near, reaches[DST])


cdef bint check_overlap(VectorCall* call, const int64_t* reaches) noexcept nogil:
    cdef bint is_near[SLOTS]
    cdef bint any_is_near = False
    cdef int slot
    for slot in range(SRC0, SLOTS):
        is_near[slot] = (reaches[slot] > 0
                         and -reaches[slot] < distance_from_dst(call, slot) < reaches[DST]
                         and not is_plainly_in_place(call, slot))
        any_is_near |= is_near[slot]
    if not any_is_near or check_near_sources(call, is_near, reaches[DST]):
        return True
    return is_comparing(call) and check_comparison_in_place(call, is_near, reaches)
