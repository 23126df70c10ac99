"""Advice for a comparison, or for a bitwise operator on two inputs.

A rewrite may give both inputs one dtype, swap them, and take a new result in place of `out`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from pyascend._dtypes import to_numpy
from pyascend._rules import units
from pyascend._rules.dtypes import BF16, NO_DTYPE, DType, holds
from pyascend._rules.operators import BY_NAME
from pyascend._rules.platforms import Platform
from pyascend._verdict.advice import (
    Advice,
    as_dtype,
    first_clean,
    is_beyond_help,
    is_clean,
    with_results,
    word_casts,
)
from pyascend._verdict.arguments import Argument, from_scalar
from pyascend._verdict.calls import DeviceCall, WrittenCall
from pyascend._verdict.common_dtype import Choice, choices, is_same, meets, nearest
from pyascend._verdict.device_dtypes import device_dtypes
from pyascend._verdict.goal import Goal, default_goal, torchs_goal


@cache
def _usable_dtypes(op: str, chip: Platform) -> frozenset[DType]:
    operator = BY_NAME[op]
    return frozenset(operator.input_dtypes(chip)) - units.aicpu_dtypes(operator, chip)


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


def _word_number(number: Any) -> str:
    return str(number) if math.isfinite(number) else f"float('{number}')"


def _word_scalar(scalar: Any, dtype: DType, in_torch: bool) -> str:
    if isinstance(scalar, np.generic):
        constructor = "ml_dtypes.bfloat16" if dtype == BF16 else f"np.{type(scalar).__name__}"
        return f"{constructor}({_word_number(scalar)})"
    if not isinstance(scalar, np.ndarray):
        return _word_number(scalar)
    if not in_torch:
        return f"a 0-d {dtype.numpy_name} tensor that holds {scalar.item()!r}"
    number = _word_number(scalar.item())
    return f"torch.tensor({number}, dtype=torch.{dtype.numpy_name}, device=a.device)"


def _with_dtype(written: WrittenCall, choice: Choice, in_torch: bool) -> Iterator[Advice]:
    dtype, (a, b) = choice.dtype, written.inputs
    casts = tuple(word_casts(written.on_device().tensors, dtype, written.chip))
    cast = Advice(written, casts, choice.risk, dtype)
    if a.is_scalar == b.is_scalar:
        yield cast._replace(call=written._replace(inputs=(as_dtype(a, dtype), as_dtype(b, dtype))))
        return
    given, tensor = (a, as_dtype(b, dtype)) if a.is_scalar else (b, as_dtype(a, dtype))
    for form in _scalar_forms(choice, in_torch):
        scalar = given if form is None else from_scalar(given.name, form)
        call = written._replace(inputs=(scalar, tensor) if a.is_scalar else (tensor, scalar))
        if not _compares_with(call.on_device(), scalar, choice):
            continue
        if form is None:
            yield cast._replace(call=call)
        else:
            step = f"pass the scalar as {_word_scalar(form, dtype, in_torch)}"
            yield cast.then(call, step, scalar=form)


def _with_swap(advice: Advice) -> Iterator[Advice]:
    yield advice
    call, mirror = advice.call, advice.call.operator.mirror
    has_scalar = any(each.is_scalar for each in call.inputs)  # which is mirrored anyway
    if mirror != call.operator.name and not has_scalar:
        swapped = call._replace(operator=BY_NAME[mirror], inputs=call.inputs[::-1])
        yield advice.then(swapped, f"write it as {mirror}(b, a)", swaps=True)


def _candidates(written: WrittenCall, goal: Goal, in_torch: bool) -> Iterator[Advice]:
    if meets(written.on_device(), goal):
        yield from with_results(Advice(written), written)
    operator, chip = written.operator, written.chip
    usable = _usable_dtypes(operator.name, chip) | _usable_dtypes(operator.mirror, chip)
    for choice in choices(written.on_device(), goal, usable):
        for cast in _with_dtype(written, choice, in_torch):
            for advice in _with_swap(cast):
                if choice.dtype in _usable_dtypes(advice.call.on_device().operator.name, chip):
                    yield from with_results(advice, written)


def find_pair_advice(
    written: WrittenCall, in_torch: bool, torch_dtype: DType | None
) -> Advice | None:
    """None if the call needs no rewrite, or none was found."""
    if is_beyond_help(written):
        return None
    call = written.on_device()
    goal = torchs_goal(call, torch_dtype) if in_torch else default_goal(call)
    if is_clean(written) and (not in_torch or meets(call, goal)):
        return None
    advice = first_clean(_candidates(written, goal, in_torch), written, goal)
    if advice is None or advice.risk or in_torch or meets(call, goal):
        return advice
    return advice._replace(text=f"{advice.text} As written, the call can give others.")
