"""CANN's type promotion: the dtype in which two operands meet. NO_DTYPE means that they cannot."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from .dtypes import (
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
    NO_DTYPE,
    U8,
    U32,
    U64,
    WIDE_UNSIGNED,
    DType,
)


class Kind(IntEnum):
    TENSOR = 0  # with dimensions
    ZERO_D = 1
    SCALAR = 2
    PYTHON_SCALAR = 3  # only NumPy's and torch's rules tell it from a scalar that has a dtype


class Input(NamedTuple):
    """What the rules may know of an operand."""

    dtype: DType
    kind: Kind


class ValueClass(IntEnum):
    """All that a rule may know of a scalar's value. src/core/call/scalar.pyx finds it."""

    ANY_VALUE = 0  # none of the below
    CLOSE = 1  # an f64 that rounds to the float tensor's dtype within 2**-23
    INFINITE = 2  # an infinite f64, beside a float tensor
    FITS_I32 = 3  # an i64 in the range of i32


# The compute dtype, from the tensor's dtype, the scalar's, and the class of its value.
ScalarPromotion = Callable[[DType, DType, ValueClass], DType]


def promote(x: DType, y: DType) -> DType:
    """The tensor list: two tensors, on any platform."""
    if x == y:
        return x
    if x in WIDE_UNSIGNED or y in WIDE_UNSIGNED:
        return NO_DTYPE
    if BOOL in (x, y):
        return y if x == BOOL else x
    if (x in FLOATS) != (y in FLOATS):
        return x if x in FLOATS else y
    if {x, y} == {F16, BF16}:
        return F32
    if {x, y} == {U8, I8}:
        return I16
    return x if x.itemsize > y.itemsize else y


def promote_with_zero_d(leader: DType, zero_d: DType) -> DType:
    """On the 950, a tensor with dimensions leads a 0-d one."""
    if leader not in FLOATS and (leader == BOOL or zero_d in FLOATS):
        return promote(leader, zero_d)
    return leader


# ---- Comparing a tensor with a scalar ----


def compare_on_host(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if tensor not in FLOATS and scalar in FLOATS:
        return F32
    return tensor


def compare_on_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if tensor not in FLOATS and scalar in FLOATS:
        return promote(tensor, F32)
    return promote(tensor, scalar) if tensor == BOOL else tensor


def less_before_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if tensor in FLOATS:
        return tensor
    return promote(tensor, F32 if scalar == F64 else scalar)


def less_equal_before_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if tensor not in FLOATS and scalar == F64:
        return F32  # even for uint16, which Lt refuses
    return less_before_950(tensor, scalar, value)


def greater_before_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    # The device takes an infinity to f64. That gives the same answers, at more cost.
    if tensor in FLOATS and scalar == F64 and value in (ValueClass.CLOSE, ValueClass.INFINITE):
        return tensor
    return promote(tensor, scalar)


def not_equal_before_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if tensor in FLOATS or (tensor in INTEGERS and scalar not in FLOATS):
        return tensor
    return promote(tensor, scalar)


def equal_before_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if promote(tensor, scalar) == NO_DTYPE:
        return NO_DTYPE
    return not_equal_before_950(tensor, scalar, value)


# ---- A bitwise operation on a tensor and a scalar ----


def bitwise_on_host_and_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if scalar in FLOATS:
        return NO_DTYPE
    return promote(tensor, scalar) if tensor == BOOL else tensor


def bitwise_and_before_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    return NO_DTYPE if scalar in FLOATS else promote(tensor, scalar)


WITHOUT_SCALAR_FORM = (U32, U64)  # before the 950, BitwiseOr takes these beside a tensor only


def bitwise_or_before_950(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    if scalar in FLOATS or tensor in WITHOUT_SCALAR_FORM:
        return NO_DTYPE
    if scalar == I64 and value is ValueClass.FITS_I32:
        return promote(tensor, I32)
    return promote(tensor, scalar)


# ---- Choosing between a tensor and a scalar ----


def as_in_torch(tensor: DType, scalar: DType, value: ValueClass) -> DType:
    """The scalar takes the tensor's dtype unless it is of a higher kind."""
    if scalar in FLOATS and tensor not in FLOATS:
        return F32
    return I64 if tensor == BOOL and scalar != BOOL else tensor
