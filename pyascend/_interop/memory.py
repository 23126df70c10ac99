"""Finds an array's elements: by DLPack, the buffer protocol, or NumPy's conversion."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeGuard

import numpy as np

from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand, from_array
from pyascend._errors import Refusal
from pyascend._interop import dlpack
from pyascend._interop.basics import Use

# As in "Int64", "paddle.bfloat16" and "int8[pyarrow]".
_NUMBER_TYPE = re.compile(r"(?:\w+\.)*((?:u?int|b?float|complex)\d\w*)")


def _has_buffer(value: Any) -> bool:
    try:
        memoryview(value)
    except TypeError:
        return False
    return True


def _check_declared_dtype(value: object, found: Any, name: str) -> None:
    """A conversion that changes the dtype has rounded the values, or mislabelled their bits."""
    if not isinstance(found, np.dtype) or found.hasobject:  # the dtype check refuses these
        return
    declared = getattr(value, "dtype", None)
    spelling = getattr(declared, "name", None) or getattr(declared, "__name__", declared)
    number_type = _NUMBER_TYPE.match(str(spelling).lower())
    if number_type and number_type[1] != found.name:
        raise Refusal(
            f"{name} has dtype {declared}, but hands over its data as {found}, which may "
            "change its values; fill any nulls, or cast it to another dtype first"
        )


def convert(value: object, name: str, use: Use) -> Any:
    """As an ndarray, of whichever subclass the value chooses."""
    with ieee_mode():  # joining a list may cast its items
        array = np.asanyarray(value)
    _check_declared_dtype(value, array.dtype, name)
    # A second conversion lands elsewhere if conversions copy.
    if use is not Use.COPYABLE and (
        is_read_item_by_item(value)
        or (array.size and not np.may_share_memory(array, np.asarray(value)))
    ):
        raise Refusal(
            f"{name} is a {type(value).__name__}, which has no memory to use in place; "
            "pass an array, a CPU tensor or a buffer"
        )
    return array


def _is_read_only_to_numpy(value: object, operand: Operand) -> bool:
    exported = operand.as_array()
    if exported is not None and (hasattr(value, "__array__") or _has_buffer(value)):
        with suppress(Exception):  # not converting says nothing either way
            array = np.asarray(value)
            return not array.flags.writeable and bool(np.may_share_memory(array, exported))
    return False


def _exported(value: Any, name: str, use: Use) -> Operand | None:
    try:
        operand = dlpack.read(value, name, use)
    except (BufferError, TypeError):
        if hasattr(value, "__array__"):  # it may still convert, as Arrow's bit-packed bools do
            return None
        raise
    # Before DLPack 1.0, an export could not say that it is read-only.
    is_in_doubt = use is not Use.COPYABLE and not operand.owner.is_versioned
    if is_in_doubt and _is_read_only_to_numpy(value, operand):
        operand.why_read_only = "is read-only"
    return operand


def view(value: Any, name: str, use: Use) -> Operand | None:
    """An operand for the memory that `value` lends, or None if it has to be converted."""
    if isinstance(value, np.ndarray):
        return from_array(value)
    operand = _exported(value, name, use) if hasattr(value, "__dlpack__") else None
    if operand is None and _has_buffer(value):
        operand = from_array(np.asarray(memoryview(value)))
    if operand is not None:
        _check_declared_dtype(value, operand.dtype, name)
    return operand


def is_pinned_by_export(value: object) -> bool:
    """Whether it lends its memory by a protocol that keeps it in place, so is asked only once."""
    if isinstance(value, np.ndarray):
        return False
    return hasattr(value, "__dlpack__") or _has_buffer(value)


def is_read_item_by_item(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether NumPy converts it as it does a list."""
    if not isinstance(value, Sequence) or isinstance(value, str):
        return False
    is_array = hasattr(value, "__array__") or hasattr(value, "__array_interface__")
    return not (is_array or is_pinned_by_export(value))
