"""The checks on Python objects that LocalTensor, the mask state and the instructions share.

A `name` starts the message, so it starts with the caller's, as in "SetVectorMask: high".
"""

from __future__ import annotations

import operator
from typing import Any

from pyascend._bindings.operand import Operand
from pyascend._errors import AscendCError, shown
from pyascend._rules.dtypes import NO_DTYPE


def _as_integer(value: Any) -> int | None:
    try:
        return operator.index(value)
    except Exception:  # a tensor library's __index__ may raise anything
        return None


def why_out_of_range(value: object, name: str, highest: int) -> str:
    number = _as_integer(value)
    if number is None:
        return f"{name} is {shown(value)}; it must be an integer"
    return f"{name} is {shown(number)}, outside its range of 0 to {highest}"


def bounded(value: object, name: str, highest: int) -> int:
    """`value` as an int from 0 to `highest`."""
    number = _as_integer(value)
    if number is None or not 0 <= number <= highest:
        raise AscendCError(why_out_of_range(value, name, highest))
    return number


def check_sound(fault: str | None, name: str) -> None:
    if fault is not None:
        raise AscendCError(f"{name} {fault}")


def why_not_local(operand: Operand, name: str) -> str:
    """For an array that cannot stand for a LocalTensor."""
    if operand.dtype_code is NO_DTYPE or not operand.dtype.isnative:
        return f"{name} has dtype {operand.dtype}; it must be a number in native byte order"
    return (
        f"{name} has shape {operand.shape} and strides {operand.strides} bytes; "
        "a LocalTensor is 1-D and contiguous"
    )
