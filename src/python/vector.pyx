"""Ors and Ands: the count form runs on the engine, and the mask forms on the lane kernels."""

from libc.stdint cimport INT32_MAX, UINT64_MAX, int64_t, uint16_t, uint32_t, uint64_t

from codes cimport Operation
from core.contiguous cimport Row, plan_row, row_cost, run_row
from core.dispatch cimport active_kernels
from core.view cimport OPERANDS, OUT, A, B, View, make_flat, make_scalar
from kernels.table cimport (
    BLOCK_LANES, NO_HAZARD, OUT_OF_MEMORY, OVERLAP_WITH_TENSOR_SCALAR, PARTIAL_OVERLAP,
    READ_AFTER_WRITE, REPEAT_BLOCKS, REPEAT_LANES, SCALAR_WRITTEN, Blocks, Hazard, Lane, Repeats,
)
from pyascend._bindings.instruction cimport Instruction, decode
from pyascend._bindings.local_tensor cimport LocalTensor, bounded
from pyascend._bindings.torch_tensors cimport mark_written

import numpy as np

from pyascend._errors import AscendCError, Refusal
from pyascend._rules import operators
from pyascend._vector_rules import (
    DEFAULT_BINARY_CONFIG, MASK_STATE, BinaryDefaultType, UnaryRepeatParams,
)


cdef enum:
    MAX_REPEATS = 255
    MAX_REPEAT_STRIDE = 255
    MAX_BLOCK_STRIDE = 65535

cdef dict HAZARDS = {
    PARTIAL_OVERLAP: "{} and dst overlap in part; they must be the same elements, or apart",
    READ_AFTER_WRITE: "{} overlaps dst so that a repeat reads what an earlier repeat wrote",
    SCALAR_WRITTEN: "the scalar {1} overlaps an element of dst that is written",
    OVERLAP_WITH_TENSOR_SCALAR:
        "{} overlaps dst, which the mask forms refuse when the scalar is a tensor element",
}


cdef str describe_hazard(Instruction call, Hazard hazard):
    return HAZARDS[<int>hazard].format(call.vector_name, call.scalar_name)


# ---- The count form ----

cdef int check_count(Instruction call, LocalTensor tensor, str name, int64_t count) except -1:
    if count > call.limit(tensor):
        raise Refusal(f"count is {count}, but {call.beyond(tensor, name, call.limit(tensor))}")
    return 0


cdef int64_t first_shared(Instruction call, int64_t count, LocalTensor source,
                          int64_t source_count) noexcept:
    """The first written element that shares a byte with the source; -1 if there is none."""
    cdef int64_t offset = <int64_t>(<size_t>source.data - <size_t>call.dst.data)
    if not -source_count * call.itemsize < offset < count * call.itemsize:
        return -1
    return max(offset, 0) // call.itemsize


cdef int run_count(Instruction call, int64_t count) except -1:
    cdef View dst, vector, scalar
    cdef int64_t shared
    if count == 0:
        return 0
    check_count(call, call.dst, "dst", count)
    check_count(call, call.vector, call.vector_name, count)
    call.read_scalar()
    shared = first_shared(call, count, call.vector, count)
    if shared >= 0 and call.vector.data != call.dst.data:
        raise Refusal(f"at element {shared} of dst, {describe_hazard(call, PARTIAL_OVERLAP)}")
    shared = first_shared(call, count, call.scalar, 1)
    if shared >= 0:
        raise Refusal(f"at element {shared} of dst, {describe_hazard(call, SCALAR_WRITTEN)}")
    make_flat(&dst, call.dst.data, call.dtype, count)
    make_flat(&vector, call.vector.data, call.dtype, count)
    make_scalar(&scalar, &call.value, call.dtype)
    mark_written(call.dst.whole.torch_tensor)
    cdef const View* views[OPERANDS]
    cdef Row row
    views[A], views[B], views[OUT] = &vector, &scalar, &dst
    plan_row(&row, call.operation, call.dtype, views, count)
    if row_cost(&row) < 1 << 20:
        run_row(&row)
    else:
        with nogil:
            run_row(&row)
    return 0


# ---- The mask forms ----

cdef void enable_first(uint16_t* mask, int64_t lanes) noexcept:
    cdef int block
    for block in range(REPEAT_BLOCKS):
        mask[block] = (1 << max(0, min(lanes - block * BLOCK_LANES, <int64_t>BLOCK_LANES))) - 1


cdef void enable_bits(uint16_t* mask, uint64_t low, uint64_t high) noexcept:
    cdef int block
    for block in range(REPEAT_BLOCKS):
        mask[block] = <uint16_t>((low if block < 4 else high) >> block % 4 * BLOCK_LANES)


cdef tuple read_words(object mask):
    """A bit-by-bit mask as (low, high); None for a contiguous one."""
    if type(mask) is int or not (isinstance(mask, (list, tuple)) or np.ndim(mask) == 1):
        return None
    if len(mask) != 2:
        raise Refusal(f"mask has {len(mask)} words; a bit-by-bit mask is [low, high]")
    return bounded(mask[0], "mask[0]", UINT64_MAX), bounded(mask[1], "mask[1]", UINT64_MAX)


