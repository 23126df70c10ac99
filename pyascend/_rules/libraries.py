"""NumPy 2's and torch's type promotion, which the one-call functions follow on Host."""

from __future__ import annotations

from enum import Enum

from .dtypes import BF16, BOOL, F16, F32, F64, FLOATS, INTEGERS, NO_DTYPE, DType, holds
from .promotion import Input, Kind, promote


class Library(Enum):
    NUMPY = "NumPy"
    TORCH = "torch"


def _category(dtype: DType) -> int:
    return 0 if dtype == BOOL else 2 if dtype in FLOATS else 1


def promote_as_numpy(x: DType, y: DType) -> DType:
    """The first dtype that holds both, or else f64. Two integers never meet in a float."""
    if x in FLOATS or y in FLOATS:
        half = BF16 if BF16 in (x, y) else F16
        return next((wide for wide in (half, F32) if holds(wide, x) and holds(wide, y)), F64)
    return next((wide for wide in (BOOL, *INTEGERS) if holds(wide, x) and holds(wide, y)), NO_DTYPE)


def _promote_as_torch(x: DType, y: DType) -> DType:
    """CANN took its list from torch, but torch lets every integer meet a float."""
    if (x in FLOATS) != (y in FLOATS):
        return x if x in FLOATS else y
    return promote(x, y)


def _standing(operand: Input, library: Library) -> int:
    """An operand of lower standing yields to the other's dtype, unless its category is higher."""
    if operand.kind is Kind.PYTHON_SCALAR:
        return 0
    return 2 if library is Library.TORCH and operand.kind is Kind.TENSOR else 1


def result_type(a: Input, b: Input, library: Library) -> DType:
    """A Python float comes with the library's default float as its dtype."""
    promote_pair = _promote_as_torch if library is Library.TORCH else promote_as_numpy
    lower, higher = sorted((a, b), key=lambda operand: _standing(operand, library))
    if higher.kind is Kind.PYTHON_SCALAR:  # an int from 2**63 on is a u64, and then so is the other
        return max(a.dtype, b.dtype, key=lambda dtype: (_category(dtype), dtype))
    if _standing(lower, library) == _standing(higher, library):
        return promote_pair(a.dtype, b.dtype)
    if _category(lower.dtype) <= _category(higher.dtype):
        return higher.dtype
    return lower.dtype if lower.kind is Kind.PYTHON_SCALAR else promote_pair(a.dtype, b.dtype)
