"""The answers that a call gives, on the chip or in torch, and which other dtypes give the same."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyascend._bindings.operand import from_plain
from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._rules.dtypes import (
    BOOL,
    F16,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    NO_DTYPE,
    PRECISION,
    SIGNED,
    U8,
    DType,
    holds,
)
from pyascend._rules.libraries import Library, result_type
from pyascend._rules.operators import DtypeRule, ShapeRule
from pyascend._rules.promotion import Input, Kind
from pyascend._rules.rewrites import DEPENDS_ON_DTYPE, SCALAR_ROUNDS_TOWARDS
from pyascend._verdict.arguments import Argument, torchs_default_float
from pyascend._verdict.calls import DeviceCall

Number = int | float


# ---- Numbers ----


def converted(value: Number, dtype: DType) -> Number:
    """A float rounds to nearest, and an integer wraps."""
    scalar = from_plain(value)
    assert scalar is not None
    cast = cast_scalar(scalar, to_numpy(dtype))
    return float(cast) if dtype in FLOATS else int(cast)


def nearest(value: Number, dtype: DType) -> Number | None:
    """Rounded to a float dtype as the chip would. Other dtypes must hold it, or this is None."""
    if dtype in FLOATS:
        return converted(value, dtype)
    end = 1 << PRECISION[dtype]
    lowest = -end if dtype in SIGNED else 0
    return int(value) if lowest <= value < end and value == int(value) else None


def _truncated(value: Number) -> Number:
    """A float that is too large for an int64 is whole already, or not finite."""
    return math.trunc(value) if abs(value) < 2**63 else value


def is_same(x: Number | None, y: Number | None) -> bool:
    if x is None or y is None:
        return False
    return x == y or (math.isnan(x) and math.isnan(y))


def _equivalent(call: DeviceCall, value: Number, dtype: DType) -> Number | None:
    """A value of `dtype` that gives the same answer as `value` for every element of that dtype."""
    rounded = nearest(value, dtype)
    if is_same(rounded, value):
        return rounded
    direction = SCALAR_ROUNDS_TOWARDS.get(call.operator.name)
    if direction is None or not call.last.is_scalar or not math.isfinite(value):
        return None
    if dtype not in FLOATS:
        return nearest(math.ceil(value) if direction > 0 else math.floor(value), dtype)
    assert rounded is not None
    if (rounded > value) == (direction > 0):
        return rounded
    as_dtype = to_numpy(dtype).type
    with np.errstate(all="ignore"):
        return float(np.nextafter(as_dtype(rounded), as_dtype(direction)))


# ---- Whose answers ----


class Answers(NamedTuple):
    """Those of bringing a call's values to one dtype, computing there, and casting the result."""

    are_torchs: bool  # or else the chip's
    dtype: DType  # NO_DTYPE where there is none; the answers are then those of the exact values
    scalars: Mapping[str, Number]  # what becomes of each, by its name
    result: DType


def _scalars(call: DeviceCall) -> list[Argument]:
    return [value for value in call.written.values if value.is_scalar]


def _result(call: DeviceCall, dtype: DType) -> DType:
    return next(each for each in (call.out_dtype, call.operator.result, dtype) if each is not None)


def on_the_chip(call: DeviceCall, scalar: Argument) -> Number:
    """What a scalar becomes. One that wraps keeps its value, as no program means it to wrap."""
    value, dtype = scalar.value, call.dtypes.promoted
    if dtype in FLOATS:
        return converted(value, dtype)
    if scalar.dtype not in FLOATS:
        return int(value != 0) if dtype == BOOL else value
    if dtype == BOOL:
        return int(abs(value) >= (2.0**-52 if scalar.dtype == F64 else 2.0**-23))
    return value if dtype == NO_DTYPE else _truncated(value)


def chips_answers(call: DeviceCall) -> Answers:
    dtype = call.first.dtype if call.entry.computes_in_out_dtype else call.dtypes.promoted
    scalars = {scalar.name: on_the_chip(call, scalar) for scalar in _scalars(call)}
    return Answers(False, dtype, scalars, _result(call, dtype))


def _as_torch_takes(value: Argument) -> Input:
    if not value.is_scalar:
        return value.input
    if value.dtype in FLOATS:
        return Input(torchs_default_float(), Kind.PYTHON_SCALAR)
    return Input(BOOL if value.dtype == BOOL else I64, Kind.PYTHON_SCALAR)


def _in_torch(value: Number, dtype: DType) -> Number:
    if dtype == BOOL:
        return int(value != 0)
    if dtype in FLOATS:  # it reaches the narrow ones through float32
        return converted(value if dtype == F64 else converted(value, F32), dtype)
    if dtype == NO_DTYPE:
        return value
    whole = _truncated(value)
    return converted(whole, dtype) if isinstance(whole, int) else whole


