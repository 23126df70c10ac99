"""Works out which lanes a call enables, where they lie, and the mask state that it leaves."""

from libc.stdint cimport INT32_MAX, UINT64_MAX, int64_t, uint32_t

from core.ascendc.call cimport (
    CMPMASK_BYTES, CONTIGUOUS_MASK, COUNT_FORM, ELEMENT, MASK_LIST, NO_SLOT, PACKED_BITS, SLOTS,
    VECTOR, MaskState, VectorCall, check_range, is_comparing, refuse, uses_cmpmask,
)
from core.ascendc.lanes cimport (
    LaneMask, Placement, Repeats, block_lanes, enable_bits, enable_first, enable_total,
    lane_number,
)
from core.ascendc.rules cimport (
    ALWAYS_KEPT, CALLS_SET_REGISTER, COMPARISON_IN_COUNTER_MODE, COUNT, DST, EMPTY_MASK,
    FIRST_STRIDE, HIGH_MASK_WORD, HIGH_REGISTER_WORD, KEPT_WITH_TENSOR_SCALAR, LISTS_SET_REGISTER,
    MASK, MASK_HIGH, MASK_LOW, MASK_STATE_UNKNOWN, NUMBER_IN_COUNTER_MODE, RAGGED_COUNT,
    REPEAT_TIME, RESERVED_SET_MASK, SEL_MASK, UNKNOWN_COUNTER_MODE, UNKNOWN_REGISTER,
    VSEL_CMPMASK_SPR, ZERO_DST_STRIDE, MaskRules,
)
from kernels.ascendc_table cimport BLOCK_BYTES, REPEAT_BLOCKS, REPEAT_BYTES
from machine cimport trailing_zeros


cdef enum:
    MAX_REPEATS = 255
    MAX_REPEAT_STRIDE = 255
    BLOCK_BITS = 8 * BLOCK_BYTES


# ---- The mask state ----

cdef inline MaskRules mask_rules(const VectorCall* call) noexcept nogil:
    if call.unit.mask_rules == MASK_STATE_UNKNOWN and uses_cmpmask(call):
        return CALLS_SET_REGISTER
    return call.unit.mask_rules


cdef inline bint compares_into_tensor(const VectorCall* call) noexcept nogil:
    return is_comparing(call) and not uses_cmpmask(call)


cdef void override_reserved_flag(VectorCall* call) noexcept nogil:
    """Compare and Select ignore isSetMask=False, except for Compare's mask list on the 950."""
    call.cautions |= RESERVED_SET_MASK
    call.sets_mask = not (is_comparing(call) and mask_rules(call) == LISTS_SET_REGISTER
                          and call.form == MASK_LIST and not call.state.is_counting)


cdef bint check_state(VectorCall* call) noexcept nogil:
    """Refuses the uses of the mask state that are wrong on this chip, or of unknown effect."""
    if mask_rules(call) == MASK_STATE_UNKNOWN:
        if not call.sets_mask:
            return refuse(call, UNKNOWN_REGISTER, NO_SLOT)
        if call.state.is_counting:
            return refuse(call, UNKNOWN_COUNTER_MODE, NO_SLOT)
    if mask_rules(call) == CALLS_SET_REGISTER and call.state.is_counting:
        if compares_into_tensor(call):
            return refuse(call, COMPARISON_IN_COUNTER_MODE, NO_SLOT)
        if call.form == CONTIGUOUS_MASK and call.sets_mask:
            return refuse(call, NUMBER_IN_COUNTER_MODE, NO_SLOT)
    return True


cdef bint mask_goes_to_register(const VectorCall* call) noexcept nogil:
    if not call.sets_mask:
        return False
    if mask_rules(call) == CALLS_SET_REGISTER:
        if compares_into_tensor(call):
            return False
        return call.state.is_counting or call.numbers[REPEAT_TIME].value > 0
    if mask_rules(call) != LISTS_SET_REGISTER or call.form != MASK_LIST:
        return False
    if not call.state.is_counting:
        return True
    if call.row.counter_list == KEPT_WITH_TENSOR_SCALAR:
        return call.kinds[call.scalar_slot] == ELEMENT
    return call.row.counter_list == ALWAYS_KEPT


# ---- Enabled lanes ----

cdef bint resolve_count(VectorCall* call) noexcept nogil:
    cdef int64_t count = call.numbers[COUNT].value
    if not check_range(call, COUNT, INT32_MAX):
        return False
    enable_total(&call.enabled, count)
    call.is_dense = True
    if is_comparing(call):
        if not call.unit.masks_comparisons and count % call.enabled.lanes:
            call.fault.first = lane_number(&call.enabled, count - count % call.enabled.lanes)
            call.fault.parameter = COUNT
            return refuse(call, RAGGED_COUNT, NO_SLOT)
        group_results(call, count)
    elif mask_rules(call) == CALLS_SET_REGISTER and count:
        call.state = MaskState(is_counting=False, low=UINT64_MAX, high=UINT64_MAX)
    return True


cdef bint read_mask(VectorCall* call, LaneMask* mask) noexcept nogil:
    """The bits of the argument or the register. In counter mode they hold a number."""
    cdef bint has_high_lanes = call.enabled.lanes > 64
    if not call.sets_mask:
        if not has_high_lanes and call.state.high not in (0, UINT64_MAX):
            return refuse(call, HIGH_REGISTER_WORD, NO_SLOT)
        enable_bits(mask, call.state.low, call.state.high if has_high_lanes else 0)
    elif call.form == MASK_LIST:
        if not (check_range(call, MASK_LOW, UINT64_MAX)
                and check_range(call, MASK_HIGH, UINT64_MAX)):
            return False
        if not has_high_lanes and call.numbers[MASK_HIGH].value:
            return refuse(call, HIGH_MASK_WORD, NO_SLOT)
        enable_bits(mask, call.numbers[MASK_LOW].value, call.numbers[MASK_HIGH].value)
    elif call.state.is_counting:
        if not check_range(call, MASK, UINT64_MAX):
            return False
        enable_bits(mask, call.numbers[MASK].value, 0)
    else:
        if not check_range(call, MASK, call.enabled.lanes):
            return False
        enable_first(mask, call.numbers[MASK].value)
    return True


