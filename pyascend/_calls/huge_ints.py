"""Python ints beyond 64 bits, which the one-call comparisons take on Host."""

from __future__ import annotations

import math
from typing import Any, TypeGuard

from pyascend._bindings.operand import Operand
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.dtypes import FLOATS


def is_huge(value: object) -> TypeGuard[int]:
    return isinstance(value, int) and not -(2**63) <= value < 2**64


def _beside(number: int, other: Operand) -> float:
    """The float that NumPy would make of it, and beside an integer, one that is as far out."""
    magnitude = abs(number) if other.dtype_code in FLOATS else max(abs(number), 2**64)
    try:
        return -float(magnitude) if number < 0 else float(magnitude)
    except OverflowError:
        return -math.inf if number < 0 else math.inf


def without_huge_ints(a: Any, b: Any, names: tuple[str, ...], a_use: Use) -> tuple[Any, Any]:
    """Inputs that compare as `a` and `b` do, of which one or both are huge."""
    if is_huge(a) and is_huge(b):  # any two numbers in the same order will do
        return int(a > b), int(a < b)
    if is_huge(a):
        second = read(b, names[1], Use.COPYABLE)
        return _beside(a, second), second
    first = read(a, names[0], a_use)
    return first, _beside(b, first)
