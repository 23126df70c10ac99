"""CANN's type promotion: the dtype in which two operands meet. None means that they cannot."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from pyascend._dtypes import (
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    FLOATS,
    I8,
    I16,
    I32,
    I64,
    INTEGERS,
    U8,
    U32,
    U64,
    WIDE_UNSIGNED,
    DType,
)


class Kind(IntEnum):
    TENSOR = 0
    ZERO_D = 1
    SCALAR = 2


class Side(NamedTuple):
    """What the rules may know of an operand."""

    name: str
    dtype: DType
    kind: Kind
    value: Any  # a scalar's


class ScalarRule(IntEnum):
    """What becomes of an integer scalar that the compute dtype cannot hold."""

    CAST = 0  # it wraps
    BY_VALUE = 1  # it compares as the number it is
    FIT_WIDTH = 2  # it is refused, unless it fits the same width with the other signedness


class Ruling(NamedTuple):
    compute: DType | None
    scalar_rule: ScalarRule = ScalarRule.CAST
    depends_on_value: bool = False


WithScalar = Callable[[DType, Side], Ruling]


def promote(x: DType, y: DType) -> DType | None:
    """The tensor list: two tensors, on any platform."""
    if x == y:
        return x
    if x in WIDE_UNSIGNED or y in WIDE_UNSIGNED:
        return None
    if BOOL in (x, y):
        return y if x == BOOL else x
    if (x in FLOATS) != (y in FLOATS):
        return x if x in FLOATS else y
    if {x, y} == {F16, BF16}:
        return F32
    if {x, y} == {U8, I8}:
        return I16
    return x if x.itemsize > y.itemsize else y


def promote_with_zero_d(leader: DType, zero_d: DType) -> DType | None:
    """On the 950, a tensor with dimensions leads a 0-d one."""
    if leader not in FLOATS and (leader == BOOL or zero_d in FLOATS):
        return promote(leader, zero_d)
    return leader


# ---- Comparing a tensor with a scalar ----


def compare_on_host(tensor: DType, scalar: Side) -> Ruling:
    if tensor in FLOATS:
        return Ruling(tensor)
    return Ruling(F32) if scalar.dtype in FLOATS else Ruling(tensor, ScalarRule.BY_VALUE)


def compare_on_950(tensor: DType, scalar: Side) -> Ruling:
    if tensor not in FLOATS and scalar.dtype in FLOATS:
        return Ruling(promote(tensor, F32))
    return Ruling(promote(tensor, scalar.dtype) if tensor == BOOL else tensor)


def less_before_950(tensor: DType, scalar: Side) -> Ruling:
    if tensor in FLOATS:
        return Ruling(tensor)
    return Ruling(promote(tensor, F32 if scalar.dtype == F64 else scalar.dtype))


def less_equal_before_950(tensor: DType, scalar: Side) -> Ruling:
    if tensor not in FLOATS and scalar.dtype == F64:
        return Ruling(F32)  # even for uint16, which Lt refuses
    return less_before_950(tensor, scalar)


def greater_before_950(tensor: DType, scalar: Side) -> Ruling:
    if tensor not in FLOATS or scalar.dtype != F64 or tensor == F64:
        return Ruling(promote(tensor, scalar.dtype))
    value = float(scalar.value)
    with np.errstate(all="ignore"):
        rounded = float((np.float32(value) if tensor == BF16 else scalar.value).astype(tensor))
    close = rounded == value or abs(rounded - value) <= 2**-23
    return Ruling(tensor if close else F64, depends_on_value=True)


def not_equal_before_950(tensor: DType, scalar: Side) -> Ruling:
    if tensor in FLOATS or (tensor in INTEGERS and scalar.dtype not in FLOATS):
        return Ruling(tensor)
    return Ruling(promote(tensor, scalar.dtype))


def equal_before_950(tensor: DType, scalar: Side) -> Ruling:
    if promote(tensor, scalar.dtype) is None:
        return Ruling(None)
    return not_equal_before_950(tensor, scalar)


# ---- A bitwise operation on a tensor and a scalar ----


def bitwise_on_950(tensor: DType, scalar: Side) -> Ruling:
    if scalar.dtype in FLOATS:
        return Ruling(None)
    return Ruling(promote(tensor, scalar.dtype) if tensor == BOOL else tensor)


def bitwise_on_host(tensor: DType, scalar: Side) -> Ruling:
    return bitwise_on_950(tensor, scalar)._replace(scalar_rule=ScalarRule.FIT_WIDTH)


def bitwise_before_950(tensor: DType, scalar: Side) -> Ruling:
    if scalar.dtype in FLOATS or tensor in (U32, U64):
        return Ruling(None)
    if scalar.dtype != I64:
        return Ruling(promote(tensor, scalar.dtype))
    fits_i32 = -(2**31) <= int(scalar.value) < 2**31
    return Ruling(promote(tensor, I32 if fits_i32 else I64), depends_on_value=True)
