"""Alignment, bounds and overlap, for any number of operands of any width.

When several lanes break a rule, the fault names the first of them.
"""

from libc.stdint cimport int64_t

from codes cimport itemsize_of
from core.ascendc.call cimport (
    ELEMENT, PACKED_BITS, SLOTS, VECTOR, Tensor, VectorCall, check_alignment, is_refused, lanes_of,
    note_fault,
)
from core.ascendc.lanes cimport (
    Lane, Placement, Repeats, bit_offset, bytes_reached, furthest_offset, is_enabled, mask_of,
)
from core.ascendc.overlap cimport check_overlap
from core.ascendc.rules cimport (
    BEYOND_BUFFER, ONE_SCALAR, OUT_OF_BOUNDS, SELECT_LANES, VSEL_CMPMASK_SPR, VectorFault,
)
from core.call.view cimport divide_up
from kernels.ascendc_table cimport BLOCK_BYTES


cdef inline bint is_in_memory(const VectorCall* call, int slot) noexcept nogil:
    return call.kinds[slot] in (VECTOR, PACKED_BITS, ELEMENT)


# ---- Alignment ----

cdef bint check_alignments(VectorCall* call) noexcept nogil:
    """A scalar element may be anywhere, except that of Duplicate."""
    cdef int slot
    for slot in range(SLOTS):
        if call.kinds[slot] == ELEMENT and call.row.sources != ONE_SCALAR:
            continue
        if is_in_memory(call, slot) and not check_alignment(call, slot, BLOCK_BYTES):
            return False
    return True


# ---- Bounds ----

cdef int64_t buffer_size(const VectorCall* call) noexcept nogil:
    """The bytes of the Unified Buffer that this call may use, or 0 if there is no limit."""
    cdef int64_t kib = call.unit.buffer_kib
    if call.row.kernel == SELECT_LANES and call.mode != VSEL_CMPMASK_SPR:
        kib -= call.unit.select_scratch_kib
    return 1024 * kib


cdef Lane first_lane_beyond(const Repeats* repeats, const Placement* placement,
                            int64_t limit) noexcept nogil:
    """There must be an enabled lane that ends past `limit` bytes."""
    cdef int64_t bad_offset = 8 * (limit - placement.width + 1)
    cdef int64_t short_by = bad_offset - furthest_offset(repeats, placement, mask_of(repeats, 0))
    cdef Lane found = Lane(repeat=0, lane=0)
    if short_by > 0:
        found.repeat = divide_up(short_by, placement.repeat_stride)
    while not (is_enabled(mask_of(repeats, found.repeat), found.lane)
               and bit_offset(repeats, placement, found.repeat, found.lane) >= bad_offset):
        found.lane += 1
    return found


cdef void note_overrun(VectorCall* call, int slot, int64_t limit) noexcept nogil:
    cdef const Repeats* repeats = lanes_of(call, slot)
    cdef const Placement* placement = &call.placements[slot]
    cdef Lane lane = first_lane_beyond(repeats, placement, limit)
    cdef int64_t element = bit_offset(repeats, placement, lane.repeat, lane.lane) // (
        8 * itemsize_of(call.tensors[slot].dtype))
    cdef VectorFault code = OUT_OF_BOUNDS if element >= call.tensors[slot].size else BEYOND_BUFFER
    if note_fault(call, code, slot, lane):
        call.fault.element, call.fault.limit = element, buffer_size(call)


cdef bint check_bounds(VectorCall* call, const int64_t* reaches) noexcept nogil:
    cdef int64_t buffer = buffer_size(call), limit
    cdef const Tensor* tensor
    cdef int slot
    for slot in range(SLOTS):
        if reaches[slot] == 0:
            continue
        tensor = &call.tensors[slot]
        limit = tensor.size * itemsize_of(tensor.dtype)
        if buffer:
            limit = min(limit, max(buffer - tensor.start, 0))
        if reaches[slot] > limit:
            note_overrun(call, slot, limit)
    return not is_refused(call)


cdef bint check_memory(VectorCall* call) noexcept nogil:
    cdef int64_t reaches[SLOTS]  # in bytes
    cdef int slot
    for slot in range(SLOTS):
        reaches[slot] = 0
        if is_in_memory(call, slot):
            reaches[slot] = bytes_reached(lanes_of(call, slot), &call.placements[slot])
    return check_alignments(call) and check_bounds(call, reaches) and check_overlap(call, reaches)
