"""Ascend C's vector instructions, and the vector unit of each platform."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from .ascendc_faults import Slot
from .ascendc_types import SELMODE
from .dtypes import ALL, BF16, BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, DType
from .platforms import Platform

# ---- Vector units ----


class Generation(Enum):
    """Platforms of one generation share their dtype lists and their vector unit."""

    HOST = "Host"
    A950 = "950"
    A2 = "A2"
    A310B = "310B"
    A310P = "310P"
    A910 = "910"


HOST, A950, A2, A310B, A310P, A910 = Generation

GENERATIONS = {
    "Host": HOST,
    "Ascend950": A950,
    "Ascend910_93": A2,
    "Ascend910B": A2,
    "Ascend310B": A310B,
    "Ascend310P": A310P,
    "Ascend910": A910,
}


class MaskRules(IntEnum):
    """What calls do to the mask state: the mode, and the register of enabled lanes."""

    # Only a mask list changes it: see `Instruction.counter_list`.
    LISTS_SET_REGISTER = auto()
    # Any mask argument goes to the register, and a count form resets the mode and the register.
    # Comparisons into a tensor do neither, and are refused in counter mode.
    CALLS_SET_REGISTER = auto()
    # The state is left alone, and a call that would depend on it is refused. The forms that use
    # CMPMASK are the exception: they follow CALLS_SET_REGISTER.
    MASK_STATE_UNKNOWN = auto()


class VectorUnit(NamedTuple):
    buffer_kib: int  # the usable part of the Unified Buffer; 0 for no limit
    mask_rules: MaskRules
    # Whether an array that is a slice of another must start on a boundary of that one.
    aligns_slices: bool = True
    select_scratch_kib: int = 0  # what Select's modes 1 and 2 take from the buffer's end
    last_select_mode: SELMODE = SELMODE.VSEL_TENSOR_TENSOR_MODE
    # Whether a scalar may be on the left, or a tensor's element, and not only a last immediate.
    takes_any_scalar: bool = False
    takes_empty_mask: bool = True
    # If not, a comparison ignores its mask, and drops a last repeat that is partial.
    masks_comparisons: bool = False
    # Comparisons write whole groups of bits: one for each lane of a repeat, but at least this many.
    least_result_group: int = 64
    # Whether its source compiles with `Instruction.undocumented_packed_dtypes`.
    takes_undocumented_packed_dtypes: bool = True
    # Whether Compare clears the bits of CMPMASK that it does not compute. If not, they are unknown.
    clears_cmpmask: bool = False
    select_overwrites_cmpmask: bool = True  # of the Select that has no CMPMASK operand


_UNIT_950 = VectorUnit(
    buffer_kib=248,
    mask_rules=MaskRules.LISTS_SET_REGISTER,
    takes_any_scalar=True,
    masks_comparisons=True,
    takes_undocumented_packed_dtypes=False,
    clears_cmpmask=True,
    select_overwrites_cmpmask=False,
)
_UNITS = {
    HOST: _UNIT_950._replace(
        buffer_kib=0, aligns_slices=False, takes_undocumented_packed_dtypes=True
    ),
    A950: _UNIT_950,
    A2: VectorUnit(buffer_kib=192, mask_rules=MaskRules.CALLS_SET_REGISTER, select_scratch_kib=8),
    A310B: VectorUnit(
        buffer_kib=248,
        mask_rules=MaskRules.MASK_STATE_UNKNOWN,
        masks_comparisons=True,
        least_result_group=128,
    ),
    A310P: VectorUnit(
        buffer_kib=256,
        mask_rules=MaskRules.MASK_STATE_UNKNOWN,
        select_scratch_kib=8,
        takes_empty_mask=False,
    ),
    A910: VectorUnit(
        buffer_kib=256,
        mask_rules=MaskRules.MASK_STATE_UNKNOWN,
        last_select_mode=SELMODE.VSEL_CMPMASK_SPR,
        takes_empty_mask=False,
    ),
}


def vector_unit(platform: Platform) -> VectorUnit:
    return _UNITS[GENERATIONS[platform.name]]


# ---- What a row of the instruction table says ----


class LaneKernel(IntEnum):
    """What an instruction computes in each lane."""

    OR_LANES = auto()
    AND_LANES = auto()
    INVERT_LANES = auto()
    FILL_LANES = auto()
    COMPARE_LANES = auto()  # `dst` is packed bits
    SELECT_LANES = auto()  # `selMask` is packed bits
    COPY_CMPMASK = auto()  # has no lanes: it copies 16 bytes to or from the register


class Sources(IntEnum):
    ONE_VECTOR = auto()
    ONE_SCALAR = auto()
    TWO_VECTORS = auto()
    VECTOR_AND_SCALAR = auto()  # in either order
    BY_SELECT_MODE = auto()  # VECTOR_AND_SCALAR in mode 1, and else TWO_VECTORS


class CounterList(IntEnum):
    """When a mask list overwrites the 950's register in counter mode, as it does in normal mode."""

    NEVER_KEPT = auto()
    KEPT_WITH_TENSOR_SCALAR = auto()
    ALWAYS_KEPT = auto()


