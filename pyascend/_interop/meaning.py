"""What an array says beyond its bytes, and when arrays may be compared by their bytes alone."""

from __future__ import annotations

import inspect
import math
from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand
from pyascend._errors import Refusal
from pyascend._rules.dtypes import INPUTS
from pyascend._rules.operators import Operator, Role


class Axis(NamedTuple):
    name: Hashable = None
    labels: Any = None  # one for each position, such as a pandas Index
    is_rows: bool = False  # of a table, or of one of its columns


class Meaning(NamedTuple):
    axes: tuple[Axis, ...] = ()  # aligned on the right, as in broadcasting
    unit: Any = None
    needs_unit: bool = False  # its library would not take a plain number as being in `unit`
    has_own_order: bool = False  # its values do not rank as numbers do
    has_padded_bits: bool = False  # a bool or unsigned column was widened to join the others


NO_MEANING = Meaning()


def _equal(x: Any, y: Any) -> bool:
    try:
        return bool(x == y)
    except (TypeError, ValueError):  # as for units of two registries
        return False


def _is_plain_number(unit: Any) -> bool:
    try:
        return _equal(1 * unit, 1)
    except TypeError:  # as for degrees Celsius, which cannot be multiplied
        return False


def _zero_is_universal(unit: Any) -> bool:
    """Not for Pint's offset and logarithmic units: 0 dB is the plain number 1."""
    try:
        2 * (1 * unit)
    except TypeError:
        return False
    return True


def _named_axes(dims: object) -> tuple[Axis, ...]:
    """Some libraries keep sizes in `dims`, and those name nothing."""
    if not isinstance(dims, tuple | list) or all(isinstance(dim, int) for dim in dims):
        return ()
    return tuple(map(Axis, dims))


def meaning_of(value: Any) -> Meaning | None:
    """By the attributes that libraries commonly use: `dims`, and `unit` or `units`."""
    axes = _named_axes(getattr(value, "dims", None))
    for attribute in ("unit", "units"):
        unit = getattr(value, attribute, None)
        if unit is not None and not inspect.ismethod(unit):
            # Without arithmetic of its own, an array has its unit only as a label.
            ufuncs = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
            does_arithmetic = ufuncs is not np.ndarray.__array_ufunc__
            return Meaning(axes, unit, does_arithmetic and not _is_plain_number(unit))
    return Meaning(axes) if axes else None


def combined(outer: Meaning | None, inner: Meaning | None) -> Meaning | None:
    """Of an array that wraps another."""
    if outer is None or inner is None:
        return outer or inner
    return Meaning(
        axes=outer.axes or inner.axes,
        unit=inner.unit if outer.unit is None else outer.unit,
        needs_unit=outer.needs_unit or inner.needs_unit,
        has_own_order=outer.has_own_order or inner.has_own_order,
        has_padded_bits=outer.has_padded_bits or inner.has_padded_bits,
    )


def with_rows(meaning: Meaning | None, rank: int) -> Meaning:
    """Of a table or a column, whose first axis is the rows. An element may have further axes."""
    meaning = meaning or NO_MEANING
    rows, *others = (*(Axis(),) * (rank - len(meaning.axes)), *meaning.axes)
    return meaning._replace(axes=(rows._replace(is_rows=True), *others))


def without_axes(operand: Operand) -> Meaning | None:
    """What still holds of its elements when they are laid out anew."""
    meaning: Meaning | None = operand.meaning
    return meaning and meaning._replace(axes=())


def _same_labels(x: Any, y: Any) -> bool:
    if x is None or y is None:
        return True
    if hasattr(x, "equals") and hasattr(y, "equals"):
        return bool(x.equals(y))
    return list(x) == list(y)


def _rows_position(meaning: Meaning) -> int:
    """Counted from the right, from 1. It is 0 for an array that is neither table nor column."""
    return next((i for i, axis in enumerate(reversed(meaning.axes), 1) if axis.is_rows), 0)


def _have_same_labels(x: Axis, y: Axis) -> bool:
    return x.labels is not None and y.labels is not None and _same_labels(x.labels, y.labels)


def _check_column(
    column: Meaning, name: str, table: Meaning, table_name: str, is_mask: bool
) -> None:
    """A column runs down a table, but broadcasting would lay it across, as a row.

    That is meant only if it has the labels of the table's columns. If those are the rows' labels
    too, pandas takes it as a row, unless it is a mask.
    """
    position, table_position = _rows_position(column), _rows_position(table)
    if not 0 < position < table_position:
        return
    own, across, down = column.axes[-position], table.axes[-position], table.axes[-table_position]
    if not _have_same_labels(own, across) or (is_mask and _have_same_labels(own, down)):
        raise Refusal(
            f"{name} is a column, but broadcasting would match it with the columns of the table "
            f"{table_name}; pass np.asarray({name})[:, None] to match it with the rows, or "
            f"np.asarray({name}) for the columns"
        )


