"""Why an Ascend C call is refused or warned of, and how the core names its arguments."""

from __future__ import annotations

from enum import IntEnum, IntFlag, auto


class Slot(IntEnum):
    """An operand, by its place in the call. A lone source is SRC0."""

    DST = 0
    SRC0 = 1
    SRC1 = 2
    SEL_MASK = 3


class Parameter(IntEnum):
    """An integer argument."""

    MODE = 0  # cmpMode or selMode
    SCALAR_INDEX = 1  # of `config`
    COUNT = 2
    MASK = 3  # a contiguous one
    MASK_LOW = 4
    MASK_HIGH = 5
    REPEAT_TIME = 6
    FIRST_STRIDE = 7  # the others follow, in the order of `Strides.names`


class VectorFault(IntEnum):
    CALL_IS_SOUND = 0

    # Python objects that the bindings cannot read.
    BOTH_FORMS = auto()
    NOT_THE_CMPMASK_FORM = auto()  # a Compare with no dst, and too many or too few arguments
    NOT_A_MASK = auto()
    NOT_STRIDES = auto()
    NOT_A_CONFIG = auto()
    NOT_A_FLAG = auto()

    # Operands.
    NO_INSTRUCTION = auto()
    NO_SELECT_MODE = auto()
    CMPMASK_SELECT_MODE = auto()
    READ_ONLY_DST = auto()
    UNLISTED_DTYPE = auto()
    EQ_ONLY_DTYPE = auto()
    PACKED_DTYPE = auto()
    MIXED_DTYPES = auto()
    IMMEDIATE_FOR_TENSOR = auto()
    TWO_IMMEDIATES = auto()
    NO_SCALAR = auto()  # two tensors, and no config to say which is the scalar
    LEFT_SCALAR = auto()
    TENSOR_SCALAR = auto()
    UNFIT_IMMEDIATE = auto()

    # Counts, masks and strides.
    OUT_OF_RANGE = auto()
    RAGGED_COUNT = auto()
    ZERO_DST_STRIDE = auto()
    EMPTY_MASK = auto()
    HIGH_MASK_WORD = auto()
    HIGH_REGISTER_WORD = auto()
    UNKNOWN_REGISTER = auto()
    UNKNOWN_COUNTER_MODE = auto()
    COMPARISON_IN_COUNTER_MODE = auto()
    NUMBER_IN_COUNTER_MODE = auto()

    # The contents of the CMPMASK register.
    UNSET_CMPMASK = auto()
    OVERWRITTEN_CMPMASK = auto()
    UNKNOWN_CMPMASK_BIT = auto()
    UNKNOWN_CMPMASK_SCALAR = auto()

    # Memory.
    MISALIGNED = auto()
    OUT_OF_BOUNDS = auto()
    BEYOND_BUFFER = auto()
    COPY_OUT_OF_BOUNDS = auto()  # in SetCmpMask or GetCmpMask
    COPY_BEYOND_BUFFER = auto()
    PARTIAL_OVERLAP = auto()
    READ_AFTER_WRITE = auto()
    SCALAR_WRITTEN = auto()
    ANY_OVERLAP = auto()  # of a source that must lie apart from dst
    NO_MEMORY_TO_CHECK = auto()


class Caution(IntFlag):
    """A use that CANN's pages exclude but its source runs. The call runs, with a warning."""

    UNDOCUMENTED_FORM = auto()
    UNDOCUMENTED_PACKED_DTYPE = auto()
    RESERVED_SET_MASK = auto()
    COMPARISON_IN_PLACE = auto()
    SHORT_CMPMASK_DST = auto()