class Strides(NamedTuple):
    """The strides of a mask form: every operand's block stride, and then every repeat stride."""

    operands: tuple[str, ...]
    max_block_stride: int
    suffixes: tuple[str, str] = ("BlkStride", "RepStride")

    @property
    def names(self) -> list[str]:
        return [operand + suffix for suffix in self.suffixes for operand in self.operands]


UNARY = Strides(("dst", "src"), max_block_stride=65535)
BINARY = Strides(("dst", "src0", "src1"), max_block_stride=255)
DST_ONLY = Strides(("dst",), max_block_stride=65535, suffixes=("BlockStride", "RepeatStride"))


class DTypes(NamedTuple):
    """What one instruction takes on one platform."""

    all_forms: tuple[DType, ...] = ()
    count_only: tuple[DType, ...] = ()
    eq_only: tuple[DType, ...] = ()  # among those; the device computes EQ whatever the mode
    is_documented: bool = True  # if not, the instruction is only in that platform's source

    def in_form(self, masked: bool) -> tuple[DType, ...]:
        return self.all_forms if masked else tuple(sorted(self.all_forms + self.count_only))


class Instruction(NamedTuple):
    name: str
    kernel: LaneKernel
    sources: Sources
    strides: Strides
    dtypes: Mapping[Generation, DTypes]  # has no entry for a generation without the instruction
    source_names: tuple[str, str] = ("src0", "src1")
    packed_dtypes: tuple[DType, ...] = ()  # of the operand that holds packed bits
    undocumented_packed_dtypes: tuple[DType, ...] = ()  # CANN's pages leave these out
    # Whether CANN's pages allow only isSetMask=True. The source then mostly ignores the flag.
    reserves_set_mask: bool = False
    cmpmask_slot: Slot | None = None  # the operand for which the CMPMASK register stands
    counter_list: CounterList = CounterList.NEVER_KEPT
    # Whether an immediate need only fit the dtype's width, signed or unsigned, and not its range.
    immediate_is_bits: bool = False

    @property
    def is_comparison(self) -> bool:
        return self.kernel is LaneKernel.COMPARE_LANES

    def operand_name(self, slot: int) -> str:
        return ("dst", *self.source_names, "selMask")[slot]

    def dtypes_on(self, platform: Platform) -> DTypes:
        return self.dtypes.get(GENERATIONS[platform.name], DTypes())


# ---- The instructions ----

_INT8, _INT16, _INT32, _INT64 = (I8, U8), (I16, U16), (I32, U32), (I64, U64)
_FLOATS = (F16, F32)
_ALL_16_AND_32 = (*_INT16, *_INT32, F16, BF16, F32)


def _on_950(dtypes: DTypes) -> dict[Generation, DTypes]:
    return {HOST: dtypes, A950: dtypes}


def _before_950(dtypes: DTypes) -> dict[Generation, DTypes]:
    return dict.fromkeys((A2, A310B, A310P, A910), dtypes)


_WITH_SCALAR = {
    HOST: DTypes(_INT16, count_only=_INT8 + _INT32 + _INT64),
    A950: DTypes(_INT16, count_only=_INT64),
}
_BITWISE = {
    **_on_950(DTypes(_INT16 + _INT32, count_only=_INT8 + _INT64)),
    **_before_950(DTypes(_INT16)),
}
_COMPARED_ON_950 = DTypes(_ALL_16_AND_32, count_only=(*_INT8, *_INT64, F64))
_COMPARED_ON_A2 = DTypes((I32, *_FLOATS), eq_only=(I32,))