def _check_axes(
    x: Meaning, x_name: str, y: Meaning, y_name: str, mask_name: str | None = None
) -> None:
    _check_column(x, x_name, y, y_name, is_mask=x_name == mask_name)
    _check_column(y, y_name, x, x_name, is_mask=y_name == mask_name)
    pairs = zip(reversed(x.axes), reversed(y.axes), strict=False)
    for position, (x_axis, y_axis) in enumerate(pairs, 1):
        if x_axis.name == y_axis.name:
            if not _same_labels(x_axis.labels, y_axis.labels):
                axis = -position if x_axis.name is None else repr(x_axis.name)
                raise Refusal(
                    f"{x_name} and {y_name} have different labels on axis {axis}, but elements "
                    "are matched by position; align them first, or pass their .to_numpy()"
                )
        elif x_axis.name is not None and y_axis.name is not None:
            x_dims, y_dims = (tuple(axis.name for axis in m.axes) for m in (x, y))
            raise Refusal(
                f"{x_name} has the named axes {x_dims} and {y_name} has {y_dims}, but axes are "
                "matched by position; transpose or broadcast them to the same dims first"
            )


def _is_the_same_in_any_unit(operand: Operand, may_read_elements: bool) -> bool:
    """As are zeros, and a single infinity or NaN."""
    if operand.dtype_code not in INPUTS:
        return False
    is_readable = operand.has_memory and not (operand.is_described or operand.why_unsound)
    if not (operand.is_scalar or (may_read_elements and is_readable)):
        return False
    values: Any = operand.as_array()
    if values is None:
        return False
    with ieee_mode():
        return not values.any() or (values.ndim == 0 and not math.isfinite(values))


def check_pair(
    x: Operand, x_name: str, y: Operand, y_name: str, *, may_read_elements: bool
) -> None:
    """That their elements correspond by position, and are on one scale."""
    ours, theirs = x.meaning or NO_MEANING, y.meaning or NO_MEANING
    _check_axes(ours, x_name, theirs, y_name)
    if ours.unit is None:
        ours, x_name, theirs, y_name, y = theirs, y_name, ours, x_name, x
    if theirs.unit is None:
        if ours.needs_unit and not (
            _is_the_same_in_any_unit(y, may_read_elements) and _zero_is_universal(ours.unit)
        ):
            raise Refusal(
                f"{x_name} has the unit '{ours.unit}' but {y_name} has none; give both that "
                "unit, or pass plain numbers for both"
            )
    elif not _equal(ours.unit, theirs.unit):
        raise Refusal(
            f"{x_name} has the unit '{ours.unit}' but {y_name} has '{theirs.unit}', and values "
            "are not converted; convert them to one unit first, as with .to(unit)"
        )


def _check_unit(operator: Operator, role: Role, meaning: Meaning, name: str) -> None:
    """For an input that is not compared with another."""
    if meaning.unit is None:
        return
    if operator.selects and role is not Role.MASK:
        raise Refusal(
            f"{name} has the unit '{meaning.unit}', which the result would lose; pass plain numbers"
        )
    if meaning.needs_unit and not _zero_is_universal(meaning.unit):
        raise Refusal(
            f"{name} has the unit '{meaning.unit}', whose zero is not zero in other units, so it "
            "has no truth value; compare it with a quantity first"
        )


def _reduced(meaning: Meaning, call: CheckedCall) -> Meaning:
    """Without the axes that the call reduces."""
    rank = call.inputs[0].ndim
    axes = enumerate(meaning.axes, rank - len(meaning.axes))
    if len(call.shape) == rank:
        kept = (Axis(axis.name) if i in call.reduced_axes else axis for i, axis in axes)
    else:
        kept = (axis for i, axis in axes if i not in call.reduced_axes)
    return meaning._replace(axes=tuple(kept))


def check_meanings(
    call: CheckedCall, names: Sequence[str], out_name: str, *, may_read_elements: bool
) -> None:
    """Raises Refusal if the answer for the operands' bytes is not the answer for the operands."""
    operator, named = call.operator, list(zip(call.inputs, names, strict=True))
    mask_name = names[operator.roles.index(Role.MASK)] if operator.selects else None
    shares_a_scale = operator.compares or operator.is_bitwise
    for (x, x_name), (y, y_name) in combinations(named, 2):
        if shares_a_scale:
            check_pair(x, x_name, y, y_name, may_read_elements=may_read_elements)
        else:
            _check_axes(x.meaning or NO_MEANING, x_name, y.meaning or NO_MEANING, y_name, mask_name)
    result = (call.out and call.out.meaning) or NO_MEANING
    for (operand, name), role in zip(named, operator.roles, strict=True):
        meaning = operand.meaning or NO_MEANING
        if not shares_a_scale:
            _check_unit(operator, role, meaning, name)
        if not operator.reduces:
            _check_axes(meaning, name, result, out_name)
        elif not call.is_refused:
            _check_axes(_reduced(meaning, call), f"the reduced {name}", result, out_name)
        if meaning.has_own_order and operator.name in ("lt", "le", "gt", "ge"):
            raise Refusal(
                f"{name} has ordered categories that are not in numeric order; pass its codes "
                "to compare by that order, or its .to_numpy() to compare the values"
            )
        if meaning.has_padded_bits and operator.name == "bitwise_not":
            raise Refusal(
                f"{name} has a bool or unsigned column that gains bits when the columns are "
                "joined, and those would be inverted too; pass the columns one by one"
            )
    if result.needs_unit:
        raise Refusal(
            f"{out_name} has the unit '{result.unit}', but the result has none; "
            "write it to a plain array"
        )