cdef bint enables_every_lane(const LaneMask* mask, int lanes) noexcept nogil:
    return mask.words[0] == UINT64_MAX and (lanes == 64 or mask.words[1] == UINT64_MAX)


cdef inline bint may_have_empty_mask(const VectorCall* call) noexcept nogil:
    """With isSetMask=False, the mask that is passed is usually MASK_PLACEHOLDER, which is 0."""
    return call.unit.takes_empty_mask or call.cautions & RESERVED_SET_MASK


cdef void enable_one_repeat(VectorCall* call, LaneMask* mask) noexcept nogil:
    """A Compare into CMPMASK runs one repeat, even in counter mode, and writes every bit."""
    if call.state.is_counting:
        enable_first(mask, min(<uint32_t>mask.words[0], <uint32_t>call.enabled.lanes))
    call.enabled.count = mask.last >= 0
    call.enabled.mask = call.enabled.last_mask = mask[0]
    group_results(call, 8 * CMPMASK_BYTES)


cdef bint resolve_mask(VectorCall* call) noexcept nogil:
    cdef Repeats* enabled = &call.enabled
    cdef LaneMask mask
    cdef int64_t repeats = call.numbers[REPEAT_TIME].value
    if not read_mask(call, &mask):
        return False
    if mask_goes_to_register(call):
        call.state.low, call.state.high = mask.words[0], mask.words[1]
    if not call.state.is_counting:
        if not check_range(call, REPEAT_TIME, MAX_REPEATS):
            return False
        if mask.last < 0 and not may_have_empty_mask(call):
            return refuse(call, EMPTY_MASK, NO_SLOT)
    if call.row.cmpmask_slot == DST:
        enable_one_repeat(call, &mask)
    elif call.state.is_counting:
        enable_total(enabled, <uint32_t>mask.words[0])
        repeats = enabled.count
    else:
        if is_comparing(call) and not call.unit.masks_comparisons:
            enable_first(&mask, enabled.lanes)
        enabled.count = repeats if mask.last >= 0 else 0
        enabled.mask = enabled.last_mask = mask
    call.is_dense = enables_every_lane(&enabled.mask, enabled.lanes)
    if compares_into_tensor(call):
        group_results(call, repeats * enabled.lanes)
    return True


cdef void group_results(VectorCall* call, int64_t results) noexcept nogil:
    cdef int64_t group = max(call.enabled.lanes, call.unit.least_result_group)
    call.result_groups.lanes = call.enabled.lanes
    enable_total(&call.result_groups, (results + group - 1) // group * group)


# ---- Strides ----

cdef bint check_strides(VectorCall* call) noexcept nogil:
    cdef int operands = call.row.strided_operands, i
    for i in range(operands):
        if not check_range(call, FIRST_STRIDE + i, call.row.max_block_stride):
            return False
    for i in range(operands):
        if not check_range(call, FIRST_STRIDE + operands + i, MAX_REPEAT_STRIDE):
            return False
    if call.kinds[DST] == VECTOR and call.numbers[FIRST_STRIDE].value == 0:
        call.fault.parameter = FIRST_STRIDE
        return refuse(call, ZERO_DST_STRIDE, NO_SLOT)
    return True


cdef void place_vector(VectorCall* call, int slot) noexcept nogil:
    cdef int64_t block_stride = 1, repeat_stride = REPEAT_BLOCKS
    cdef int operands = call.row.strided_operands
    cdef int own = min(slot, operands - 1)  # a lone vector has the source strides on either side
    if call.form != COUNT_FORM:
        block_stride = call.numbers[FIRST_STRIDE + own].value
        repeat_stride = call.numbers[FIRST_STRIDE + operands + own].value
        if block_stride != 1 or repeat_stride != REPEAT_BLOCKS:
            call.is_dense = False
    call.placements[slot] = Placement(
        repeat_stride=repeat_stride * BLOCK_BITS, block_stride=block_stride * BLOCK_BITS,
        lane_stride=8 * call.itemsize, width=call.itemsize)


cdef void place_operands(VectorCall* call) noexcept nogil:
    cdef int slot
    for slot in range(SLOTS):
        if call.kinds[slot] == VECTOR:
            place_vector(call, slot)
        elif call.kinds[slot] == PACKED_BITS:
            call.placements[slot] = Placement(
                repeat_stride=call.enabled.lanes, block_stride=block_lanes(&call.enabled),
                lane_stride=1, width=1)
        elif call.kinds[slot] == ELEMENT:
            call.placements[slot] = Placement(
                repeat_stride=0, block_stride=0, lane_stride=0, width=call.itemsize)
    if call.kinds[SEL_MASK] == PACKED_BITS and call.mode == VSEL_CMPMASK_SPR:
        call.placements[SEL_MASK].repeat_stride = 0


cdef bint resolve_lanes(VectorCall* call) noexcept nogil:
    call.enabled.lanes = REPEAT_BYTES >> trailing_zeros(call.itemsize)
    if not call.sets_mask and call.row.reserves_set_mask:
        override_reserved_flag(call)
    if not check_state(call):
        return False
    if call.form == COUNT_FORM:
        if not resolve_count(call):
            return False
    elif not (resolve_mask(call) and check_strides(call)):
        return False
    place_operands(call)
    return True
