"""Where a chip runs each kernel, by CANN's source: on the AI Core, or on the far slower AICPU."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from .dtypes import ALL, BOOL, U8, DType
from .operators import Operator
from .platforms import Family, Platform

AI_CORE = "AI Core"
AICPU = "AICPU"


class Kernel(NamedTuple):
    """An operator's kernel, and the compute dtypes for which each family runs it on the AICPU."""

    name: str
    old: str = ""
    a2: str = ""
    a950: str = ""
    name_for_bool: str | None = None


KERNELS = {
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
}
AICPU_FILLS = (U8,)  # Any and All of an empty tensor only fill their result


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
}

_BY_SHORT_NAME = {dtype.short_name: dtype for dtype in ALL}


@cache
def _dtypes(short_names: str) -> frozenset[DType]:
    return frozenset(_BY_SHORT_NAME[name] for name in short_names.split())


def kernel_name(operator: Operator, compute: DType) -> str:
    kernel = KERNELS[operator.name]
    if compute == BOOL and kernel.name_for_bool:
        return kernel.name_for_bool
    return kernel.name


def aicpu_dtypes(operator: Operator, chip: Platform) -> frozenset[DType]:
    kernel = KERNELS[operator.name]
    if chip.family is Family.OLD:
        return _dtypes(kernel.old)
    return _dtypes(kernel.a2 if chip.family is Family.A2 else kernel.a950)


def kernel_unit(operator: Operator, chip: Platform, compute: DType) -> str:
    return AICPU if compute in aicpu_dtypes(operator, chip) else AI_CORE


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


def cast_unit(chip: Platform, source: DType, target: DType) -> str:
    return AI_CORE if target in ai_core_casts(chip, source) else AICPU
