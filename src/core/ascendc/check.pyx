"""Checks an Ascend C call: its operands here, then its masks, then its memory."""

from libc.math cimport isinf
from libc.stdint cimport uint64_t

from codes cimport F64, is_bool_or_integer, is_float, itemsize_of
from core.ascendc.call cimport (
    COUNT_FORM, ELEMENT, IMMEDIATE, NO_SLOT, PACKED_BITS, SLOTS, UNUSED, VECTOR, Tensor,
    VectorCall, check_range, is_comparing, refuse, uses_cmpmask,
)
from core.ascendc.cmpmask cimport attach_cmpmask, check_cmpmask_copy, check_cmpmask_read
from core.ascendc.masks cimport resolve_lanes
from core.ascendc.memory cimport check_memory
from core.ascendc.rules cimport (
    BY_SELECT_MODE, CMPMASK_SELECT_MODE, COPY_CMPMASK, DST, EQ, EQ_ONLY_DTYPE,
    IMMEDIATE_FOR_TENSOR, INSTRUCTIONS, LEFT_SCALAR, MASKED_TENSOR_SCALAR, MIXED_DTYPES, MODE, NE,
    NO_CMPMASK, NO_INSTRUCTION, NO_SCALAR, NO_SELECT_MODE, ONE_SCALAR, ONE_VECTOR, PACKED_DTYPE,
    READ_ONLY_DST, SCALAR_INDEX, SEL_MASK, SELECT_LANES, SOURCE_AS_SEL_MASK, SRC0, SRC1,
    TENSOR_SCALAR, TWO_IMMEDIATES, TWO_VECTORS, UNDOCUMENTED_FORM, UNDOCUMENTED_PACKED_DTYPE,
    UNFIT_IMMEDIATE, UNLISTED_DTYPE, VECTOR_AND_SCALAR, VECTOR_UNITS, VSEL_CMPMASK_SPR,
    VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE, DTypeSets, Sources, find_dtypes, has_dtype,
)
from core.call.scalar cimport cast_value, fits_width, side_of_range
from core.call.view cimport View, make_scalar


cdef bint check_mode(VectorCall* call) noexcept nogil:
    call.mode = call.numbers[MODE].value
    if is_comparing(call):
        return check_range(call, MODE, NE)
    if call.row.kernel == SELECT_LANES:
        if not check_range(call, MODE, VSEL_TENSOR_TENSOR_MODE):
            return False
        if call.row.cmpmask_slot == SEL_MASK and call.mode != VSEL_CMPMASK_SPR:
            return refuse(call, CMPMASK_SELECT_MODE, NO_SLOT)
        if call.mode > call.unit.last_select_mode:
            return refuse(call, NO_SELECT_MODE, NO_SLOT)
    return True


# ---- Which operand is what ----

cdef bint assign_scalar(VectorCall* call, int slot) noexcept nogil:
    call.scalar_slot = slot
    if call.tensors[slot].is_immediate:
        call.kinds[slot] = IMMEDIATE
        return True
    call.kinds[slot] = ELEMENT
    if not call.unit.takes_any_scalar:
        return refuse(call, TENSOR_SCALAR, slot)
    if call.row.sources == ONE_SCALAR and call.form != COUNT_FORM:
        return refuse(call, MASKED_TENSOR_SCALAR, slot)
    return True


cdef bint choose_scalar(VectorCall* call) noexcept nogil:
    """The scalar is CMPMASK, or the source that is an immediate, or the one that `config` names."""
    if uses_cmpmask(call):
        call.scalar_slot, call.kinds[SRC1], call.immediate = SRC1, IMMEDIATE, call.cmpmask.bits[0]
        return True
    if call.tensors[SRC0].is_immediate and call.tensors[SRC1].is_immediate:
        return refuse(call, TWO_IMMEDIATES, NO_SLOT)
    if call.tensors[SRC1].is_immediate:
        return assign_scalar(call, SRC1)
    if call.tensors[SRC0].is_immediate:
        if not call.unit.takes_any_scalar:
            return refuse(call, LEFT_SCALAR, SRC0)
        return assign_scalar(call, SRC0)
    if not call.has_config:
        return refuse(call, NO_SCALAR, NO_SLOT)
    return assign_scalar(call, SRC1 if call.numbers[SCALAR_INDEX].value else SRC0)


cdef bint assign_kinds(VectorCall* call) noexcept nogil:
    cdef Sources sources = call.row.sources
    if sources == BY_SELECT_MODE:
        sources = VECTOR_AND_SCALAR if call.mode == VSEL_TENSOR_SCALAR_MODE else TWO_VECTORS
    call.kinds[DST] = PACKED_BITS if is_comparing(call) else VECTOR
    call.kinds[SRC0] = VECTOR
    call.kinds[SRC1] = UNUSED if sources in (ONE_VECTOR, ONE_SCALAR) else VECTOR
    call.kinds[SEL_MASK] = PACKED_BITS if call.row.kernel == SELECT_LANES else UNUSED
    if call.has_config and not check_range(call, SCALAR_INDEX, 1):
        return False
    if sources == ONE_SCALAR:
        return assign_scalar(call, SRC0)
    if sources == VECTOR_AND_SCALAR:
        return choose_scalar(call)
    return True


