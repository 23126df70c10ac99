"""Python ints beyond 64 bits, which the one-call comparisons take on Host."""

from __future__ import annotations

import math
from typing import Any, TypeGuard

from pyascend._bindings.operand import Operand, beyond_64_bits
from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.dtypes import F32, F64, FLOATS, DType

_DOUBLE_BITS = 53


def is_huge(value: object) -> TypeGuard[int]:
    return isinstance(value, int) and not -(2**63) <= value < 2**64


def _scalar(value: object) -> Operand:
    return read(value, "the scalar", Use.COPYABLE)


def _as_float(number: int, dtype: DType) -> Operand:
    """Rounded as any integer is: once to f64, or else once to f32 and then to the dtype."""
    magnitude = abs(number)
    if dtype != F64:  # what a double would round away becomes one sticky bit
        dropped = magnitude.bit_length() - _DOUBLE_BITS
        is_inexact = magnitude % (1 << dropped) != 0
        magnitude = (magnitude >> dropped | is_inexact) << dropped
    try:
        double = float(magnitude)
    except OverflowError:
        double = math.inf
    scalar = _scalar(-double if number < 0 else double)
    if dtype == F64:
        return scalar
    single = _scalar(cast_scalar(scalar, to_numpy(F32)))
    return _scalar(cast_scalar(single, to_numpy(dtype)))


def _beside(number: int, other: Operand) -> Operand:
    if other.dtype_code in FLOATS:
        return _as_float(number, other.dtype_code)
    return beyond_64_bits(is_negative=number < 0)


def read_with_huge_int(
    a: Any, b: Any, names: tuple[str, ...], a_use: Use
) -> tuple[Operand, Operand]:
    """Operands that compare as `a` and `b` do, of which one or both are huge."""
    if is_huge(a) and is_huge(b):  # any two numbers in the same order will do
        return _scalar(int(a > b)), _scalar(int(a < b))
    if is_huge(a):
        second = read(b, names[1], Use.COPYABLE)
        return _beside(a, second), second
    first = read(a, names[0], a_use)
    return first, _beside(b, first)
