"""Refuses a call whose answer for the operands' bytes would not be the answer for the operands."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand
from pyascend._errors import Refusal
from pyascend._interop.metadata import NO_METADATA, Axis, Metadata, all_axes, are_equal
from pyascend._rules.dtypes import INPUTS
from pyascend._rules.loops import Operation
from pyascend._rules.operators import Operator, Role, ShapeRule

# ---- Axes ----


class _Axes(NamedTuple):
    """An array's axes, as they meet another's: aligned on the right."""

    name: str
    axes: tuple[Axis, ...]
    is_mask: bool = False

    @property
    def rows_position(self) -> int:
        """Counted from the right, from 1. It is 0 in what is neither a table nor a column."""
        return next((i for i, axis in enumerate(reversed(self.axes), 1) if axis.is_rows), 0)


def _axes_of(operand: Operand, name: str, role: Role | None = None) -> _Axes:
    return _Axes(name, all_axes(operand.metadata, operand.ndim), role is Role.MASK)


def _are_labelled(x: Axis, y: Axis) -> bool:
    return x.labels is not None and y.labels is not None


def _have_same_labels(x: Axis, y: Axis) -> bool:
    if hasattr(x.labels, "equals") and hasattr(y.labels, "equals"):
        return bool(x.labels.equals(y.labels))
    return _are_labelled(x, y) and list(x.labels) == list(y.labels)


def _check_column(column: _Axes, table: _Axes) -> None:
    """A column runs down a table, but broadcasting would lay it across, as a row.

    That is meant only if it has the labels of the table's columns. If those are the rows' labels
    too, pandas takes it as a row, unless it is a mask.
    """
    if not 0 < column.rows_position < table.rows_position:
        return
    own, across = column.axes[-column.rows_position], table.axes[-column.rows_position]
    down = table.axes[-table.rows_position]
    if not _have_same_labels(own, across) or (column.is_mask and _have_same_labels(own, down)):
        raise Refusal(
            f"{column.name} is a column, but broadcasting would match it with the columns of the "
            f"table {table.name}; pass np.asarray({column.name})[:, None] to match it with the "
            f"rows, or np.asarray({column.name}) for the columns"
        )


def _check_axes(x: _Axes, y: _Axes) -> None:
    _check_column(x, y)
    _check_column(y, x)
    pairs = zip(reversed(x.axes), reversed(y.axes), strict=False)
    for position, (x_axis, y_axis) in enumerate(pairs, 1):
        if x_axis.name == y_axis.name:
            if _are_labelled(x_axis, y_axis) and not _have_same_labels(x_axis, y_axis):
                axis = -position if x_axis.name is None else repr(x_axis.name)
                raise Refusal(
                    f"{x.name} and {y.name} have different labels on axis {axis}, but elements "
                    "are matched by position; align them first, or pass their .to_numpy()"
                )
        elif x_axis.name is not None and y_axis.name is not None:
            x_dims, y_dims = (tuple(axis.name for axis in each.axes) for each in (x, y))
            raise Refusal(
                f"{x.name} has the named axes {x_dims} and {y.name} has {y_dims}, but axes are "
                "matched by position; transpose or broadcast them to the same dims first"
            )


def _reduced(whole: _Axes, call: CheckedCall) -> _Axes:
    axes = enumerate(whole.axes)
    if len(call.shape) == len(whole.axes):
        kept = (Axis(axis.name) if i in call.reduced_axes else axis for i, axis in axes)
    else:
        kept = (axis for i, axis in axes if i not in call.reduced_axes)
    return _Axes(f"the reduced {whole.name}", tuple(kept))


def _chosen(whole: _Axes, mask: Operand) -> _Axes:
    """Of `whole[mask]`. A mask of one axis picks some of that axis's labels."""
    hits = whole.axes[0] if mask.ndim == 1 else Axis()
    if hits.labels is not None:
        truths: Any = mask.as_array() if mask.has_memory else None
        hits = hits._replace(labels=None if truths is None else hits.labels[truths != 0])
    return _Axes(f"the chosen part of {whole.name}", (hits, *whole.axes[mask.ndim :]))


