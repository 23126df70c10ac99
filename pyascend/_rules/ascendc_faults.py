"""Why an Ascend C call is refused or warned of, and how the core names its arguments.

Each cause stands with its message, whose fields are those of `Facts` in ascendc/_facts.py.
"""

from __future__ import annotations

from enum import Enum, IntEnum, unique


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


@unique
class VectorFault(Enum):
    """The core knows a fault by its position here."""

    CALL_IS_SOUND = ""

    # Python objects that the bindings cannot read.
    BOTH_FORMS = "pass either count, or mask with repeatTime and the strides"
    NOT_THE_CMPMASK_FORM = (
        "with no dst, it takes src0, src1, cmpMode, mask and repeatParams, for one repeat"
    )
    NOT_A_MASK = "mask is {shown}; a bit-by-bit mask is the two words [low, high]"
    NOT_STRIDES = "repeatParams is {shown}; it must be {strides_type}"
    NOT_A_CONFIG = "config is {shown}; it must be a BinaryConfig"
    NOT_A_FLAG = "isSetMask is {shown}; it must be True or False"

    # Operands.
    NO_INSTRUCTION = (
        "platform {chip} does not have this instruction; {chips_with_it} do. On this one, "
        "{way_round}"
    )
    NO_CMPMASK = (
        "platform {chip} does not have this use of the CMPMASK register; {chips_with_it} do. On "
        "this one, keep the bits in a tensor: give Compare a dst, and Select a selMask and selMode"
    )
    NO_SELECT_MODE = (
        "selMode is {mode}, but {chip} has only mode 0, VSEL_CMPMASK_SPR; make one call in that "
        "mode for each repeat, with its own bits at the start of selMask, and Duplicate any "
        "scalar into a tensor"
    )
    CMPMASK_SELECT_MODE = (
        "selMode is {mode}, but with no selMask only mode 0 can run here: mode 1 silently writes "
        "nothing, and in mode 2 CMPMASK holds the address of selMask on the device; pass a selMask"
    )
    READ_ONLY_DST = "dst is a scalar or read-only, but must be a writable tensor"
    UNLISTED_DTYPE = (
        "{name} has dtype {dtype.numpy_name}, but on {chip} this form takes {taken}; {way_round}"
    )
    EQ_ONLY_DTYPE = (
        "cmpMode is {mode}, but on {chip} {dtype.numpy_name} has only EQ, which the device "
        "silently computes for any mode; for NE use EQ and then Not, or else {way_round}"
    )
    PACKED_DTYPE = (
        "{name} has dtype {own_dtype.numpy_name}, but holds packed bits, for which it takes "
        "{packed_dtypes}; ReinterpretCast it to uint8"
    )
    SOURCE_AS_SEL_MASK = (
        "selMask has dtype {own_dtype.numpy_name}, but holds packed bits; if it is meant as src0, "
        "with the bits in CMPMASK, pass the keyword selMode"
    )
    MIXED_DTYPES = (
        "{name} has dtype {own_dtype.numpy_name} but the first vector has {dtype.numpy_name}; all "
        "tensors but packed bits must share one dtype"
    )
    IMMEDIATE_FOR_TENSOR = (
        "{name} is a scalar, but must be a tensor; Duplicate it into one. Only Compares, Ands, "
        "Ors and Select's mode 1 take a scalar source"
    )
    TWO_IMMEDIATES = "src0 and src1 are both immediates; one of them must be a tensor"
    NO_SCALAR = (
        "src0 and src1 are both tensors, for which mode 1 silently writes nothing; use mode 2 or "
        "an immediate src1, or on the 950 pass a config to say which one holds the scalar"
    )
    LEFT_SCALAR = (
        "src0 is the scalar, but {chip} takes a scalar only as src1; swap the sources, and mirror "
        "cmpMode (LT becomes GT) or flip the bits of selMask with Not"
    )
    TENSOR_SCALAR = (
        "the scalar {name} is a tensor, but {chip} takes only an immediate; read the element with "
        "GetValue, and pass that"
    )
    MASKED_TENSOR_SCALAR = (
        "{name} is a tensor, but the mask forms take only an immediate; read the element with "
        "GetValue, and pass that"
    )
    UNFIT_IMMEDIATE = "the immediate {name} is {shown}; it must be {fit_immediate}"

    # Counts, masks and strides.
    OUT_OF_RANGE = "{why_out_of_range}"
    RAGGED_COUNT = (
        "count is {number}, which is not a multiple of 256 bytes, so {chip} would drop the results "
        "from {place} on; pad the sources, and round count up to {repeat_end}"
    )
    ZERO_DST_STRIDE = (
        "{parameter_name} is 0, so a repeat's blocks would be written over each other; its range "
        "is 1 to {instruction.strides.max_block_stride}"
    )
    EMPTY_MASK = "the mask is empty, which CANN rejects on {chip}; skip the call"
    HIGH_MASK_WORD = (
        "mask[1] is not 0, but a repeat of 32-bit elements has only the 64 lanes of mask[0]; "
        "pass [low, 0]"
    )
    HIGH_REGISTER_WORD = (
        "the mask register's high word must be 0 or all ones for 32-bit elements, whose repeats "
        "have only 64 lanes; call SetVectorMask(0, low) or ResetMask()"
    )
    UNKNOWN_REGISTER = (
        "what isSetMask=False does on {chip} is unknown; pass the mask as an argument"
    )
    UNKNOWN_COUNTER_MODE = "what counter mode does on {chip} is unknown; call SetMaskNorm() first"
    COMPARISON_IN_COUNTER_MODE = (
        "this thread is in counter mode, but a comparison on {chip} assumes normal mode; call "
        "SetMaskNorm() first"
    )
    NUMBER_IN_COUNTER_MODE = (
        "this thread is in counter mode, where {chip} would turn a contiguous mask into a bit "
        "pattern and count to that; pass [total, 0], or call SetMaskNorm() first"
    )

    # The contents of the CMPMASK register.
    UNSET_CMPMASK = (
        "this thread has not yet set its CMPMASK register; call SetCmpMask, or Compare with no "
        "dst, first"
    )
    OVERWRITTEN_CMPMASK = (
        "the CMPMASK register was overwritten by an ordinary Select, which uses it on every chip "
        "before the 950; set it again after that Select, or save it before with GetCmpMask"
    )
    UNKNOWN_CMPMASK_BIT = (
        "at {place}, the bit of CMPMASK is unknown: before the 950, Compare sets only the bits of "
        "its enabled lanes; compare every lane that this call enables"
    )
    UNKNOWN_CMPMASK_SCALAR = (
        "the scalar is the first element of CMPMASK, but a Compare left some of its bits unknown; "
        "put the scalar there with SetCmpMask"
    )

    # Memory.
    MISALIGNED = (
        "{name} starts {offset} bytes into its array, but must be aligned to a {limit}-byte "
        "boundary"
    )
    OUT_OF_BOUNDS = (
        "at {place}, element {element} of {name} is out of bounds, as it has {size} "
        "elements{why_reached}"
    )
    BEYOND_BUFFER = "at {place}, element {element} of {name} is beyond {buffer}{why_reached}"
    COPY_OUT_OF_BOUNDS = (
        "the 16 bytes of CMPMASK are out of bounds, as {name} has {size} elements of "
        "{own_dtype.numpy_name}"
    )
    COPY_BEYOND_BUFFER = "{name} starts {start} bytes into its array, beyond {buffer}"
    PARTIAL_OVERLAP = (
        "at {place}, {name} and dst overlap in part; they must be the same elements, or apart"
    )
    READ_AFTER_WRITE = (
        "at {place}, {name} overlaps dst so that a repeat reads what an earlier repeat wrote"
    )
    SCALAR_WRITTEN = "at {place}, the scalar {name} overlaps an element of dst that is written"
    COMPARED_OVERLAP = (
        "at {place}, {name} overlaps dst; packed bits must lie apart from the sources, or start "
        "at the first byte of one whose strides are 1 and 8, with the other the same or apart"
    )
    SEL_MASK_OVERLAP = "at {place}, selMask overlaps dst; packed bits must lie apart from it"
    OVERLAP_BESIDE_ELEMENT = (
        "at {place}, {name} overlaps dst, which the mask forms refuse when the scalar is a tensor "
        "element"
    )
    NO_MEMORY_TO_CHECK = "no memory to check for overlap"


@unique
class Caution(Enum):
    """A use that CANN's pages exclude but its source runs. The core has a bit for each."""

    UNDOCUMENTED_FORM = "CANN's pages list no use of CMPMASK on {chip}, but its source has this one"
    UNDOCUMENTED_PACKED_DTYPE = (
        "for packed bits, CANN's pages allow only {packed_dtypes}. Before the 950, the source uses "
        "this dtype's bytes all the same, though a debug build may refuse it. On the 950 it does "
        "not compile. ReinterpretCast the bits to uint8"
    )
    RESERVED_SET_MASK = (
        "CANN's pages allow only isSetMask=True, and its source ignores the flag, so "
        "MASK_PLACEHOLDER enables no lane wherever the mask applies. Only Compare with a mask "
        "list on the 950, in normal mode, takes the vector mask instead"
    )
    COMPARISON_IN_PLACE = (
        "dst starts at the first byte of a source, but CANN's pages allow no overlap. The results "
        "are right, because each repeat reads its input before it writes"
    )
    SHORT_CMPMASK_DST = (
        "dst has fewer than the 128 bytes that CANN's pages ask for, though only 16 are written"
    )
