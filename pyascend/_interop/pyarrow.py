"""Arrow data is immutable, and may have nulls, which NumPy would get as NaN."""

from __future__ import annotations

from typing import Any

from pyascend._interop.basics import Contents, has_nulls, is_instance
from pyascend._interop.meaning import Axis, Meaning

_IMMUTABLE = "is read-only (Arrow data is immutable)"


def owns(value: object) -> bool:
    return is_instance(value, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch", "Scalar")


def _has_nulls(column: Any) -> bool:
    if column.null_count:
        return True
    if is_instance(column, "pyarrow", "ChunkedArray"):
        return any(map(_has_nulls, column.chunks))
    # null_count leaves out the nulls inside other arrays.
    if is_instance(column, "pyarrow", "ExtensionArray"):
        return _has_nulls(column.storage)
    if is_instance(column, "pyarrow", "FixedSizeListArray"):
        return _has_nulls(column.flatten())
    if is_instance(column, "pyarrow", "DictionaryArray", "RunEndEncodedArray"):
        from pyarrow import compute

        return bool(compute.count(column, mode="only_null").as_py())
    return False


def contents(value: Any, name: str) -> Contents:
    if is_instance(value, "pyarrow", "Table", "RecordBatch"):
        meaning = Meaning(axes=(Axis(labels=value.column_names),))
        return Contents(
            value, parts=value.columns, has_rows=True, meaning=meaning, why_read_only=_IMMUTABLE
        )
    is_column = not is_instance(value, "pyarrow", "Scalar")
    if is_column and _has_nulls(value):
        raise has_nulls(name, ".fill_null(value) or .drop_null()")
    return Contents(value, has_rows=is_column, why_read_only=_IMMUTABLE)
