"""What an array says beyond its bytes: the names and labels of its axes, a unit and the like."""

from __future__ import annotations

import inspect
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from pyascend._bindings.operand import Operand


class Axis(NamedTuple):
    name: Hashable = None
    labels: Any = None  # one for each position, such as a pandas Index
    is_rows: bool = False  # of a table, or of one of its columns


class Metadata(NamedTuple):
    axes: tuple[Axis, ...] = ()  # aligned on the right, as in broadcasting
    unit: Any = None
    needs_unit: bool = False  # its library would not take a plain number as being in `unit`
    has_own_order: bool = False  # its values do not rank as numbers do
    has_padded_bits: bool = False  # a bool or unsigned column was widened to join the others


NO_METADATA = Metadata()


def are_equal(x: Any, y: Any) -> bool:
    try:
        return bool(x == y)
    except (TypeError, ValueError):  # as for units of two registries
        return False


def _is_plain_number(unit: Any) -> bool:
    try:
        return are_equal(1 * unit, 1)
    except TypeError:  # as for degrees Celsius, which cannot be multiplied
        return False


def _named_axes(dims: object) -> tuple[Axis, ...]:
    """Some libraries keep sizes in `dims`, and those name nothing."""
    if not isinstance(dims, tuple | list) or all(isinstance(dim, int) for dim in dims):
        return ()
    return tuple(map(Axis, dims))


def metadata_of(value: Any) -> Metadata | None:
    """By the attributes that libraries commonly use: `dims`, and `unit` or `units`."""
    axes = _named_axes(getattr(value, "dims", None))
    for attribute in ("unit", "units"):
        unit = getattr(value, attribute, None)
        if unit is not None and not inspect.ismethod(unit):
            # Without arithmetic of its own, an array has its unit only as a label.
            ufuncs = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
            does_arithmetic = ufuncs is not np.ndarray.__array_ufunc__
            return Metadata(axes, unit, does_arithmetic and not _is_plain_number(unit))
    return Metadata(axes) if axes else None


def combined(outer: Metadata | None, inner: Metadata | None) -> Metadata | None:
    """Of an array that wraps another."""
    if outer is None or inner is None:
        return outer or inner
    return Metadata(
        axes=outer.axes or inner.axes,
        unit=inner.unit if outer.unit is None else outer.unit,
        needs_unit=outer.needs_unit or inner.needs_unit,
        has_own_order=outer.has_own_order or inner.has_own_order,
        has_padded_bits=outer.has_padded_bits or inner.has_padded_bits,
    )


def all_axes(metadata: Metadata | None, rank: int) -> tuple[Axis, ...]:
    known = (metadata or NO_METADATA).axes
    return (Axis(),) * (rank - len(known)) + known


def with_rows(metadata: Metadata | None, rank: int) -> Metadata:
    """Of a table or a column, whose first axis is the rows. An element may have further axes."""
    rows, *others = all_axes(metadata, rank)
    return (metadata or NO_METADATA)._replace(axes=(rows._replace(is_rows=True), *others))


def without_axes(operand: Operand) -> Metadata | None:
    """What still holds of its elements when they are laid out anew."""
    metadata: Metadata | None = operand.metadata
    return metadata and metadata._replace(axes=())


def is_plain(operand: Operand) -> bool:
    """Whether it can be taken for its bytes beside others that can. A column can, but no table."""
    metadata: Metadata = operand.metadata or NO_METADATA
    has_labels = any(axis.name is not None or axis.labels is not None for axis in metadata.axes)
    return metadata.unit is None and not (
        has_labels or metadata.has_own_order or metadata.has_padded_bits
    )
