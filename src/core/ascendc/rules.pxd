# The Ascend C tables and enums. pyascend/_rules/ascendc*.py defines and explains them.

from codes cimport PLATFORM_COUNT, DType

include "ascendc_rules.pxi"  # which the build writes


cdef inline const DTypeSets* find_dtypes(int instruction, int platform) noexcept nogil:
    return &INSTRUCTION_DTYPES[instruction * PLATFORM_COUNT + platform]


cdef inline bint has_dtype(int dtypes, DType dtype) noexcept nogil:
    """A set of dtypes has a bit for each."""
    return dtypes >> <int>dtype & 1