_ON_TENSORS = (
    Instruction(
        name="Ors",
        kernel=LaneKernel.OR_LANES,
        sources=Sources.VECTOR_AND_SCALAR,
        strides=UNARY,
        dtypes=_WITH_SCALAR,
        immediate_is_bits=True,
    ),
    Instruction(
        name="Ands",
        kernel=LaneKernel.AND_LANES,
        sources=Sources.VECTOR_AND_SCALAR,
        strides=UNARY,
        dtypes=_WITH_SCALAR,
        immediate_is_bits=True,
    ),
    Instruction(
        name="Or",
        kernel=LaneKernel.OR_LANES,
        sources=Sources.TWO_VECTORS,
        strides=BINARY,
        dtypes=_BITWISE,
    ),
    Instruction(
        name="And",
        kernel=LaneKernel.AND_LANES,
        sources=Sources.TWO_VECTORS,
        strides=BINARY,
        dtypes=_BITWISE,
    ),
    Instruction(
        name="Not",
        kernel=LaneKernel.INVERT_LANES,
        sources=Sources.ONE_VECTOR,
        source_names=("src", ""),
        strides=UNARY,
        dtypes={
            **_on_950(DTypes(_INT16 + _INT32 + _FLOATS, count_only=_INT8 + _INT64)),
            **_before_950(DTypes(_INT16)),
        },
    ),
    Instruction(
        name="Duplicate",
        kernel=LaneKernel.FILL_LANES,
        sources=Sources.ONE_SCALAR,
        source_names=("scalarValue", ""),
        strides=DST_ONLY,
        dtypes={
            **_on_950(DTypes(_ALL_16_AND_32, count_only=(BOOL, *_INT8, *_INT64))),
            **_before_950(DTypes(_INT16 + _INT32 + _FLOATS)),
            A2: DTypes(_ALL_16_AND_32),
        },
    ),
    Instruction(
        name="Compare",
        kernel=LaneKernel.COMPARE_LANES,
        sources=Sources.TWO_VECTORS,
        strides=BINARY,
        dtypes={**_on_950(_COMPARED_ON_950), **_before_950(DTypes(_FLOATS)), A2: _COMPARED_ON_A2},
        packed_dtypes=_INT8,
        undocumented_packed_dtypes=(*_ALL_16_AND_32, *_INT64, F64),
        reserves_set_mask=True,
    ),
    Instruction(
        name="Compares",
        kernel=LaneKernel.COMPARE_LANES,
        sources=Sources.VECTOR_AND_SCALAR,
        strides=UNARY,
        dtypes={
            **_on_950(_COMPARED_ON_950._replace(eq_only=(F64,))),
            A2: _COMPARED_ON_A2,
            A310B: DTypes(_INT16 + _INT32 + _FLOATS),
            A310P: DTypes(_FLOATS),
        },
        packed_dtypes=(U8,),
        counter_list=CounterList.KEPT_WITH_TENSOR_SCALAR,
    ),
    Instruction(
        name="Select",
        kernel=LaneKernel.SELECT_LANES,
        sources=Sources.BY_SELECT_MODE,
        strides=BINARY,
        dtypes={
            **_on_950(DTypes(_ALL_16_AND_32, count_only=_INT8 + _INT64)),
            **_before_950(DTypes(_FLOATS)),
        },
        packed_dtypes=(U8, U16, U32, U64),
        undocumented_packed_dtypes=(I8,),
        reserves_set_mask=True,
        counter_list=CounterList.ALWAYS_KEPT,
    ),
)
BY_NAME = {instruction.name: instruction for instruction in _ON_TENSORS}

# ---- The forms that use the CMPMASK register ----


def _with_cmpmask(on_950: DTypes, before_950: DTypes) -> dict[Generation, DTypes]:
    return {**_on_950(on_950), A2: before_950, A310P: before_950}


_SELECTED = _with_cmpmask(DTypes(_ALL_16_AND_32), DTypes(_FLOATS))
_COPIED = _with_cmpmask(DTypes(ALL), DTypes(ALL))

COMPARE_INTO_CMPMASK = BY_NAME["Compare"]._replace(
    cmpmask_slot=Slot.DST,
    dtypes=_with_cmpmask(DTypes(_FLOATS), DTypes(_FLOATS)),
    reserves_set_mask=False,
)
SELECT_BY_CMPMASK = BY_NAME["Select"]._replace(
    cmpmask_slot=Slot.SEL_MASK,
    dtypes={**_SELECTED, A910: DTypes(_FLOATS, is_documented=False)},
    reserves_set_mask=False,
)
SELECT_CMPMASK_SCALAR = BY_NAME["Select"]._replace(
    cmpmask_slot=Slot.SRC1, dtypes=_SELECTED, reserves_set_mask=False
)
GET_CMPMASK = Instruction(
    name="GetCmpMask",
    kernel=LaneKernel.COPY_CMPMASK,
    sources=Sources.ONE_VECTOR,
    source_names=("src", ""),
    strides=Strides((), max_block_stride=0),
    dtypes=_COPIED,
    cmpmask_slot=Slot.SRC0,
)
SET_CMPMASK = GET_CMPMASK._replace(
    name="SetCmpMask",
    dtypes={**_COPIED, A910: DTypes(ALL, is_documented=False)},
    cmpmask_slot=Slot.DST,
)

INSTRUCTIONS = (  # the core knows an instruction by its index here
    *_ON_TENSORS,
    COMPARE_INTO_CMPMASK,
    SELECT_BY_CMPMASK,
    SELECT_CMPMASK_SCALAR,
    GET_CMPMASK,
    SET_CMPMASK,
)
