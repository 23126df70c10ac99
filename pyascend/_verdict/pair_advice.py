"""Advice for a comparison, or for a bitwise operator on two inputs.

A rewrite may give both inputs one dtype, swap them, and take a new result in place of `out`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pyascend._dtypes import to_numpy
from pyascend._rules import units
from pyascend._rules.dtypes import BF16, FLOATS, INPUTS, NO_DTYPE, DType, holds
from pyascend._rules.operators import BY_NAME
from pyascend._rules.platforms import Platform
from pyascend._verdict.advice import (
    Advice,
    as_dtype,
    is_clean,
    word_answers,
    word_casts,
    word_new_result,
    word_steps,
)
from pyascend._verdict.arguments import Argument, from_scalar
from pyascend._verdict.calls import DeviceCall, WrittenCall
from pyascend._verdict.common_dtype import Choice, choices, is_same, meets, nearest
from pyascend._verdict.device_dtypes import device_dtypes
from pyascend._verdict.first_phase import shape_refusal
from pyascend._verdict.goal import Goal, default_goal, torchs_goal


class _Rewrite(NamedTuple):
    call: WrittenCall
    choice: Choice | None = None
    scalar: Any = None
    swaps: bool = False
    drops_out: bool = False


@cache
def _usable_dtypes(op: str, chip: Platform) -> frozenset[DType]:
    operator = BY_NAME[op]
    return frozenset(operator.input_dtypes(chip)) - units.aicpu_dtypes(operator, chip)


# ---- The candidates ----


def _scalar_forms(choice: Choice, in_torch: bool) -> Iterator[Any]:
    """The ways to pass the scalar, simplest first. None leaves it as it is."""
    typed = to_numpy(choice.dtype).type(choice.value)
    yield None
    yield choice.value if in_torch else typed  # torch widens every scalar to 64 bits
    yield np.array(typed)


def _compares_with(call: DeviceCall, scalar: Argument, choice: Choice) -> bool:
    """Whether the chip's promotion leaves both the tensor and the chosen value as they are."""
    assert choice.value is not None
    promoted = device_dtypes(call).promoted
    if promoted == NO_DTYPE or not holds(promoted, choice.dtype):
        return False
    return is_same(nearest(scalar.value, promoted), choice.value)


def _with_dtype(written: WrittenCall, choice: Choice, in_torch: bool) -> Iterator[_Rewrite]:
    a, b = written.inputs
    if a.is_scalar == b.is_scalar:
        cast = as_dtype(a, choice.dtype), as_dtype(b, choice.dtype)
        yield _Rewrite(written._replace(inputs=cast), choice)
        return
    tensor = as_dtype(b if a.is_scalar else a, choice.dtype)
    for form in _scalar_forms(choice, in_torch):
        scalar = a if a.is_scalar else b
        if form is not None:
            scalar = from_scalar(scalar.name, form)
        call = written._replace(inputs=(scalar, tensor) if a.is_scalar else (tensor, scalar))
        if _compares_with(call.on_device(), scalar, choice):
            yield _Rewrite(call, choice, form)


def _with_swap(rewrite: _Rewrite) -> Iterator[_Rewrite]:
    yield rewrite
    call = rewrite.call
    has_scalar = any(each.is_scalar for each in call.inputs)  # which is mirrored anyway
    if call.operator.mirror != call.operator.name and not has_scalar:
        swapped = call._replace(operator=BY_NAME[call.operator.mirror], inputs=call.inputs[::-1])
        yield rewrite._replace(call=swapped, swaps=True)


def _with_out(rewrite: _Rewrite, original: WrittenCall) -> Iterator[_Rewrite]:
    call = rewrite.call
    if not original.is_in_place or call.inputs[0] is original.inputs[0]:
        yield rewrite
    if call.out is not None or call.new_dtype is not None:
        yield rewrite._replace(call=call._replace(out=None, new_dtype=None), drops_out=True)