cdef tuple read_mask(Repeats* repeats, mask, repeat_time, bint set_mask):
    """Fills in the count and the masks. Returns the words that the register is to get, if any."""
    cdef tuple words = read_words(mask) if set_mask else MASK_STATE.register
    cdef uint32_t total
    if MASK_STATE.counting:
        total = <uint32_t><uint64_t>(words[0] if words else bounded(mask, "mask", UINT64_MAX))
        repeats.count = (<int64_t>total + REPEAT_LANES - 1) // REPEAT_LANES
        enable_first(repeats.mask, REPEAT_LANES)
        enable_first(repeats.last_mask, total - (repeats.count - 1) * REPEAT_LANES)
        return None
    cdef int64_t lanes = 0 if words else bounded(mask, "mask", <int>REPEAT_LANES)
    repeats.count = bounded(repeat_time, "repeatTime", <int>MAX_REPEATS)
    if words:
        enable_bits(repeats.mask, words[0], words[1])
    else:
        enable_first(repeats.mask, lanes)
    repeats.last_mask = repeats.mask
    if not (words[0] or words[1] if words else lanes):
        repeats.count = 0
    return words


cdef int read_strides(Repeats* repeats, params) except -1:
    if isinstance(params, UnaryRepeatParams):
        params = params.dstBlkStride, params.srcBlkStride, params.dstRepStride, params.srcRepStride
    elif not isinstance(params, (tuple, list)) or len(params) != 4:
        raise Refusal(f"repeatParams is {params!r}; it must be a UnaryRepeatParams or a 4-tuple")
    repeats.dst.block_stride = bounded(params[0], "dstBlkStride", <int>MAX_BLOCK_STRIDE)
    repeats.src.block_stride = bounded(params[1], "srcBlkStride", <int>MAX_BLOCK_STRIDE)
    repeats.dst.repeat_stride = bounded(params[2], "dstRepStride", <int>MAX_REPEAT_STRIDE)
    repeats.src.repeat_stride = bounded(params[3], "srcRepStride", <int>MAX_REPEAT_STRIDE)
    if repeats.dst.block_stride == 0:
        raise Refusal("dstBlkStride is 0, so a repeat's blocks would be written over each other; "
                      f"its range is 1 to {<int>MAX_BLOCK_STRIDE}")
    return 0


cdef object refusal_at(const Lane* lane, str cause):
    return Refusal(f"at repeat {lane.repeat}, lane {lane.lane}, {cause}")


cdef inline int64_t order_of(const Lane* lane) noexcept:
    return lane.repeat * REPEAT_LANES + lane.lane


cdef int64_t element_at(const Blocks* blocks, const Lane* lane) noexcept:
    cdef int64_t block = lane.lane // BLOCK_LANES * blocks.block_stride
    return (lane.repeat * blocks.repeat_stride + block) * BLOCK_LANES + lane.lane % BLOCK_LANES


cdef int check_bounds(Instruction call, const Repeats* repeats) except -1:
    cdef Lane written, read
    cdef bint dst_out = active_kernels().first_lane_from(
        repeats, &repeats.dst, call.limit(call.dst), &written)
    cdef bint src_out = active_kernels().first_lane_from(
        repeats, &repeats.src, call.limit(call.vector), &read)
    if dst_out and not (src_out and order_of(&read) < order_of(&written)):
        raise refusal_at(&written, call.beyond(call.dst, "dst", element_at(&repeats.dst, &written)))
    if src_out:
        raise refusal_at(
            &read, call.beyond(call.vector, call.vector_name, element_at(&repeats.src, &read)))
    return 0


cdef int check_overlap(Instruction call, const Repeats* repeats) except -1:
    cdef Lane lane
    cdef Hazard hazard = active_kernels().first_hazard(
        repeats, NULL if call.scalar.whole.info.is_scalar else call.scalar.data, &lane)
    if hazard == OUT_OF_MEMORY:
        raise MemoryError("no memory to check for overlap")
    if hazard != NO_HAZARD:
        raise refusal_at(&lane, describe_hazard(call, hazard))
    return 0


cdef int run_masked(Instruction call, mask, repeat_time, params, bint set_mask) except -1:
    cdef Repeats repeats
    words = read_mask(&repeats, mask, repeat_time, set_mask)
    read_strides(&repeats, params)
    if repeats.count:
        repeats.dst.data, repeats.dst.size = call.dst.data, call.dst.size
        repeats.src.data, repeats.src.size = call.vector.data, call.vector.size
        check_bounds(call, &repeats)
        call.read_scalar()
        check_overlap(call, &repeats)
        mark_written(call.dst.whole.torch_tensor)
        # The GIL stays held: a partly enabled block is read, blended and written back whole.
        active_kernels().masked(&repeats, call.operation, (<uint16_t*>&call.value)[0])
    if words:
        MASK_STATE.register = words
    return 0


def make_instruction(str name not None, str kernel not None):
    cdef Operation operation = operators.Operation[kernel]

    def instruction(dst, src0, src1, count=None, repeatTime=None, repeatParams=None, *, mask=None,
                    T=BinaryDefaultType, isSetMask=True, config=DEFAULT_BINARY_CONFIG,
                    platform=None):
        cdef bint masked = not (mask is None and repeatTime is None and repeatParams is None)
        cdef Instruction call
        try:
            if count is not None and mask is not None:
                raise Refusal("pass either count, or mask with repeatTime and repeatParams")
            call = decode(operation, dst, src0, src1, config, platform, masked)
            if masked:
                mask = count if mask is None else mask  # the fourth argument has two names
                run_masked(call, mask, repeatTime, repeatParams, isSetMask)
            else:
                run_count(call, bounded(count, "count", INT32_MAX))
        except Refusal as refusal:
            raise AscendCError(f"{name}: {refusal}") from refusal.__cause__

    return instruction
