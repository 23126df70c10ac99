"""What a caller passed to an operator, before any of it is read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from inspect import Parameter, Signature
from numbers import Real
from operator import index
from typing import Any, NamedTuple

import numpy as np

from pyascend._errors import Refusal, shown
from pyascend._interop.metadata import metadata_of
from pyascend._rules.aclnn_forms import CallOption
from pyascend._rules.attributes import AttributeType
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.operators import Operator


class Arguments(NamedTuple):
    inputs: tuple[Any, ...]  # in the one-call function's order
    out: Any = None
    dtype: Any = None
    platform: Any = None
    attributes: Mapping[str, Any] = {}  # by name; one that is missing has its default
    # AS_NUMPY or AS_TORCH, for a one-call function whose operands stand in for the caller's.
    library: CallOption | None = None


def bind_arguments(
    operator: Operator,
    operands: tuple[Any, ...],
    named: dict[str, Any],
    out: Any,
    dtype: Any,
    platform: Any,
) -> Arguments:
    """For a function that takes any operator's arguments. Raises TypeError if they do not fit."""
    parameters = [Parameter(p.name, Parameter.POSITIONAL_OR_KEYWORD) for p in operator.inputs]
    for attribute in operator.attributes:
        kind = (
            Parameter.POSITIONAL_OR_KEYWORD if attribute.is_positional else Parameter.KEYWORD_ONLY
        )
        parameters.append(Parameter(attribute.name, kind, default=attribute.default))
    try:
        bound = Signature(parameters).bind(*operands, **named).arguments
    except TypeError as error:
        raise TypeError(f"{operator.name}: {error}") from None
    for keyword, value in (("out", out), ("dtype", dtype)):
        if value is not None and keyword not in operator.keywords:
            raise TypeError(f"{operator.name}: got an unexpected keyword argument {keyword!r}")
    inputs = tuple(bound.pop(parameter.name) for parameter in operator.inputs)
    return Arguments(inputs, out, dtype, platform, bound)


def refuse_none(inputs: Iterable[object], names: Iterable[str]) -> None:
    for value, name in zip(inputs, names, strict=True):
        if value is None:
            cause = f"{name} is None; pass a tensor or a scalar"
            raise Refusal(cause, aclnnStatus.ACLNN_ERR_PARAM_NULLPTR)


def _read_axis(axis: Any) -> int:
    if isinstance(axis, bool | np.bool_):
        raise TypeError("a truth value is no axis")
    return index(axis)


def read_axes(axis: Any, name: str) -> tuple[int, ...] | None:
    """None stands for every axis. The core checks the others against the input's rank."""
    if axis is None:
        return None
    try:
        axes = tuple(map(_read_axis, axis if isinstance(axis, tuple | list) else (axis,)))
    except TypeError:
        raise Refusal(
            f"{name} is {shown(axis)}; it must be None, an int or a tuple of ints"
        ) from None
    for value in axes:
        if value.bit_length() > 63:
            raise Refusal(f"{name} names axis {shown(value)}, which no tensor has")
    return axes


def read_flag(flag: Any, name: str) -> bool:
    if not isinstance(flag, int | np.bool_ | np.integer):
        raise Refusal(f"{name} is {shown(flag)}; it must be True or False")
    return bool(flag)


def _read_tolerance(tolerance: Any, name: str) -> float:
    """The core checks its sign."""
    if (metadata := metadata_of(tolerance)) and metadata.unit is not None:
        raise Refusal(
            f"{name} has the unit '{metadata.unit}', which would be lost; pass a plain number, "
            "which for an absolute tolerance is in the inputs' unit"
        )
    dtype = getattr(tolerance, "dtype", None)
    # NumPy's own conversion would parse text, and drop an imaginary part.
    has_real_dtype = dtype is not None and getattr(dtype, "kind", "") not in ("c", "S", "U")
    try:
        if isinstance(tolerance, Real) or (has_real_dtype and np.ndim(tolerance) == 0):
            return float(tolerance)
    except (TypeError, ValueError, OverflowError):
        pass
    raise Refusal(f"{name} is {shown(tolerance)}; it must be a number")


_READERS = {
    AttributeType.AXES: read_axes,
    AttributeType.FLAG: read_flag,
    AttributeType.TOLERANCE: _read_tolerance,
}


def read_attributes(operator: Operator, given: Mapping[str, Any]) -> dict[str, Any]:
    """All the operator's attributes, in the order of its row, as plain Python values."""
    return {
        each.name: _READERS[each.type](given.get(each.name, each.default), each.name)
        for each in operator.attributes
    }
