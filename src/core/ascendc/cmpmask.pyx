"""The CMPMASK register: 128 bits that some instructions use in place of one operand.

The other checks, and the kernels, see it as a tensor of 16 bytes. This module tracks which of
its bits have a known value, and refuses a call whose result depends on the others.
"""

from libc.stdint cimport UINT64_MAX, int64_t, uint64_t

from codes cimport U8, itemsize_of
from core.ascendc.call cimport (
    CMPMASK_BYTES, CMPMASK_OVERWRITTEN, CMPMASK_SET, NO_SLOT, CmpMask, Tensor, VectorCall,
    check_alignment, is_comparing, refuse,
)
from core.ascendc.lanes cimport Lane, is_enabled, mask_of
from core.ascendc.rules cimport (
    COPY_BEYOND_BUFFER, COPY_OUT_OF_BOUNDS, DST, IMMEDIATE_FOR_TENSOR, OVERWRITTEN_CMPMASK,
    READ_ONLY_DST, SEL_MASK, SHORT_CMPMASK_DST, SRC0, SRC1, UNKNOWN_CMPMASK_BIT,
    UNKNOWN_CMPMASK_SCALAR, UNSET_CMPMASK,
)


cdef enum:
    DOCUMENTED_DST_BYTES = 128  # CANN's page asks this much of GetCmpMask's dst


cdef void attach_cmpmask(VectorCall* call) noexcept nogil:
    """Makes the register the operand that it stands for."""
    call.tensors[call.row.cmpmask_slot] = Tensor(
        data=<char*>call.cmpmask.bits, dtype=U8, size=CMPMASK_BYTES, start=0, array_start=0,
        is_read_only=False, is_immediate=False, is_huge_integer=False)


cdef bint check_selected_bits(VectorCall* call) noexcept nogil:
    """Every repeat reuses the bits of the first, so only the first needs to be checked."""
    cdef int lane
    for lane in range(call.enabled.lanes if call.enabled.count else 0):
        if is_enabled(mask_of(&call.enabled, 0), lane):
            if not call.cmpmask.known[lane >> 6] >> (lane & 63) & 1:
                call.fault.first = Lane(repeat=0, lane=lane)
                return refuse(call, UNKNOWN_CMPMASK_BIT, SEL_MASK)
    return True


cdef bint check_cmpmask_read(VectorCall* call) noexcept nogil:
    """Passes a call that writes the register, or that finds a value in it."""
    cdef int slot = call.row.cmpmask_slot
    cdef uint64_t unknown_low = ~call.cmpmask.known[0], unknown_high = ~call.cmpmask.known[1]
    if slot == DST:
        return True
    if call.cmpmask.status == CMPMASK_OVERWRITTEN:
        return refuse(call, OVERWRITTEN_CMPMASK, NO_SLOT)
    if call.cmpmask.status != CMPMASK_SET:
        return refuse(call, UNSET_CMPMASK, NO_SLOT)
    if slot == SEL_MASK and (unknown_low or unknown_high):
        return check_selected_bits(call)
    if slot == SRC1 and unknown_low << (64 - 8 * call.itemsize):
        return refuse(call, UNKNOWN_CMPMASK_SCALAR, SRC1)
    return True


cdef bint check_cmpmask_copy(VectorCall* call) noexcept nogil:
    """All the checks of SetCmpMask and GetCmpMask, which have one tensor of any dtype."""
    cdef int slot = SRC0 if call.row.cmpmask_slot == DST else DST
    cdef const Tensor* tensor = &call.tensors[slot]
    cdef int64_t size = tensor.size * itemsize_of(tensor.dtype)
    if call.tensors[DST].is_read_only:
        return refuse(call, READ_ONLY_DST, DST)
    if tensor.is_immediate:
        return refuse(call, IMMEDIATE_FOR_TENSOR, slot)
    if not (check_cmpmask_read(call) and check_alignment(call, slot, CMPMASK_BYTES)):
        return False
    if size < CMPMASK_BYTES:
        return refuse(call, COPY_OUT_OF_BOUNDS, slot)
    if call.unit.buffer_kib and tensor.start + CMPMASK_BYTES > 1024 * call.unit.buffer_kib:
        return refuse(call, COPY_BEYOND_BUFFER, slot)
    if slot == DST and size < DOCUMENTED_DST_BYTES:
        call.cautions |= SHORT_CMPMASK_DST
    call.enabled.count, call.is_dense = 1, True
    return True


cdef void record_cmpmask_write(const VectorCall* call) noexcept nogil:
    """For a call that has just written the register's bits."""
    cdef CmpMask* cmpmask = call.cmpmask
    cdef int i
    cmpmask.status = CMPMASK_SET
    for i in range(2):
        cmpmask.known[i] = UINT64_MAX
        if is_comparing(call) and not call.unit.clears_cmpmask:
            cmpmask.known[i] = call.enabled.mask.words[i]
