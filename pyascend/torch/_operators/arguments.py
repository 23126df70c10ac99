"""Turns what a one-call function takes into what a torch operator takes, with the same meaning."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from pyascend import _dtypes
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.scalar import cast_scalar
from pyascend._calls.huge_ints import is_huge
from pyascend._interop.basics import Use
from pyascend._interop.borrowing import borrow
from pyascend._rules.dtypes import FLOATS
from pyascend._rules.operators import Role

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._bindings.operand import Operand

_SYMBOLS: dict[type, type] = {torch.SymBool: bool, torch.SymInt: int, torch.SymFloat: float}
SCALARS = (int, float, complex, np.generic, *_SYMBOLS)


def torch_dtype(dtype: _dtypes.NumpyDType) -> torch.dtype:
    return getattr(torch, dtype.name)


def tensors_in(values: Sequence[Any]) -> list[torch.Tensor]:
    return [value for value in values if isinstance(value, torch.Tensor)]


def without_symbols(value: Any) -> Any:
    """Puts their present values in place of symbolic numbers, which ties the graph to those."""
    if isinstance(value, list | tuple):
        return [without_symbols(item) for item in value]
    return _SYMBOLS[type(value)](value) if type(value) in _SYMBOLS else value


def without_wide_symbol(scalar: Any) -> Any:
    """torch.compile may make a symbol of an int that is too wide to reach an operator as one."""
    example = scalar.node.hint if isinstance(scalar, torch.SymInt) else None
    return scalar if example is None or -(2**63) <= example < 2**63 else int(scalar)


def as_constant(array: Any, name: str, device: torch.device) -> torch.Tensor:
    """A copy of an array as a tensor, which a graph holds as a constant."""
    source = borrow(array, name, Use.COPYABLE).array
    copy = source.astype(source.dtype.newbyteorder("="), order="C")
    if copy.dtype.kind == "c":
        return torch.as_tensor(copy, device=device)
    bits = torch.as_tensor(copy.view(f"u{copy.itemsize}"), device=device)  # it takes no bfloat16
    return bits.view(torch_dtype(copy.dtype))


def widened(scalar: Any) -> tuple[Any, torch.dtype | None]:
    """An int64 or a float, which is all that every tracer takes, and the dtype that it had."""
    if isinstance(scalar, bool) or (isinstance(scalar, int) and scalar >= 2**63):
        scalar = np.array(scalar)[()]
    if not isinstance(scalar, np.generic):
        return scalar, None
    with ieee_mode():
        wide = scalar.astype(np.int64) if scalar.dtype.kind in "biu" else scalar
        return wide.item(), torch_dtype(scalar.dtype)


def with_own_dtype(value: Any, scalar_dtype: torch.dtype | None) -> Any:
    """A scalar gets back the dtype that it had before it was widened."""
    if scalar_dtype is None or not isinstance(value, int | float | complex):
        return value
    with ieee_mode():
        return np.array(value).astype(_dtypes.from_user(scalar_dtype))[()]


def zero_d(scalar: Any, device: torch.device) -> torch.Tensor:
    if type(scalar) in _SYMBOLS:
        dtype = torch_dtype(np.dtype(_SYMBOLS[type(scalar)]))
        return torch.full((), scalar, dtype=dtype, device=device)
    return as_constant(np.array(scalar), "a scalar", device)


def _in_place_of_huge(number: int, operand: Operand) -> Any:
    """A scalar that compares alike: the float that it was read as, or else an infinity."""
    if operand.dtype_code in FLOATS:
        return cast_scalar(operand, operand.dtype)
    return math.inf if number > 0 else -math.inf


def _must_be_tensor(call: CheckedCall, place: int, scalar: Any) -> bool:
    """Whether the rules take this scalar for a 0-d tensor, or only a tensor would keep its bits."""
    operand = call.inputs[place]
    if not call.operator.selects:
        return False
    if operand is not call.scalar or call.operator.roles[place] is Role.MASK:
        return True
    is_uncast_float = operand.dtype_code == call.compute_dtype and operand.dtype_code in FLOATS
    return is_uncast_float and type(scalar) not in _SYMBOLS and math.isnan(scalar)


def fit_scalars(inputs: Sequence[Any], call: CheckedCall, device: torch.device) -> list[Any]:
    """The inputs of a call that has passed its checks, with at most one scalar among them."""
    fitted = list(inputs)
    for place, value in enumerate(inputs):
        if is_huge(value):
            fitted[place] = _in_place_of_huge(value, call.inputs[place])
        elif isinstance(value, SCALARS) and _must_be_tensor(call, place, value):
            fitted[place] = zero_d(value, device)
    return fitted
