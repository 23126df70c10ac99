"""xarray names the axes of another array, and may label them."""

from __future__ import annotations

from typing import Any

from pyascend._interop.basics import Contents, is_instance
from pyascend._interop.meaning import Axis, Meaning


def owns(value: object) -> bool:
    return is_instance(value, "xarray", "DataArray", "Variable")


def contents(array: Any, name: str) -> Contents:
    indexes = getattr(array, "xindexes", {})  # a Variable has none
    axes = tuple(Axis(dim, array[dim].to_index() if dim in indexes else None) for dim in array.dims)
    is_index = is_instance(getattr(array, "variable", array), "xarray", "IndexVariable")
    why = "is read-only (an index coordinate is immutable)" if is_index else None
    return Contents(array.data, is_wrapper=True, meaning=Meaning(axes), why_read_only=why)
