# The Ascend C tables and enums. pyascend/_rules/ascendc*.py defines and explains them.

from codes cimport PLATFORM_COUNT, DType


cdef extern from "ascendc_rules.h" nogil:
    ctypedef enum MaskRules:
        LISTS_SET_REGISTER, CALLS_SET_REGISTER, MASK_STATE_UNKNOWN

    ctypedef enum LaneKernel:
        OR_LANES, AND_LANES, INVERT_LANES, FILL_LANES, COMPARE_LANES, SELECT_LANES, COPY_CMPMASK

    ctypedef enum Sources:
        ONE_VECTOR, ONE_SCALAR, TWO_VECTORS, VECTOR_AND_SCALAR, BY_SELECT_MODE

    ctypedef enum CounterList:
        NEVER_KEPT, KEPT_WITH_TENSOR_SCALAR, ALWAYS_KEPT

    ctypedef enum CMPMODE:
        LT, GT, EQ, LE, GE, NE

    ctypedef enum SELMODE:
        VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE

    enum:  # Slot
        DST, SRC0, SRC1, SEL_MASK

    enum:  # Parameter
        MODE, SCALAR_INDEX, COUNT, MASK, MASK_LOW, MASK_HIGH, REPEAT_TIME, FIRST_STRIDE

    ctypedef enum VectorFault:
        CALL_IS_SOUND
        BOTH_FORMS, NOT_THE_CMPMASK_FORM, NOT_A_MASK, NOT_STRIDES, NOT_A_CONFIG, NOT_A_FLAG
        NO_INSTRUCTION, NO_CMPMASK, NO_SELECT_MODE, CMPMASK_SELECT_MODE, READ_ONLY_DST
        UNLISTED_DTYPE, EQ_ONLY_DTYPE, PACKED_DTYPE, SOURCE_AS_SEL_MASK, MIXED_DTYPES
        IMMEDIATE_FOR_TENSOR, TWO_IMMEDIATES, NO_SCALAR, LEFT_SCALAR, TENSOR_SCALAR
        MASKED_TENSOR_SCALAR, UNFIT_IMMEDIATE
        OUT_OF_RANGE, RAGGED_COUNT, ZERO_DST_STRIDE, EMPTY_MASK, HIGH_MASK_WORD, HIGH_REGISTER_WORD
        UNKNOWN_REGISTER, UNKNOWN_COUNTER_MODE, COMPARISON_IN_COUNTER_MODE, NUMBER_IN_COUNTER_MODE
        UNSET_CMPMASK, OVERWRITTEN_CMPMASK, UNKNOWN_CMPMASK_BIT, UNKNOWN_CMPMASK_SCALAR
        MISALIGNED, OUT_OF_BOUNDS, BEYOND_BUFFER, COPY_OUT_OF_BOUNDS, COPY_BEYOND_BUFFER
        PARTIAL_OVERLAP, READ_AFTER_WRITE, SCALAR_WRITTEN, COMPARED_OVERLAP, SEL_MASK_OVERLAP
        OVERLAP_BESIDE_ELEMENT, NO_MEMORY_TO_CHECK

    enum:  # Caution; each is one bit
        UNDOCUMENTED_FORM, UNDOCUMENTED_PACKED_DTYPE, RESERVED_SET_MASK, COMPARISON_IN_PLACE
        SHORT_CMPMASK_DST

    ctypedef struct VectorUnit:
        int buffer_kib, select_scratch_kib, last_select_mode, least_result_group
        MaskRules mask_rules
        bint aligns_slices, takes_any_scalar, takes_empty_mask, masks_comparisons
        bint takes_undocumented_packed_dtypes, clears_cmpmask, select_overwrites_cmpmask

    ctypedef struct Instruction:
        LaneKernel kernel
        Sources sources
        int strided_operands  # how many have strides of their own, dst first
        int max_block_stride
        int packed_dtypes, undocumented_packed_dtypes  # sets
        int cmpmask_slot  # NO_SLOT if the instruction does not use CMPMASK
        CounterList counter_list
        bint reserves_set_mask, immediate_is_bits

    ctypedef struct DTypeSets:
        int count_form, mask_forms, eq_only
        bint is_documented

    const VectorUnit* VECTOR_UNITS  # by platform
    const Instruction* INSTRUCTIONS
    const DTypeSets* INSTRUCTION_DTYPES


cdef inline const DTypeSets* find_dtypes(int instruction, int platform) noexcept nogil:
    return &INSTRUCTION_DTYPES[instruction * PLATFORM_COUNT + platform]


cdef inline bint has_dtype(int dtypes, DType dtype) noexcept nogil:
    """A set of dtypes has a bit for each."""
    return dtypes >> <int>dtype & 1