def _check_leading_mask(call: CheckedCall, inputs: list[_Axes]) -> None:
    """The mask meets the array's first axes, and any values meet what it picks."""
    array, mask, *values = inputs
    _check_axes(array._replace(axes=array.axes[: len(mask.axes)]), mask)
    if values and not call.is_refused:
        _check_axes(_chosen(array, call.inputs[1]), values[0])


def _check_call_axes(call: CheckedCall, names: Sequence[str], out_name: str) -> None:
    operator = call.operator
    inputs = list(map(_axes_of, call.inputs, names, operator.roles))
    if operator.mask_leads:
        _check_leading_mask(call, inputs)
        return
    # A source is read in order, whatever its shape.
    meeting = [x for x, role in zip(inputs, operator.roles, strict=True) if role is not Role.SOURCE]
    for x, y in combinations(meeting, 2):
        _check_axes(x, y)
    if call.out is None or call.out.metadata is None or operator.shape_rule is ShapeRule.COMPACT:
        return
    if operator.shape_rule is ShapeRule.REDUCE:
        meeting = [] if call.is_refused else [_reduced(x, call) for x in meeting]
    for x in meeting:
        _check_axes(x, _axes_of(call.out, out_name))


# ---- Values ----


def _zero_is_universal(unit: Any) -> bool:
    """Not for Pint's offset and logarithmic units: 0 dB is the plain number 1."""
    try:
        2 * (1 * unit)
    except TypeError:
        return False
    return True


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


def _check_units(x: Operand, x_name: str, y: Operand, y_name: str, may_read_elements: bool) -> None:
    """That their values are on one scale."""
    ours, theirs = x.metadata or NO_METADATA, y.metadata or NO_METADATA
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
    elif not are_equal(ours.unit, theirs.unit):
        raise Refusal(
            f"{x_name} has the unit '{ours.unit}' but {y_name} has '{theirs.unit}', and values "
            "are not converted; convert them to one unit first, as with .to(unit)"
        )


def _check_values(operator: Operator, role: Role, metadata: Metadata, name: str) -> None:
    """That the operator can make its use of this one input."""
    if role in (Role.TRUTH, Role.MASK):
        if metadata.needs_unit and not _zero_is_universal(metadata.unit):
            raise Refusal(
                f"{name} has the unit '{metadata.unit}', whose zero is not zero in other units, "
                "so it has no truth value; compare it with a quantity first"
            )
    elif metadata.unit is not None and operator.carries_values:
        raise Refusal(
            f"{name} has the unit '{metadata.unit}', which the result would lose; "
            "pass plain numbers"
        )
    elif metadata.has_own_order and operator.operation in (Operation.LESS, Operation.LESS_EQUAL):
        raise Refusal(
            f"{name} has ordered categories that are not in numeric order; pass its codes "
            "to compare by that order, or its .to_numpy() to compare the values"
        )
    elif metadata.has_padded_bits and operator.operation is Operation.NOT:
        raise Refusal(
            f"{name} has a bool or unsigned column that gains bits when the columns are "
            "joined, and those would be inverted too; pass the columns one by one"
        )


# ---- Both ----


def check_parts(x: Operand, x_name: str, y: Operand, y_name: str) -> None:
    """That two parts of a list or a table correspond by position, and are on one scale."""
    _check_axes(_axes_of(x, x_name), _axes_of(y, y_name))
    _check_units(x, x_name, y, y_name, may_read_elements=True)


def check_metadata(
    call: CheckedCall, names: Sequence[str], out_name: str, *, may_read_elements: bool
) -> None:
    operator = call.operator
    _check_call_axes(call, names, out_name)
    inputs = list(zip(call.inputs, names, operator.roles, strict=True))
    for operand, name, role in inputs:
        _check_values(operator, role, operand.metadata or NO_METADATA, name)
    promoted = [(operand, name) for operand, name, role in inputs if role is Role.PROMOTED]
    for (x, x_name), (y, y_name) in combinations(promoted, 2):
        _check_units(x, x_name, y, y_name, may_read_elements)
    result = (call.out and call.out.metadata) or NO_METADATA
    if result.needs_unit:
        raise Refusal(
            f"{out_name} has the unit '{result.unit}', but the result has none; "
            "write it to a plain array"
        )
