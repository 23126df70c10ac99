"""What a caller passed to an operator, before any of it is read."""

from __future__ import annotations

from collections.abc import Iterable
from inspect import Parameter, Signature
from operator import index
from typing import Any, NamedTuple

import numpy as np

from pyascend._errors import Refusal, shown
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.operators import Operator


class Arguments(NamedTuple):
    inputs: tuple[Any, ...]  # in the one-call function's order
    out: Any = None
    dtype: Any = None
    platform: Any = None
    axis: Any = None
    keepdims: Any = False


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
    if operator.reduces:
        parameters.append(Parameter("axis", Parameter.POSITIONAL_OR_KEYWORD, default=None))
        parameters.append(Parameter("keepdims", Parameter.KEYWORD_ONLY, default=False))
    try:
        bound = Signature(parameters).bind(*operands, **named).arguments
    except TypeError as error:
        raise TypeError(f"{operator.name}: {error}") from None
    for keyword, value in (("out", out), ("dtype", dtype)):
        if value is not None and keyword not in operator.keywords:
            raise TypeError(f"{operator.name}: got an unexpected keyword argument {keyword!r}")
    inputs = tuple(bound.pop(parameter.name) for parameter in operator.inputs)
    return Arguments(inputs, out, dtype, platform, **bound)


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
