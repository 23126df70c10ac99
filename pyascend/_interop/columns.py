"""The tables and columns of pandas, Polars and Arrow. NumPy would get their nulls as NaN."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pyascend._interop.basics import Contents, has_nulls, is_instance
from pyascend._interop.metadata import Axis, Metadata

_ARROW_IS_IMMUTABLE = "is read-only (Arrow data is immutable)"


def pandas_frame(frame: Any, name: str) -> Contents:
    first, *others = set(frame.dtypes) or [np.dtype(float)]
    is_one_array = not others and isinstance(first, np.dtype)
    columns = [] if is_one_array else [column.array for _, column in frame.items()]
    axes = (Axis(labels=frame.index), Axis(labels=frame.columns))
    return Contents(frame, parts=columns, has_rows=True, metadata=Metadata(axes))


def _can_have_nulls(dtype: Any) -> bool:
    """Where pandas marks what is missing in floats by NaN, that is a value like any other."""
    if isinstance(dtype, np.dtype):
        return False
    return dtype.kind != "f" or dtype.na_value is sys.modules["pandas"].NA


def pandas_array(array: Any, name: str) -> Contents:
    """A Series, an Index or an extension array."""
    pandas, dtype = sys.modules["pandas"], array.dtype
    if _can_have_nulls(dtype) and array.isna().any():
        raise has_nulls(name, ".fillna(value) or .dropna()")
    is_ordered = isinstance(dtype, pandas.CategoricalDtype) and bool(dtype.ordered)
    is_series = isinstance(array, pandas.Series)
    metadata = Metadata(
        axes=(Axis(labels=array.index),) if is_series else (),
        has_own_order=is_ordered and not dtype.categories.is_monotonic_increasing,
    )
    why = "is read-only (a pandas Index is immutable)" if isinstance(array, pandas.Index) else None
    return Contents(array, has_rows=is_series, metadata=metadata, why_read_only=why)


def polars_frame(frame: Any, name: str) -> Contents:
    metadata = Metadata(axes=(Axis(labels=frame.columns),))
    return Contents(frame, parts=frame.get_columns(), has_rows=True, metadata=metadata)


def polars_series(series: Any, name: str) -> Contents:
    polars = sys.modules["polars"]
    if series.null_count():
        raise has_nulls(name, ".fill_null(value) or .drop_nulls()")
    parts = []
    if series.dtype == polars.Struct:
        parts = series.struct.unnest().get_columns()
    elif series.dtype == polars.Array:
        parts = [series.reshape((-1,))]
    return Contents(series, parts=parts, has_rows=True)


def arrow_table(table: Any, name: str) -> Contents:
    return Contents(
        table,
        parts=table.columns,
        has_rows=True,
        metadata=Metadata(axes=(Axis(labels=table.column_names),)),
        why_read_only=_ARROW_IS_IMMUTABLE,
    )


def _arrow_has_nulls(column: Any) -> bool:
    if column.null_count:
        return True
    if is_instance(column, "pyarrow", "ChunkedArray"):
        return any(map(_arrow_has_nulls, column.chunks))
    # null_count leaves out the nulls inside other arrays.
    if is_instance(column, "pyarrow", "ExtensionArray"):
        return _arrow_has_nulls(column.storage)
    if is_instance(column, "pyarrow", "FixedSizeListArray"):
        return _arrow_has_nulls(column.flatten())
    if is_instance(column, "pyarrow", "DictionaryArray", "RunEndEncodedArray"):
        from pyarrow import compute

        return bool(compute.count(column, mode="only_null").as_py())
    return False


def arrow_column(column: Any, name: str) -> Contents:
    if _arrow_has_nulls(column):
        raise has_nulls(name, ".fill_null(value) or .drop_null()")
    return Contents(column, has_rows=True, why_read_only=_ARROW_IS_IMMUTABLE)