def _rewrites(written: WrittenCall, goal: Goal, in_torch: bool) -> Iterator[_Rewrite]:
    if meets(written.on_device(), goal):
        yield from _with_out(_Rewrite(written), written)
    operator, chip = written.operator, written.chip
    usable = _usable_dtypes(operator.name, chip) | _usable_dtypes(operator.mirror, chip)
    for choice in choices(written.on_device(), goal, usable):
        for cast in _with_dtype(written, choice, in_torch):
            for rewrite in _with_swap(cast):
                if choice.dtype in _usable_dtypes(rewrite.call.on_device().operator.name, chip):
                    yield from _with_out(rewrite, written)


def _is_beyond_help(written: WrittenCall) -> bool:
    """Whether the inputs have a fault that no dtype cures."""
    for argument in written.inputs:
        if argument.dtype not in INPUTS or argument.operand.why_unsound_now():
            return True
        if argument.dtype in FLOATS and not written.operator.compares:
            return True
    return shape_refusal(written.on_device()._replace(out=None)) is not None


# ---- The words ----


def _word_scalar(scalar: Any, dtype: DType, in_torch: bool) -> str:
    if isinstance(scalar, np.ndarray):
        where = " on the device" if in_torch else ""
        return f"a 0-d {dtype.numpy_name} tensor{where} that holds {scalar.item()!r}"
    if not isinstance(scalar, np.generic):
        return repr(scalar)
    constructor = "ml_dtypes.bfloat16" if dtype == BF16 else f"np.{type(scalar).__name__}"
    digits = str(scalar) if math.isfinite(scalar.item()) else f"float('{scalar}')"
    return f"{constructor}({digits})"


def _list_steps(original: WrittenCall, rewrite: _Rewrite, in_torch: bool) -> Iterator[str]:
    if rewrite.choice is not None:
        dtype = rewrite.choice.dtype
        yield from word_casts(original.on_device().tensors, dtype, original.chip)
        if rewrite.scalar is not None:
            yield f"pass the scalar as {_word_scalar(rewrite.scalar, dtype, in_torch)}"
    if rewrite.swaps:
        yield f"write it as {rewrite.call.operator.name}(b, a)"
    if rewrite.drops_out:
        yield word_new_result(original, device_dtypes(rewrite.call.on_device()).result)


def _risk(original: WrittenCall, rewrite: _Rewrite) -> str | None:
    if rewrite.choice is not None and rewrite.choice.risk:
        return rewrite.choice.risk
    stored = original.on_device().out_dtype
    if rewrite.drops_out and not original.operator.compares and stored in INPUTS:
        assert stored is not None
        before = device_dtypes(original.on_device()).result
        if before == NO_DTYPE or not holds(stored, before):
            return f"they are no longer cast to {stored.numpy_name}"
    return None


def _as_advice(original: WrittenCall, rewrite: _Rewrite, goal: Goal, in_torch: bool) -> Advice:
    text = word_steps(_list_steps(original, rewrite, in_torch))
    if not original.operator.compares and original.on_device().out_dtype is None:
        result = device_dtypes(rewrite.call.on_device()).result
        text += f" The result is then {result.numpy_name}."
    risk = _risk(original, rewrite)
    text += f" {word_answers(risk, of_torch=goal.is_torch)}"
    if not risk and not in_torch and not meets(original.on_device(), goal):
        text += " As written, the call can give others."
    dtype = None if rewrite.choice is None else rewrite.choice.dtype
    return Advice(dtype, rewrite.scalar, rewrite.swaps, rewrite.drops_out, bool(risk), text)


def find_pair_advice(
    written: WrittenCall, in_torch: bool, torch_dtype: DType | None
) -> Advice | None:
    """None if the call needs no rewrite, or none was found."""
    if (was_clean := is_clean(written)) and not in_torch:
        return None
    if _is_beyond_help(written):
        return None
    call = written.on_device()
    goal = torchs_goal(call, torch_dtype) if in_torch else default_goal(call)
    if was_clean and meets(call, goal):
        return None
    for rewrite in _rewrites(written, goal, in_torch):
        if is_clean(rewrite.call) and any(_list_steps(written, rewrite, in_torch)):
            return _as_advice(written, rewrite, goal, in_torch)
    return None
