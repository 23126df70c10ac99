"""The dtypes, and the groups of them that the rules speak of."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

DType: TypeAlias = "np.dtype[Any]"

BOOL: DType = np.dtype(np.bool_)
I8, U8, I16, U16, I32, U32, I64, U64 = INTEGERS = tuple(
    np.dtype(f"{kind}{size}") for size in (1, 2, 4, 8) for kind in "iu"
)
F16, BF16, F32, F64 = FLOATS = tuple(map(np.dtype, ("f2", ml_dtypes.bfloat16, "f4", "f8")))
C64, C128 = COMPLEX = tuple(map(np.dtype, ("c8", "c16")))

WIDE_UNSIGNED = (U16, U32, U64)
INPUTS: tuple[DType, ...] = (BOOL, *INTEGERS, *FLOATS)
ALL: tuple[DType, ...] = (*INPUTS, *COMPLEX)  # a dtype's index is its code in the kernels


def is_among(dtype: object, dtypes: Collection[DType]) -> bool:
    """Unlike `in`, this never asks NumPy to interpret a stranger as a dtype."""
    return isinstance(dtype, np.dtype) and dtype in dtypes


def names(dtypes: Collection[DType]) -> str:
    return ", ".join(dtype.name for dtype in ALL if dtype in dtypes)


def from_user(dtype: Any) -> DType | str:
    """A NumPy or torch dtype as NumPy's; anything else as a name for a refusal to show."""
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    try:
        understood: DType = np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        return repr(dtype)
    return understood