def torchs_answers(call: DeviceCall) -> Answers:
    values = call.written.values
    if not values or call.operator.dtype_rule is DtypeRule.FIRST:
        dtype = call.first.dtype
    else:
        dtype = result_type(_as_torch_takes(values[0]), _as_torch_takes(values[-1]), Library.TORCH)
    scalars = {scalar.name: _in_torch(scalar.value, dtype) for scalar in _scalars(call)}
    keeps_u8 = call.operator.shape_rule is ShapeRule.REDUCE and dtype == U8  # as torch.any does
    result = U8 if keeps_u8 and call.out_dtype is None else _result(call, dtype)
    return Answers(True, dtype, scalars, result)


# ---- Another dtype for the values ----


def _survives(source: DType, via: DType, target: DType) -> bool:
    """Whether two casts in a row give what one would, wherever that one is defined."""
    if via == target:
        return True
    if target in INTEGERS and via in INTEGERS:  # both truncate a float, and wrap an integer
        return holds(via, source) or holds(via, target) or (source == F16 and via in (I32, I64))
    would_wrap = target in INTEGERS and source not in FLOATS and not holds(target, source)
    return holds(via, source) and not would_wrap


def _loss_in(
    call: DeviceCall, dtype: DType, result: DType, scalars: Mapping[str, Number]
) -> str | None:
    """How a tensor's cast to `dtype` can affect an answer, if it can."""
    gives_values = call.operator.result is None and result != NO_DTYPE
    # Only large integers round in a float, and they stay on their side of a small scalar.
    has_small_bound = (
        call.operator.dtype_rule is DtypeRule.COMPARE
        and call.last.is_scalar
        and dtype in FLOATS
        and abs(scalars[call.last.name]) < 2 ** PRECISION[dtype]
    )
    for source in (tensor.dtype for tensor in call.written.value_tensors):
        is_exact = _survives(source, dtype, result) if gives_values else holds(dtype, source)
        if not is_exact and not (has_small_bound and source not in FLOATS):
            return f"{dtype.numpy_name} does not hold every {source.numpy_name}"
    return None


def _own_loss(call: DeviceCall, answers: Answers) -> str | None:
    """What their own casts lose, and another dtype would not."""
    dtype = answers.dtype
    if dtype == NO_DTYPE:
        return None
    if not all(is_same(nearest(value, dtype), value) for value in answers.scalars.values()):
        return f"the scalar does not fit {dtype.numpy_name}"
    if cause := _loss_in(call, dtype, answers.result, answers.scalars):
        who = "torch" if answers.are_torchs else "the call now"
        return f"{who} computes in {dtype.numpy_name}, and {cause}"
    return None


def gives(call: DeviceCall, wanted: Answers) -> bool:
    """Whether the chip gives those answers for all data, with the call as it stands."""
    rule = call.operator.dtype_rule
    if not wanted.are_torchs or rule in (DtypeRule.BITWISE, DtypeRule.TRUTH):
        return True
    present = chips_answers(call)
    if present.dtype == wanted.dtype and present.dtype in INTEGERS:  # so both wrap alike
        return True
    compares_elsewhere = rule is DtypeRule.COMPARE and present.dtype != wanted.dtype
    if compares_elsewhere and (_own_loss(call, present) or _own_loss(call, wanted)):
        return False
    pairs = zip(present.scalars.values(), wanted.scalars.values(), strict=True)
    dtype = call.first.dtype
    return all(
        is_same(x, y)
        or (rule is DtypeRule.COMPARE and is_same(*(_equivalent(call, v, dtype) for v in (x, y))))
        for x, y in pairs
    )


class Choice(NamedTuple):
    """A dtype for all of a call's values."""

    dtype: DType
    scalars: Mapping[str, Number]  # their values in it
    risk: str | None = None  # why the answers can differ from the wanted ones, if they can


def choose(call: DeviceCall, dtype: DType, wanted: Answers) -> Choice | None:
    """None if it cannot stand for a scalar."""
    exact, rounded = {}, {}
    for name, value in wanted.scalars.items():
        if (moved := _equivalent(call, value, dtype)) is not None:
            exact[name] = moved
        elif dtype not in FLOATS:
            return None
        rounded[name] = converted(value, dtype) if dtype in FLOATS else exact[name]
    if dtype == wanted.dtype:  # these are the very casts that give the wanted answers
        return Choice(dtype, rounded)
    if loss := _loss_in(call, dtype, wanted.result, rounded | exact):
        return Choice(dtype, rounded, loss)  # then the plainest values will do
    if len(exact) < len(rounded):
        return Choice(dtype, rounded, f"the scalar rounds in {dtype.numpy_name}")
    return Choice(dtype, exact, _own_loss(call, wanted) or DEPENDS_ON_DTYPE.get(call.operator.name))
