from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

from pyascend._rules.ascendc_types import (
    CMPMODE,
    SELMODE,
    BinaryConfig,
    BinaryRepeatParams,
    UnaryRepeatParams,
)

# A number of lanes, or [low, high]. In a mask form it takes the place of `count`.
_Mask: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

def Ors(
    dst: Any,
    src0: Any,
    src1: Any,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: UnaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    T: object = ...,
    isSetMask: bool = True,
    config: BinaryConfig = ...,
    platform: str | None = None,
) -> None:
    """`dst = vector | scalar` in each enabled element."""

def Ands(
    dst: Any,
    src0: Any,
    src1: Any,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: UnaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    T: object = ...,
    isSetMask: bool = True,
    config: BinaryConfig = ...,
    platform: str | None = None,
) -> None:
    """`dst = vector & scalar` in each enabled element."""

def Or(
    dst: Any,
    src0: Any,
    src1: Any,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: BinaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    isSetMask: bool = True,
    platform: str | None = None,
) -> None:
    """`dst = src0 | src1` in each enabled element."""

def And(
    dst: Any,
    src0: Any,
    src1: Any,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: BinaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    isSetMask: bool = True,
    platform: str | None = None,
) -> None:
    """`dst = src0 & src1` in each enabled element."""

def Not(
    dst: Any,
    src: Any,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: UnaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    isSetMask: bool = True,
    platform: str | None = None,
) -> None:
    """`dst = ~src` in each enabled element. A float has its bits flipped too."""

def Duplicate(
    dst: Any,
    scalarValue: Any,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    dstBlockStride: SupportsIndex | None = None,
    dstRepeatStride: SupportsIndex | None = None,
    *,
    mask: _Mask | None = None,
    isSetMask: bool = True,
    platform: str | None = None,
) -> None:
    """`dst = scalarValue` in each enabled element."""

def Compare(
    dst: Any,
    src0: Any,
    src1: Any,
    cmpMode: CMPMODE | int,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: BinaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    isSetMask: bool = True,
    platform: str | None = None,
) -> None:
    """Compares two tensors into packed bits: result k is bit `k % 8` of `dst[k // 8]`."""

def Compares(
    dst: Any,
    src0: Any,
    src1: Any,
    cmpMode: CMPMODE | int,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: UnaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    isSetMask: bool = True,
    config: BinaryConfig = ...,
    platform: str | None = None,
) -> None:
    """Compares a tensor with a scalar into packed bits, as Compare does two tensors."""

def Select(
    dst: Any,
    selMask: Any,
    src0: Any,
    src1: Any,
    selMode: SELMODE | int,
    count: _Mask | None = None,
    repeatTime: SupportsIndex | None = None,
    repeatParams: BinaryRepeatParams | Sequence[int] | None = None,
    *,
    mask: _Mask | None = None,
    isSetMask: bool = True,
    config: BinaryConfig | None = None,
    platform: str | None = None,
) -> None:
    """Each enabled element gets `src0` if its bit of `selMask` is 1, and else `src1`."""
