"""Advice for the operators that use a mask, and for a cast.

A rewrite may turn masks into bool, give the values another dtype, call another operator that gives
the same answers, and take a new result in place of `out`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from pyascend._bindings.operand import describe
from pyascend._dtypes import to_numpy
from pyascend._rules import units
from pyascend._rules.dtypes import (
    BOOL,
    F16,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INPUTS,
    INTEGERS,
    PRECISION,
    UNSIGNED,
    DType,
    holds,
)
from pyascend._rules.entry_points import CAST
from pyascend._rules.operators import BY_NAME, Role
from pyascend._rules.platforms import Platform
from pyascend._verdict.advice import (
    Advice,
    as_dtype,
    first_clean,
    is_beyond_help,
    is_clean,
    with_results,
    word_casts,
    word_new_result,
)
from pyascend._verdict.arguments import Argument, from_scalar
from pyascend._verdict.calls import WrittenCall
from pyascend._verdict.common_dtype import choices, is_same, nearest
from pyascend._verdict.device_dtypes import device_dtypes
from pyascend._verdict.goal import Goal, Number, torch_result_type


def _replacing(call: WrittenCall, *arguments: Argument) -> WrittenCall:
    by_name = {argument.name: argument for argument in arguments}
    return call._replace(inputs=tuple(by_name.get(each.name, each) for each in call.inputs))


def _inputs_with(call: WrittenCall, *roles: Role) -> list[Argument]:
    pairs = zip(call.inputs, call.operator.roles, strict=True)
    return [argument for argument, role in pairs if role in roles]


# ---- Masks ----


def _word_making_bool(mask: Argument, chip: Platform) -> str:
    name, casts = mask.name, units.ai_core_casts(chip, mask.dtype)
    if mask.is_scalar:
        return f"pass {name} as True or False"
    if is_clean(WrittenCall(BY_NAME["ne"], chip, (mask, from_scalar("zero", 0)))):
        return f"replace {name} with {name} != 0"
    for wider in sorted(casts):
        if (
            wider in INPUTS
            and holds(wider, mask.dtype)
            and BOOL in units.ai_core_casts(chip, wider)
        ):
            return f"cast {name} to {wider.numpy_name} and then to bool"
    return next(word_casts([mask], BOOL, chip))


def _with_bool_masks(advice: Advice) -> Iterator[Advice]:
    """As they are, and then with one more as bool each time. Those with a slow cast come first."""
    yield advice
    written = advice.call
    masks, truths = _inputs_with(written, Role.MASK), _inputs_with(written, Role.TRUTH)
    if written.operator is CAST and written.on_device().out_dtype == BOOL:
        truths = list(written.inputs)
    slow = [t for t in truths if BOOL not in units.ai_core_casts(written.chip, t.dtype)]
    for mask in (*masks, *slow, *(truth for truth in truths if truth not in slow)):
        if mask.dtype != BOOL:
            call = _replacing(advice.call, as_dtype(mask, BOOL))
            step = _word_making_bool(mask, written.chip)
            advice = advice.then(call, step, masks=(*advice.masks, mask.name))
            yield advice


# ---- Values ----


def _goal(written: WrittenCall, in_torch: bool, torch_dtype: DType | None) -> Goal:
    """Only `where` promotes its values, so only there can torch's dtype differ from the chip's."""
    call = written.on_device()
    if call.entry_point != "SWhere":
        return Goal(in_torch, call.first.dtype, None)
    if not in_torch:
        return Goal(False, device_dtypes(call).promoted, None)
    usual = torch_result_type(*call.inputs[1:])
    return Goal(True, usual if torch_dtype is None else torch_dtype, None)


def _fits(value: Argument, dtype: DType) -> bool:
    """Whether a scalar or a fill value keeps its value in that dtype, but for a lost fraction."""
    if not value.is_scalar:
        return holds(dtype, value.dtype)
    number = value.value
    if dtype not in FLOATS and math.isfinite(number):
        number = math.trunc(number)
    return is_same(nearest(number, dtype), number)


def _with_value_dtypes(written: WrittenCall, goal: Goal) -> Iterator[Advice]:
    """As they are, and then in each other dtype of their kind, best first."""
    yield Advice(written)
    promoted = _inputs_with(written, Role.PROMOTED)
    # A scalar takes a tensor's dtype. With no tensor beside it, it becomes one itself.
    values = [value for value in promoted if not value.is_scalar] or promoted
    followers = [v for v in _inputs_with(written, Role.PROMOTED, Role.VALUE) if v not in values]
    if not values or goal.dtype == BOOL:
        return
    has_floats = goal.dtype in FLOATS or any(value.dtype in FLOATS for value in values)
    is_rounded = goal.dtype in INPUTS and not all(_fits(value, goal.dtype) for value in followers)
    tensors = [*values, *(value for value in followers if not value.is_scalar)]
    values_alone = written.on_device()._replace(inputs=tuple(as_dtype(v, v.dtype) for v in values))
    usable = written.chip.available(FLOATS if has_floats else INTEGERS)
    for dtype, _, risk in choices(values_alone, goal, usable):
        steps = tuple(word_casts([t for t in tensors if not t.is_scalar], dtype, written.chip))
        if scalars := [value for value in values if value.is_scalar]:
            names = " and ".join(scalar.name for scalar in scalars)
            steps = (f"pass {names} with the dtype {dtype.numpy_name}", *steps)
            # Their values are known, so it does not matter what else their dtypes hold.
            if goal.dtype in INPUTS and all(
                _fits(s, dtype) and _fits(s, goal.dtype) for s in scalars
            ):
                risk = None
        if is_rounded and dtype != goal.dtype:
            risk = risk or f"the other value is no longer converted to {goal.dtype.numpy_name}"
        if written.operator is CAST and dtype == written.on_device().out_dtype:
            risk = None  # the call rounds to that dtype too
        elif written.operator is CAST:
            steps = tuple(f"first {step}" for step in steps)
        call = _replacing(written, *(as_dtype(tensor, dtype) for tensor in tensors))
        yield Advice(call, steps, risk, dtype=dtype)


# ---- Other operators, and the result ----


def _word_out(call: WrittenCall) -> str:
    """The keyword that a rewritten call must keep, if it has an `out`."""
    return "" if call.out is None or call.is_in_place else ", out=out"


def _fill_as_where(advice: Advice, in_torch: bool) -> Iterator[Advice]:
    """SelectV2 has AI Core kernels for dtypes that MaskedFill lacks."""
    a, mask, value = advice.call.inputs
    if not advice.call.chip.available([a.dtype]):  # SWhere would only pass its checks
        return
    number: Number | None = None
    if value.is_scalar and a.dtype in INTEGERS and value.dtype in FLOATS:
        if not math.isfinite(value.value):
            return
        number = math.trunc(value.value)  # or `where` would promote to a float
        value = from_scalar(value.name, number) if nearest(number, a.dtype) is not None else value
    call = advice.call._replace(operator=BY_NAME["where"], inputs=(mask, value, a))
    keeps_value = value.is_scalar or value.dtype == a.dtype
    if keeps_value and device_dtypes(call.on_device()).result == a.dtype:
        operands = f"mask, {'value' if number is None else number}, a"
        if not call.is_in_place:
            written = f"where({operands}{_word_out(call)})"
        elif in_torch:  # whose out= takes no Python number, and records no gradient
            written = f"a.copy_(where({operands}))"
        else:
            written = f"where({operands}, out=a)"
        yield advice.then(call, f"write it as {written}", scalar=number)


def _not_as_xor(advice: Advice, dtype: DType) -> Advice:
    """BitwiseXor has AI Core kernels for dtypes that Invert lacks."""
    ones = 2 ** PRECISION[dtype] - 1 if dtype in UNSIGNED else -1
    inputs = (*advice.call.inputs, from_scalar("b", ones))
    call = advice.call._replace(operator=BY_NAME["bitwise_xor"], inputs=inputs)
    step = f"write it as bitwise_xor{'_' if call.is_in_place else ''}(a, {ones}{_word_out(call)})"
    return advice.then(call, step, scalar=ones)


def _with_operators(advice: Advice, original: WrittenCall, in_torch: bool) -> Iterator[Advice]:
    name, dtype = original.operator.name, original.inputs[0].dtype
    if name != "bitwise_not" or advice.dtype is None:  # a wider dtype has more bits to invert
        yield advice
    if name == "masked_fill":
        yield from _fill_as_where(advice, in_torch)
    elif name == "bitwise_not" and dtype in INTEGERS:
        yield _not_as_xor(advice, dtype)


def _cast_results(advice: Advice, original: WrittenCall) -> Iterator[Advice]:
    """As `with_results`, for a cast. Its new result keeps the dtype, unless that is float64."""
    yield advice
    stored, source = original.on_device().out_dtype, advice.call.inputs[0].dtype
    assert stored is not None
    dtype, step, risk = stored, word_new_result(original, stored), None
    if stored == F64:
        dtype, step = F32, "cast to float32 instead"
        risk = None if holds(F32, source) else f"float32 does not hold every {source.numpy_name}"
    call = advice.call._replace(out=None, new_dtype=describe(to_numpy(dtype), (), (), None, 0))
    yield advice.then(call, step, risk, drops_out=True)
    if source in FLOATS and stored == I64 and not advice.steps:  # which the old chips lack
        call = _replacing(advice.call, as_dtype(advice.call.inputs[0], I32))
        if I32 in units.ai_core_casts(call.chip, source):
            risk = None if source == F16 else "int32 does not hold every int64"
            yield advice.then(call, "first cast a to int32", risk, dtype=I32)


def _candidates(written: WrittenCall, goal: Goal) -> Iterator[Advice]:
    """Those that change least come first."""
    results = _cast_results if written.operator is CAST else with_results
    for cast in _with_value_dtypes(written, goal):
        for masked in _with_bool_masks(cast):
            for advice in results(masked, written):
                yield from _with_operators(advice, written, goal.is_torch)


def find_mask_advice(
    written: WrittenCall, in_torch: bool, torch_dtype: DType | None
) -> Advice | None:
    """None if the call needs no rewrite, or none was found."""
    if is_clean(written) or is_beyond_help(written):
        return None
    goal = _goal(written, in_torch, torch_dtype)
    return first_clean(_candidates(written, goal), written, goal)
