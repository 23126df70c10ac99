"""The arrays that the general rules would misread, and how to find the contents of each."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from pyascend._interop import columns, paddle
from pyascend._interop.basics import Contents, is_instance
from pyascend._interop.metadata import Axis, Metadata, metadata_of

Opener = Callable[[Any, str], Contents]  # takes an array and its argument's name


def _immutable(kind: str, array: object, name: str) -> Contents:
    """Its DLPack export does not say so, and other arrays may share its memory."""
    return Contents(array, why_read_only=f"is read-only ({kind} is immutable)")


def _pint_quantity(quantity: Any, name: str) -> Contents:
    """It wraps another array, and warns if NumPy converts it."""
    return Contents(quantity.magnitude, is_wrapper=True, metadata=metadata_of(quantity))


def _xarray_labels(array: Any, dim: object) -> Any:
    if dim not in getattr(array, "xindexes", ()):  # a Variable has none
        return None
    index = array[dim].to_index()
    # The levels of a stacked axis have names too, which only a frame compares.
    return index.to_frame(index=False) if index.nlevels > 1 else index


def xarray_contents(array: Any, name: str) -> Contents:
    axes = tuple(Axis(dim, _xarray_labels(array, dim)) for dim in array.dims)
    is_index = is_instance(getattr(array, "variable", array), "xarray", "IndexVariable")
    why = "is read-only (an index coordinate is immutable)" if is_index else None
    return Contents(array.data, is_wrapper=True, metadata=Metadata(axes), why_read_only=why)


_OPENERS: tuple[tuple[str, tuple[str, ...], Opener], ...] = (  # a module, and its classes
    ("jax", ("Array",), partial(_immutable, "a JAX array")),
    ("paddle", ("Tensor",), paddle.contents),
    ("pandas", ("DataFrame",), columns.pandas_frame),
    ("pandas", ("Series", "Index"), columns.pandas_array),
    ("pandas.api.extensions", ("ExtensionArray",), columns.pandas_array),
    ("pint", ("Quantity",), _pint_quantity),
    ("polars", ("DataFrame",), columns.polars_frame),
    ("polars", ("Series",), columns.polars_series),
    ("pyarrow", ("Table", "RecordBatch"), columns.arrow_table),
    ("pyarrow", ("Array", "ChunkedArray"), columns.arrow_column),
    ("pyarrow", ("Scalar",), partial(_immutable, "Arrow data")),
    ("tensorflow", ("Tensor",), partial(_immutable, "a TensorFlow tensor")),
    ("xarray", ("DataArray", "Variable"), xarray_contents),
)


def known_contents(value: object, name: str) -> Contents | None:
    """None for an array of any other library."""
    for module, classes, opener in _OPENERS:
        if is_instance(value, module, *classes):
            return opener(value, name)
    return None
