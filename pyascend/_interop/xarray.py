"""xarray names the axes of another array, and may label them."""

from __future__ import annotations

from typing import Any

from pyascend._interop.basics import Contents, is_instance
from pyascend._interop.meaning import Axis, Meaning


def owns(value: object) -> bool:
    return is_instance(value, "xarray", "DataArray", "Variable")


def _labels(array: Any, dim: object) -> Any:
    if dim not in getattr(array, "xindexes", ()):  # a Variable has none
        return None
    index = array[dim].to_index()
    # The levels of a stacked axis have names too, which only a frame compares.
    return index.to_frame(index=False) if index.nlevels > 1 else index


def contents(array: Any, name: str) -> Contents:
    axes = tuple(Axis(dim, _labels(array, dim)) for dim in array.dims)
    is_index = is_instance(getattr(array, "variable", array), "xarray", "IndexVariable")
    why = "is read-only (an index coordinate is immutable)" if is_index else None
    return Contents(array.data, is_wrapper=True, meaning=Meaning(axes), why_read_only=why)
