from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias, overload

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

@overload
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

@overload
def Compare(
    src0: Any,
    src1: Any,
    cmpMode: CMPMODE | int,
    mask: _Mask,
    repeatParams: BinaryRepeatParams | Sequence[int],
    *,
    isSetMask: bool = True,
    platform: str | None = None,
) -> None:
    """Compares one repeat of two tensors into this thread's CMPMASK register."""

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

@overload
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

@overload
def Select(
    dst: Any,
    src0: Any,
    src1: Any,
    repeatTime: SupportsIndex,
    repeatParams: BinaryRepeatParams | Sequence[int],
    *,
    selMode: SELMODE | int,
    platform: str | None = None,
) -> None:
    """Selects by the bits of the CMPMASK register, in the lanes of the vector mask."""

@overload
def Select(
    dst: Any,
    selMask: Any,
    src0: Any,
    repeatTime: SupportsIndex,
    repeatParams: BinaryRepeatParams | Sequence[int],
    *,
    platform: str | None = None,
) -> None:
    """Selects `src0` or the scalar in the CMPMASK register, in the lanes of the vector mask."""

def SetCmpMask(src: Any, *, platform: str | None = None) -> None:
    """Copies the first 16 bytes of `src`, of any dtype, into this thread's CMPMASK register."""

def GetCmpMask(dst: Any, *, platform: str | None = None) -> None:
    """Copies this thread's CMPMASK register into the first 16 bytes of `dst`, of any dtype."""
