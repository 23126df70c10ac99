"""pandas: nulls, labels and categories. `meaning_of` would take its labels for attributes."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pyascend._interop.basics import Contents, has_nulls, is_instance
from pyascend._interop.meaning import Axis, Meaning


def owns(value: object) -> bool:
    return is_instance(value, "pandas", "Series", "DataFrame", "Index") or is_instance(
        value, "pandas.api.extensions", "ExtensionArray"
    )


def _can_have_nulls(dtype: Any) -> bool:
    """Where pandas marks what is missing in floats by NaN, that is a value like any other."""
    if isinstance(dtype, np.dtype):
        return False
    return dtype.kind != "f" or dtype.na_value is sys.modules["pandas"].NA


def _frame_contents(frame: Any) -> Contents:
    first, *others = set(frame.dtypes) or [np.dtype(float)]
    is_one_array = not others and isinstance(first, np.dtype)
    columns = [] if is_one_array else [column.array for _, column in frame.items()]
    axes = (Axis(labels=frame.index), Axis(labels=frame.columns))
    return Contents(frame, parts=columns, has_rows=True, meaning=Meaning(axes))


def contents(value: Any, name: str) -> Contents:
    pandas = sys.modules["pandas"]
    if isinstance(value, pandas.DataFrame):
        return _frame_contents(value)
    dtype = value.dtype
    if _can_have_nulls(dtype) and value.isna().any():
        raise has_nulls(name, ".fillna(value) or .dropna()")
    is_ordered = isinstance(dtype, pandas.CategoricalDtype) and bool(dtype.ordered)
    is_series = isinstance(value, pandas.Series)
    meaning = Meaning(
        axes=(Axis(labels=value.index),) if is_series else (),
        has_own_order=is_ordered and not dtype.categories.is_monotonic_increasing,
    )
    why = "is read-only (a pandas Index is immutable)" if isinstance(value, pandas.Index) else None
    return Contents(value, has_rows=is_series, meaning=meaning, why_read_only=why)
