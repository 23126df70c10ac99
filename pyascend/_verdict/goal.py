"""Whose answers a rewrite is to give: the chip's present ones, or torch's."""

from __future__ import annotations

from typing import NamedTuple

from pyascend._bindings.operand import from_plain
from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._rules.dtypes import BF16, BOOL, F16, F32, FLOATS, I64, NO_DTYPE, DType
from pyascend._rules.promotion import promote, promote_with_zero_d
from pyascend._rules.resolution import Kind
from pyascend._verdict.arguments import Argument
from pyascend._verdict.calls import DeviceCall
from pyascend._verdict.device_dtypes import device_dtypes

Number = int | float


class Goal(NamedTuple):
    """The answers are those of casting both inputs to one dtype, and computing there."""

    is_torch: bool
    dtype: DType  # NO_DTYPE where there is none; the answers are then those of the exact values
    value: Number | None  # the scalar's, if the call has one


def converted(value: Number, dtype: DType) -> Number:
    """A float rounds to nearest, and an integer wraps."""
    scalar = from_plain(value)
    assert scalar is not None
    cast = cast_scalar(scalar, to_numpy(dtype))
    return float(cast) if dtype in FLOATS else int(cast)


def chips_goal(call: DeviceCall) -> Goal:
    """A scalar that wraps keeps its value here, as no program means it to wrap."""
    promoted = device_dtypes(call).promoted
    if not call.last.is_scalar:
        return Goal(False, promoted, None)
    value = call.last.value
    return Goal(False, promoted, converted(value, promoted) if promoted in FLOATS else value)


def torch_result_type(x: Argument, y: Argument) -> DType:
    """Only `y` can be a scalar."""
    if y.is_scalar:
        widened = F32 if y.dtype in FLOATS else BOOL if y.dtype == BOOL else I64
        leader, follower = x.dtype, widened
    elif x.kind is y.kind and (x.dtype in FLOATS) == (y.dtype in FLOATS):
        return promote(x.dtype, y.dtype)
    else:
        leader, follower = (y.dtype, x.dtype) if x.kind is Kind.ZERO_D else (x.dtype, y.dtype)
    if follower in FLOATS and leader not in FLOATS:
        return follower
    return promote_with_zero_d(leader, follower)


def torchs_goal(call: DeviceCall, dtype: DType | None = None) -> Goal:
    """`dtype` is `torch.result_type` of the inputs, which is by default that of a fresh torch."""
    dtype = torch_result_type(*call.inputs) if dtype is None else dtype
    if not call.last.is_scalar:
        return Goal(True, dtype, None)
    value = call.last.value
    if dtype in (F16, BF16):  # which torch reaches through float32
        value = converted(value, F32)
    return Goal(True, dtype, value if dtype in (BOOL, NO_DTYPE) else converted(value, dtype))


def default_goal(call: DeviceCall) -> Goal:
    """The chip's answers, unless it widens a float tensor for a scalar, as torch would not."""
    goal, tensor = chips_goal(call), call.first.dtype
    if call.last.is_scalar and tensor in FLOATS and goal.dtype not in (tensor, NO_DTYPE):
        return torchs_goal(call)
    return goal
