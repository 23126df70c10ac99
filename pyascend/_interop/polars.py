"""Polars: nulls, also inside frames and nested columns. NumPy would get them as NaN."""

from __future__ import annotations

import sys
from typing import Any

from pyascend._interop.basics import Contents, has_nulls, is_instance
from pyascend._interop.meaning import Axis, Meaning


def owns(value: object) -> bool:
    return is_instance(value, "polars", "Series", "DataFrame")


def contents(value: Any, name: str) -> Contents:
    polars = sys.modules["polars"]
    if isinstance(value, polars.DataFrame):
        meaning = Meaning(axes=(Axis(labels=value.columns),))
        return Contents(value, parts=value.get_columns(), has_rows=True, meaning=meaning)
    if value.null_count():
        raise has_nulls(name, ".fill_null(value) or .drop_nulls()")
    parts = []
    if value.dtype == polars.Struct:
        parts = value.struct.unnest().get_columns()
    elif value.dtype == polars.Array:
        parts = [value.reshape((-1,))]
    return Contents(value, parts=parts, has_rows=True)
