"""The dtypes that a rewrite could give both inputs, and whether each gives the goal's answers."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from pyascend._dtypes import to_numpy
from pyascend._rules import dtypes, units
from pyascend._rules.dtypes import FLOATS, NO_DTYPE, PRECISION, SIGNED, DType, holds
from pyascend._rules.operators import Operator
from pyascend._verdict.calls import DeviceCall
from pyascend._verdict.goal import Goal, Number, chips_goal, converted

# Where all else is equal, the dtypes that models use most come first.
_USUAL = (dtypes.I32, dtypes.I64, dtypes.F32, dtypes.F16, dtypes.BF16)
_PREFERRED = (*_USUAL, *(dtype for dtype in dtypes.INPUTS if dtype not in _USUAL))

# If t is the largest value of x's dtype that is at most s, then x > s exactly where x > t, and
# x <= s exactly where x <= t. The other two orderings need the smallest that is at least s.
_ROUND_TOWARDS = {"gt": -math.inf, "le": -math.inf, "lt": math.inf, "ge": math.inf}


class Choice(NamedTuple):
    dtype: DType
    value: Number | None  # the scalar's in that dtype, if the call has a scalar
    risk: str | None  # why the answers can differ from the goal's, if they can


def is_same(x: Number | None, y: Number) -> bool:
    return x is not None and (x == y or (math.isnan(x) and math.isnan(y)))


def nearest(value: Number, dtype: DType) -> Number | None:
    """Rounded to a float dtype as the chip would. Other dtypes must hold it, or this is None."""
    if dtype in FLOATS:
        return converted(value, dtype)
    end = 1 << PRECISION[dtype]
    lowest = -end if dtype in SIGNED else 0
    return int(value) if lowest <= value < end and value == int(value) else None


def _equivalent(operator: Operator, value: Number, dtype: DType) -> Number | None:
    """A value of `dtype` that gives the same answer as `value` for every element of that dtype."""
    rounded = nearest(value, dtype)
    if is_same(rounded, value):
        return rounded
    direction = _ROUND_TOWARDS.get(operator.name)
    if direction is None or not math.isfinite(value):
        return None
    if dtype not in FLOATS:
        return nearest(math.ceil(value) if direction > 0 else math.floor(value), dtype)
    assert rounded is not None
    if (rounded > value) == (direction > 0):
        return rounded
    as_dtype = to_numpy(dtype).type
    with np.errstate(all="ignore"):
        return float(np.nextafter(as_dtype(rounded), as_dtype(direction)))


def _lossy_cast(call: DeviceCall, dtype: DType, value: Number | None) -> str | None:
    """How an input tensor's cast to `dtype` can affect an answer, if it can."""
    # Only large integers round in a float, and they stay on their side of a small scalar.
    is_small = value is not None and dtype in FLOATS and abs(value) < 2 ** PRECISION[dtype]
    for tensor in call.tensors:
        if not holds(dtype, tensor.dtype) and not (is_small and tensor.dtype not in FLOATS):
            return f"{dtype.numpy_name} does not hold every {tensor.dtype.numpy_name}"
    return None


def _loss_in_goal(call: DeviceCall, goal: Goal) -> str | None:
    """What the goal's own casts lose, and another dtype would not."""
    if goal.dtype == NO_DTYPE:
        return None
    if goal.value is not None and not is_same(nearest(goal.value, goal.dtype), goal.value):
        return f"the scalar now wraps in {goal.dtype.numpy_name}"
    if cause := _lossy_cast(call, goal.dtype, goal.value):
        who = "torch" if goal.is_torch else "the call now"
        return f"{who} computes in {goal.dtype.numpy_name}, and {cause}"
    return None


def meets(call: DeviceCall, goal: Goal) -> bool:
    """Whether the chip gives the goal's answers for all data, with the call as it stands."""
    present = chips_goal(call)
    if not goal.is_torch or not call.operator.compares:
        return True
    if present.dtype != goal.dtype and (_loss_in_goal(call, present) or _loss_in_goal(call, goal)):
        return False
    if present.value is None or goal.value is None:
        return True
    if present.dtype not in FLOATS and present.dtype == goal.dtype:  # so both wrap alike
        return True
    if is_same(present.value, goal.value):
        return True
    now, wanted = (
        _equivalent(call.operator, x, call.first.dtype) for x in (present.value, goal.value)
    )
    return wanted is not None and is_same(now, wanted)


def _choose(call: DeviceCall, dtype: DType, value: Number | None) -> Choice | None:
    if value is None:
        return Choice(dtype, None, _lossy_cast(call, dtype, None))
    if dtype in FLOATS and (risk := _lossy_cast(call, dtype, value)):
        return Choice(dtype, nearest(value, dtype), risk)  # then the plainest value will do
    if (moved := _equivalent(call.operator, value, dtype)) is not None:
        return Choice(dtype, moved, _lossy_cast(call, dtype, moved))
    if dtype in FLOATS:
        return Choice(dtype, nearest(value, dtype), f"the scalar rounds in {dtype.numpy_name}")
    return None


def _casts(call: DeviceCall, dtype: DType) -> tuple[int, int]:
    """How many inputs need a cast on the AICPU to reach `dtype`, and how many need any."""
    sources = [tensor.dtype for tensor in call.tensors if tensor.dtype != dtype]
    slow = sum(dtype not in units.ai_core_casts(call.chip, source) for source in sources)
    return slow, len(sources)


def choices(call: DeviceCall, goal: Goal, usable: Collection[DType]) -> Iterator[Choice]:
    """Best first: those that give the goal's answers, by their casts; then the most precise."""
    loss_in_goal = _loss_in_goal(call, goal)
    has_floats = any(tensor.dtype in FLOATS for tensor in call.tensors)
    fitting = (d for d in _PREFERRED if d in usable and (d in FLOATS or not has_floats))
    exact, lossy = [], []
    for dtype in sorted(fitting, key=lambda dtype: _casts(call, dtype)):
        if (choice := _choose(call, dtype, goal.value)) is None:
            continue
        if dtype == goal.dtype:  # these are the goal's own casts
            yield choice._replace(risk=None)
        elif choice.risk:
            lossy.append(choice)
        elif loss_in_goal:
            exact.append(choice._replace(risk=loss_in_goal))
        else:
            yield choice
    yield from exact
    yield from sorted(lossy, key=lambda choice: -PRECISION[choice.dtype])
