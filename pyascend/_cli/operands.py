"""Operands and dtypes, as they are written on the command line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyascend._bindings.operand import Operand
from pyascend._calls.huge_ints import is_huge
from pyascend._cli import UsageError
from pyascend._dtypes import to_numpy
from pyascend._errors import shown
from pyascend._rules import dtypes
from pyascend._rules.attributes import Attribute, AttributeType
from pyascend._rules.dtypes import INPUTS, DType
from pyascend._rules.operators import Operator, Role
from pyascend._verdict.answers import nearest
from pyascend._verdict.arguments import Shape, new_tensor

_DTYPE_NAMES = {
    name.lower(): dtype
    for dtype in dtypes.ALL
    for name in (dtype.short_name, dtype.numpy_name, dtype.acl_name)
} | {"int": dtypes.I32, "long": dtypes.I64, "float": dtypes.F32, "cfloat": dtypes.C64}  # torch's


def parse_dtype(text: str) -> DType:
    name = re.sub(r"^(torch|numpy|np|ml_dtypes)\.", "", text.lower())
    if name not in _DTYPE_NAMES and name in np.sctypeDict:  # an alias, such as half
        name = np.dtype(np.sctypeDict[name]).name
    if name not in _DTYPE_NAMES:
        known = ", ".join(dtype.short_name for dtype in dtypes.ALL)
        raise UsageError(
            f"unknown dtype {text!r}; use one of {known}, or its NumPy, torch or ACL_ name"
        )
    return _DTYPE_NAMES[name]


def _parse_number(text: str) -> int | float | None:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for parse in (int, lambda text: int(text, 0), float):
        try:
            return parse(text)
        except ValueError:
            continue
    return None


def _parse_shape(text: str) -> Shape:
    if text.lower() == "0d":
        return ()
    if not re.fullmatch(r"\d{1,17}(x\d{1,17})*", text, re.IGNORECASE | re.ASCII):
        raise UsageError(f"bad shape {text!r}; write sizes with x between them, as in 4x2, or 0d")
    return tuple(map(int, text.lower().split("x")))


def _parse_typed_scalar(text: str) -> Any:
    name, _, digits = text.partition("=")
    dtype, number = parse_dtype(name), _parse_number(digits)
    value = None
    if number is not None and not is_huge(number) and dtype in INPUTS:
        value = nearest(number, dtype)
    if value is None:
        raise UsageError(f"{digits!r} is no value for a scalar of {dtype.numpy_name}")
    return to_numpy(dtype).type(value)


def _parse_operand(text: str, default_shape: Shape) -> Any:
    if (number := _parse_number(text)) is not None:
        return number
    if "=" in text:
        return _parse_typed_scalar(text)
    name, colon, shape = text.partition(":")
    dtype = parse_dtype(name)
    return new_tensor(text, dtype, _parse_shape(shape) if colon else default_shape).operand


def parse_operands(operator: Operator, texts: Sequence[str]) -> list[Any]:
    """Numbers, or tensors with no memory.

    A bare dtype is 1-D, and fits the first shape given: by its last axis, or as a mask of the
    leading axes by its first. As a fill value it is 0-d.
    """
    names = [parameter.name.upper() for parameter in operator.inputs]
    if len(texts) < len(names):
        raise UsageError(f"the following arguments are required: {', '.join(names[len(texts) :])}")
    if len(texts) > len(names):
        raise UsageError(f"too many operands; {operator.name} takes {' '.join(names)}")
    shapes = [_parse_shape(text.partition(":")[2]) for text in texts if ":" in text]
    given = next((shape for shape in shapes if shape), (1,))
    defaults: dict[Role, Shape] = {Role.VALUE: ()}
    if operator.mask_leads:
        defaults = {Role.PROMOTED: given, Role.MASK: given[:1], Role.SOURCE: (1,)}
    return [
        _parse_operand(text, defaults.get(role, given[-1:]))
        for text, role in zip(texts, operator.roles, strict=True)
    ]


def _parse_axes(text: str) -> Shape:
    if not re.fullmatch(r"-?\d{1,17}(,-?\d{1,17})*", text, re.ASCII):
        raise UsageError(f"bad axis {text!r}; write one such as -1, or several as in 0,2")
    return tuple(map(int, text.split(",")))


def parse_attribute(attribute: Attribute, text: str | bool) -> Any:
    """A flag's option has no text."""
    if isinstance(text, bool):
        return text
    if attribute.type is AttributeType.AXES:
        return _parse_axes(text)
    if (number := _parse_number(text)) is None:
        raise UsageError(f"bad {attribute.name} {text!r}; write a number, such as 1e-3")
    return number


def describe_operand(value: Any) -> str:
    if isinstance(value, Operand):
        is_whole = value.ndim == len(value.shape)  # an operand keeps at most 8 sizes
        return f"{value.dtype} {value.shape if is_whole else f'of rank {value.ndim}'}"
    return f"{value.dtype} scalar {value}" if hasattr(value, "dtype") else shown(value)
