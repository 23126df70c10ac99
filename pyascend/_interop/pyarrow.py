"""Arrow data is immutable, and may have nulls, which NumPy would get as NaN."""

from __future__ import annotations

from typing import Any

from pyascend._interop.basics import Contents, has_nulls, is_instance
from pyascend._interop.meaning import Axis, Meaning

_IMMUTABLE = "is read-only (Arrow data is immutable)"


def owns(value: object) -> bool:
    return is_instance(value, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch", "Scalar")


def _count_nulls(column: Any) -> int:
    if not is_instance(column.type, "pyarrow", "DictionaryType", "RunEndEncodedType"):
        return int(column.null_count)
    from pyarrow import compute

    # null_count leaves out the nulls among the encoded values.
    return int(compute.count(column, mode="only_null").as_py())


def contents(value: Any, name: str) -> Contents:
    if is_instance(value, "pyarrow", "Table", "RecordBatch"):
        meaning = Meaning(axes=(Axis(labels=value.column_names),))
        return Contents(value, parts=value.columns, meaning=meaning, why_read_only=_IMMUTABLE)
    if not is_instance(value, "pyarrow", "Scalar") and _count_nulls(value):
        raise has_nulls(name, ".fill_null(value) or .drop_null()")
    return Contents(value, why_read_only=_IMMUTABLE)