cdef bint check_tensors(VectorCall* call) noexcept nogil:
    cdef int slot
    if call.tensors[DST].is_read_only:
        return refuse(call, READ_ONLY_DST, DST)
    for slot in range(SLOTS):
        if call.kinds[slot] in (VECTOR, PACKED_BITS) and call.tensors[slot].is_immediate:
            return refuse(call, IMMEDIATE_FOR_TENSOR, slot)
    return True


# ---- Dtypes ----

cdef bint check_packed_dtype(VectorCall* call, int slot) noexcept nogil:
    if has_dtype(call.row.packed_dtypes, call.tensors[slot].dtype):
        return True
    if call.row.cmpmask_slot == SRC1 and call.tensors[slot].dtype == call.dtype:
        return refuse(call, SOURCE_AS_SEL_MASK, slot)
    if not (call.unit.takes_undocumented_packed_dtypes
            and has_dtype(call.row.undocumented_packed_dtypes, call.tensors[slot].dtype)):
        return refuse(call, PACKED_DTYPE, slot)
    call.cautions |= UNDOCUMENTED_PACKED_DTYPE
    return True


cdef bint check_dtypes(VectorCall* call, const DTypeSets* listed) noexcept nogil:
    """The lanes have the dtype of the first operand that is a vector."""
    cdef int first = DST, slot
    while call.kinds[first] != VECTOR:
        first += 1
    call.dtype = call.tensors[first].dtype
    call.itemsize = itemsize_of(call.dtype)
    if not has_dtype(listed.count_form if call.form == COUNT_FORM else listed.mask_forms,
                     call.dtype):
        return refuse(call, UNLISTED_DTYPE, first)
    if has_dtype(listed.eq_only, call.dtype) and call.mode != EQ:
        return refuse(call, EQ_ONLY_DTYPE, first)
    for slot in range(SLOTS):
        if call.kinds[slot] == PACKED_BITS:
            if not check_packed_dtype(call, slot):
                return False
        elif call.kinds[slot] in (VECTOR, ELEMENT) and call.tensors[slot].dtype != call.dtype:
            return refuse(call, MIXED_DTYPES, slot)
    return True


cdef bint is_infinite(const VectorCall* call) noexcept nogil:
    cdef View rounded
    cdef double value
    make_scalar(&rounded, <void*>&call.immediate, call.dtype)
    cast_value(&rounded, F64, <uint64_t*>&value)
    return isinf(value)


cdef bint cast_immediate(VectorCall* call, const Tensor* given) noexcept nogil:
    """Returns whether it has a value in the lanes' dtype. Only a float may round to infinity."""
    cdef View value
    make_scalar(&value, given.data, given.dtype)
    if is_float(call.dtype):
        if not cast_value(&value, call.dtype, &call.immediate):
            return False
        return (is_float(given.dtype) and not given.is_huge_integer) or not is_infinite(call)
    if not is_bool_or_integer(given.dtype):
        return False
    cast_value(&value, call.dtype, &call.immediate)
    if call.row.immediate_is_bits:
        return fits_width(&value, call.dtype)
    return side_of_range(&value, call.dtype) == 0


cdef bint check_immediate(VectorCall* call) noexcept nogil:
    if call.scalar_slot == NO_SLOT or not call.tensors[call.scalar_slot].is_immediate:
        return True
    if not cast_immediate(call, &call.tensors[call.scalar_slot]):
        return refuse(call, UNFIT_IMMEDIATE, call.scalar_slot)
    return True


cdef bint check_vector_call(VectorCall* call) noexcept nogil:
    cdef const DTypeSets* listed = find_dtypes(call.instruction, call.platform)
    call.row, call.unit = &INSTRUCTIONS[call.instruction], &VECTOR_UNITS[call.platform]
    if not listed.count_form:
        return refuse(call, NO_CMPMASK if uses_cmpmask(call) else NO_INSTRUCTION, NO_SLOT)
    if uses_cmpmask(call):
        attach_cmpmask(call)
        if not listed.is_documented:
            call.cautions |= UNDOCUMENTED_FORM
        if call.row.kernel == COPY_CMPMASK:
            return check_cmpmask_copy(call)
    return (check_mode(call) and assign_kinds(call) and check_tensors(call)
            and check_dtypes(call, listed) and check_immediate(call) and resolve_lanes(call)
            and (not uses_cmpmask(call) or check_cmpmask_read(call)) and check_memory(call))
