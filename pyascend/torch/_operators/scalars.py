"""Gets scalars and arrays through to a torch operator with their meaning unchanged.

Every tracer takes an int64 or a float as a Scalar. Any other travels as one of those, and the
options `scalar_dtype` and `python_scalar` say what it was, since promotion depends on that.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pyascend import _dtypes
from pyascend._bindings.call import CheckedCall
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand
from pyascend._bindings.scalar import cast_scalar
from pyascend._calls.huge_ints import is_huge
from pyascend._interop.basics import Use
from pyascend._interop.borrowing import borrow
from pyascend._interop.reading import read
from pyascend._rules.dtypes import F16, F32, F64, FLOATS, DType
from pyascend._rules.operators import Operator, Role
from pyascend._rules.platforms import HOST
from pyascend.torch._operators.overloads import overload_names

SYMBOLS: dict[type, type] = {torch.SymBool: bool, torch.SymInt: int, torch.SymFloat: float}
SCALARS = (int, float, complex, np.generic, *SYMBOLS)


def torch_dtype(code: DType) -> torch.dtype:
    return getattr(torch, code.numpy_name)


def as_array(operand: Operand) -> NDArray[Any]:
    """For an operand that has passed a call's checks."""
    array = operand.as_array()
    assert array is not None
    return array


def without_symbols(value: Any) -> Any:
    """Puts their present values in place of symbolic numbers, which ties the graph to those."""
    if isinstance(value, list | tuple):
        return [without_symbols(item) for item in value]
    return SYMBOLS[type(value)](value) if type(value) in SYMBOLS else value


def without_wide_symbol(scalar: Any) -> Any:
    """torch.compile may make a symbol of an int that is too wide to reach an operator as one."""
    example = scalar.node.hint if isinstance(scalar, torch.SymInt) else None
    return scalar if example is None or -(2**63) <= example < 2**63 else int(scalar)


# ---- As a Scalar ----


def _needs_widening(scalar: Any) -> bool:
    return isinstance(scalar, bool | np.generic) or (isinstance(scalar, int) and scalar >= 2**63)


def _widened(scalar: Any) -> tuple[Any, dict[str, Any]]:
    """An int64 or a float, and the options from which `with_own_type` restores the scalar."""
    array = np.array(scalar)
    with ieee_mode():
        wide = (array.astype(np.int64) if array.dtype.kind in "biu" else array).item()
    dtype = getattr(torch, array.dtype.name)
    return wide, {"scalar_dtype": dtype, "python_scalar": not isinstance(scalar, np.generic)}


def with_own_type(value: Any, scalar_dtype: torch.dtype | None, python_scalar: bool) -> Any:
    if scalar_dtype is None or not isinstance(value, int | float | complex):
        return value
    with ieee_mode():
        array = np.array(value).astype(_dtypes.from_user(scalar_dtype))
        return array.item() if python_scalar else array[()]


# ---- As a tensor ----


def as_constant(array: Any, name: str, device: torch.device) -> torch.Tensor:
    """A copy of an array as a tensor, which a graph holds as a constant."""
    source = borrow(array, name, Use.COPYABLE).array
    copy = source.astype(source.dtype.newbyteorder("="), order="C")
    if copy.dtype.kind == "c":
        return torch.as_tensor(copy, device=device)
    bits = torch.as_tensor(copy.view(f"u{copy.itemsize}"), device=device)  # it takes no bfloat16
    return bits.view(getattr(torch, copy.dtype.name))


def zero_d(scalar: Any, device: torch.device) -> torch.Tensor:
    if type(scalar) in SYMBOLS:
        dtype = getattr(torch, np.dtype(SYMBOLS[type(scalar)]).name)
        return torch.full((), scalar, dtype=dtype, device=device)
    return as_constant(np.array(scalar), "a scalar", device)


def casts_of_value(call: CheckedCall, source: DType) -> tuple[DType, ...]:
    """The dtypes that one value is cast to in turn. Like torch, Host rounds f64 to f16 twice."""
    if call.platform is HOST and (source, call.promoted_dtype) == (F64, F16):
        return F32, F16
    return () if source == call.promoted_dtype else (call.promoted_dtype,)


def _converted(scalar: Any, call: CheckedCall) -> Any:
    """What the call would make of a scalar that it promotes."""
    for dtype in casts_of_value(call, read(scalar, "a scalar", Use.COPYABLE).dtype_code):
        scalar = cast_scalar(read(scalar, "a scalar", Use.COPYABLE), _dtypes.to_numpy(dtype))
    return scalar


# ---- Which of the two ----


def _is_unusual_nan(scalar: Any) -> bool:
    """A graph spells every NaN alike, and would lose this one's sign or payload."""
    if not isinstance(scalar, float | np.generic):
        return False
    array = np.array(scalar)
    with np.errstate(invalid="ignore"):
        return bool(array != array) and array.tobytes() != np.array(math.nan, array.dtype).tobytes()


def _tensor_places(operator: Operator, inputs: Sequence[Any]) -> list[int]:
    """Of the scalars that no overload can take as they are."""
    places = [place for place, value in enumerate(inputs) if isinstance(value, SCALARS)]
    taken = [place for place in places if (place,) in overload_names(operator.name)]
    # The options describe one scalar only.
    if len(taken) > 1 and any(
        _needs_widening(inputs[i]) or _is_unusual_nan(inputs[i]) for i in taken
    ):
        return places
    return [place for place in places if place not in taken]


def without_converted_symbols(operator: Operator, inputs: Sequence[Any]) -> list[Any]:
    """`fit_scalars` converts some scalars while the graph is made, and so needs their values."""
    places = [i for i in _tensor_places(operator, inputs) if operator.roles[i] is not Role.MASK]
    return [without_symbols(x) if place in places else x for place, x in enumerate(inputs)]


def fit_scalars(
    inputs: Sequence[Any], call: CheckedCall, device: torch.device
) -> tuple[list[Any], dict[str, Any]]:
    """For a call that has passed its checks: inputs that an overload takes, and their options."""
    operator, fitted, options = call.operator, list(inputs), dict[str, Any]()
    tensor_places = _tensor_places(operator, inputs)
    keeps_nans = operator.carries_values and call.promoted_dtype in FLOATS
    for place, value in enumerate(inputs):
        if is_huge(value):  # the call has read it as a float that compares alike
            fitted[place] = as_array(call.inputs[place]).item()
        elif place in tensor_places and place not in operator.typed_inputs:
            fitted[place] = zero_d(value, device)
        elif place in tensor_places or (keeps_nans and _is_unusual_nan(value)):
            fitted[place] = zero_d(_converted(value, call), device)
        elif _needs_widening(value):
            fitted[place], options = _widened(value)
    return fitted, options
