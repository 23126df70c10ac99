"""Where a chip runs each kernel, by CANN's source: on the AI Core, or on the far slower AICPU."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .dtypes import BOOL, DType
from .platforms import Family, Platform

AI_CORE = "AI Core"
AICPU = "AICPU"


class Stage(NamedTuple):
    """One kernel launch on the device."""

    name: str  # such as "Contiguous", "Cast", "ViewCopy", or the operator's kernel
    unit: str | None  # "AI Core" or "AICPU"; None where that is not known
    detail: str  # what it works on, for a reader

    def __str__(self) -> str:
        where = f"on the {self.unit}" if self.unit else "unit unknown"
        return f"{self.name} {self.detail}, {where}"


@cache
def _dtypes(short_names: str) -> frozenset[DType]:
    return frozenset(DType[name.upper()] for name in short_names.split())


# ---- Kernels ----


class Kernel(NamedTuple):
    """A kernel, and the dtypes for which each family runs it on the AICPU."""

    name: str
    old: str = ""
    a2: str = ""
    a950: str = ""
    ascend310p: str | None = None  # where it departs from the old chips
    name_for_bool: str | None = None

    def unit(self, chip: Platform, dtype: DType) -> str:
        listed = {Family.OLD: self.old, Family.A2: self.a2, Family.A950: self.a950}[chip.family]
        if chip.name == "Ascend310P" and self.ascend310p is not None:
            listed = self.ascend310p
        return AICPU if listed == "all" or dtype in _dtypes(listed) else AI_CORE

    def stage(self, chip: Platform, dtype: DType) -> Stage:
        name = self.name_for_bool if dtype == BOOL and self.name_for_bool else self.name
        return Stage(name, self.unit(chip, dtype), f"in {dtype.numpy_name}")


KERNELS = {  # by the operator's name
    "lt": Kernel("Less", old="i16 u16 u32 u64 f64", a2="i16 u16 u32 u64 f64", a950="i16 u16 u32"),
    "le": Kernel("LessEqual", old="i16 u16 f64", a2="i16 u16 f64", a950="i16 u16 f64"),
    "gt": Kernel(
        "Greater", old="i16 u16 u32 u64 f64", a2="i16 u16 u32 u64 f64", a950="i16 u16 u32 f64"
    ),
    "ge": Kernel(
        "GreaterEqual", old="i16 u16 u32 u64 f64", a2="i16 u16 u32 u64 f64", a950="i16 u16 u32 f64"
    ),
    "eq": Kernel("Equal", old="i16 bf16 f64", a2="i16 f64", a950="i16"),
    "ne": Kernel("NotEqual", old="i16 f64", a2="i16 f64", a950="i16 f64"),
    "bitwise_or": Kernel(
        "BitwiseOr", old="i8 u8 u32 i64 u64", a2="i8 u8 u32 u64", name_for_bool="LogicalOr"
    ),
    "bitwise_and": Kernel(
        "BitwiseAnd", old="i8 u8 i64", a2="i8 u8", a950="i8 u8", name_for_bool="LogicalAnd"
    ),
    "bitwise_xor": Kernel("BitwiseXor", old="i8 u8 i64", a2="i8 u8", name_for_bool="NotEqual"),
    "bitwise_not": Kernel(
        "Invert", old="i8 u8 i32 i64", a2="i8 u8 i32 i64", name_for_bool="LogicalNot"
    ),
    "logical_and": Kernel("LogicalAnd"),
    "logical_or": Kernel("LogicalOr"),
    "logical_xor": Kernel("NotEqual"),
    "logical_not": Kernel("LogicalNot"),
    "where": Kernel("SelectV2", *["i16 u16 u32 u64 f64 c64 c128"] * 3),
    "masked_fill": Kernel("MaskedFill", old="i64", a2="i64"),
    "any": Kernel("ReduceAny"),
    "all": Kernel("ReduceAll"),
    "isinf": Kernel("IsInf"),
    "isfinite": Kernel("IsFinite", old="f16 f32 f64", a2="f64", a950="f64", ascend310p="f64"),
    "isclose": Kernel("IsClose", *["bool i8 u8 i16 i64 f64"] * 3),
    "masked_index": Kernel("Index", old="i16 bf16 f64", a2="i16 f64", a950="i16 f64"),
    "masked_assign": Kernel("IndexPutImpl", *["i16 f64"] * 3),
    "masked_select": Kernel("MaskedSelect", old="all"),
    "masked_scatter": Kernel("MaskedScatter", old="bool f64", a2="bool f64"),
    **dict.fromkeys(
        ("nonzero", "argwhere"),
        Kernel("NonZero", old="all", a2="i16 u16 i32 u32 i64 u64 f64", a950="u64 f64"),
    ),
}
BROADCAST_TO = Kernel("BroadcastTo", a2="i16 f64", a950="i16 u16 u64 f64")  # before MaskedSelect
FILL = Kernel("Fill", *["u8"] * 3)  # writes a result that is known without reading the input


# ---- Casts ----


class CastTargets(NamedTuple):
    """The dtypes that the AI Core can cast one dtype to. Every other cast runs on the AICPU."""

    old: str = ""
    a2_adds: str = ""
    a950_adds: str = ""  # to A2's
    ascend310p_adds: str = ""  # to the old chips'


CASTS = {
    "bool": CastTargets(old="i8 u8 i32 i64 f16 f32", a2_adds="bf16", a950_adds="i16"),
    "i8": CastTargets(old="bool i32 f16 f32", a2_adds="u8 i16 u16 u32 i64 bf16"),
    "u8": CastTargets(old="i32 i64 f16 f32", a2_adds="i8 i16 u16 u32 bf16", a950_adds="bool"),
    "i16": CastTargets(
        a2_adds="i8 u8 u16 i32 u32 i64 f16 f32", a950_adds="bool bf16", ascend310p_adds="f32"
    ),
    "u16": CastTargets(a2_adds="i8 u8 i16 i32 u32 i64", a950_adds="bool f16 bf16 f32"),
    "i32": CastTargets(old="bool i8 u8 i64 f16 f32", a2_adds="i16 u16 u32 bf16"),
    "u32": CastTargets(a2_adds="i8 u8 i16 u16 i32 i64", a950_adds="bool f16 bf16 f32"),
    "i64": CastTargets(old="bool u8 i32 f16", a2_adds="i8 i16 u16 u32 bf16 f32", a950_adds="f64"),
    "f16": CastTargets(old="bool i8 u8 i32 f32", a2_adds="i16 i64 bf16"),
    "bf16": CastTargets(a2_adds="bool i8 u8 i32 i64 f16 f32", a950_adds="i16 c64"),
    "f32": CastTargets(
        old="bool i32 f16", a2_adds="i8 u8 i16 i64 bf16", a950_adds="c64", ascend310p_adds="i8 i16"
    ),
    "f64": CastTargets(a950_adds="i32 i64 bf16 f32"),
    "c64": CastTargets(a950_adds="bf16 f32"),
}


@cache
def ai_core_casts(chip: Platform, source: DType) -> frozenset[DType]:
    row = CASTS.get(source.short_name, CastTargets())
    targets = _dtypes(row.old)
    if chip.name == "Ascend310P":
        targets |= _dtypes(row.ascend310p_adds)
    if chip.family in (Family.A2, Family.A950):
        targets |= _dtypes(row.a2_adds)
    if chip.family is Family.A950:
        targets |= _dtypes(row.a950_adds)
    return targets


def cast_stages(chip: Platform, what: str, source: DType, target: DType) -> Iterator[Stage]:
    """One, or none if the dtypes are the same."""
    if source != target:
        unit = AI_CORE if target in ai_core_casts(chip, source) else AICPU
        yield Stage("Cast", unit, f"of {what} from {source.numpy_name} to {target.numpy_name}")
