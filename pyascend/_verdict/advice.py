"""Advice: a rewrite of a call that both the chip and pyascend take, with no AICPU stage.

pair_advice.py and mask_advice.py list the candidates, and each goes through the real checks here.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pyascend._rules import units
from pyascend._rules.dtypes import BOOL_AND_INTEGERS, INPUTS, NO_DTYPE, DType, holds
from pyascend._rules.entry_points import CAST
from pyascend._rules.platforms import Platform
from pyascend._verdict.arguments import Argument, new_tensor
from pyascend._verdict.calls import WrittenCall
from pyascend._verdict.device_dtypes import device_dtypes
from pyascend._verdict.first_phase import shape_refusal, why_refused
from pyascend._verdict.goal import Goal
from pyascend._verdict.stages import any_on_aicpu, list_stages


class Advice(NamedTuple):
    """A rewritten call, and the changes that lead to it from the caller's own."""

    call: WrittenCall
    steps: tuple[str, ...] = ()  # the changes, in words
    risk: str | None = None  # why its answers can differ from the goal's, if they can
    dtype: DType | None = None  # that each input tensor but a mask is to have; None to leave them
    scalar: Any = None  # to pass instead: a Python number, a NumPy scalar or a 0-d array
    masks: tuple[str, ...] = ()  # the inputs to turn into bool, by their names
    swaps: bool = False  # call the mirrored operator, with a and b exchanged
    drops_out: bool = False  # take a new result: no `out`, no `dtype`, and not in place
    text: str = ""  # only the candidate that is chosen gets one

    def then(self, call: WrittenCall, step: str, risk: str | None = None, **changes: Any) -> Advice:
        steps = (*self.steps, step)
        return self._replace(call=call, steps=steps, risk=self.risk or risk, **changes)


def is_clean(written: WrittenCall) -> bool:
    if written.operator is not CAST and written.own_check().is_refused:
        return False
    call = written.on_device()
    found = device_dtypes(call)
    return not any_on_aicpu(list_stages(call, found)) and why_refused(call, found) is None


def is_beyond_help(written: WrittenCall) -> bool:
    """Whether the inputs have a fault that no dtype cures."""
    allowed = BOOL_AND_INTEGERS if written.operator.is_bitwise else INPUTS
    if any(each.dtype not in allowed or each.operand.why_unsound_now() for each in written.inputs):
        return True
    call = written.on_device()
    if call.operator is CAST and call.out_dtype not in INPUTS:
        return True
    return shape_refusal(call._replace(out=None)) is not None


# ---- Changes that suit any operator ----


def as_dtype(argument: Argument, dtype: DType) -> Argument:
    """The tensor that a cast gives."""
    if argument.dtype == dtype and not argument.is_scalar:
        return argument
    return new_tensor(argument.name, dtype, argument.shape)


def word_casts(tensors: Iterable[Argument], dtype: DType, chip: Platform) -> Iterator[str]:
    changed = [tensor for tensor in tensors if tensor.dtype != dtype]
    slow = [t.name for t in changed if dtype not in units.ai_core_casts(chip, t.dtype)]
    if fast := [tensor.name for tensor in changed if tensor.name not in slow]:
        yield f"cast {' and '.join(fast)} to {dtype.numpy_name}"
    if slow:
        yield (
            f"create {' and '.join(slow)} in {dtype.numpy_name} from the start (a cast to it "
            "would itself run on the AICPU)"
        )


def word_new_result(original: WrittenCall, dtype: DType) -> str:
    instead = "computing in place" if original.is_in_place else "passing out or dtype"
    return f"take a new {dtype.numpy_name} result instead of {instead}"


def _result_dtype(call: WrittenCall) -> DType:
    """Before any cast to `out`."""
    own = call.operator.result
    return device_dtypes(call.on_device()).result if own is None else own


def with_results(advice: Advice, original: WrittenCall) -> Iterator[Advice]:
    """With the result where the caller put it, and then with a new one."""
    # In place, the tensor that is written must remain the first input.
    if not original.is_in_place or advice.call.inputs[0] is original.inputs[0]:
        yield advice
    stored, computed = original.on_device().out_dtype, _result_dtype(original)
    if stored is not None:
        call = advice.call._replace(out=None, new_dtype=None)
        is_narrowed = stored in INPUTS and (computed == NO_DTYPE or not holds(stored, computed))
        risk = f"they are no longer cast to {stored.numpy_name}" if is_narrowed else None
        step = word_new_result(original, _result_dtype(call))
        yield advice.then(call, step, risk, drops_out=True)


# ---- The choice, and its words ----


def word_answers(risk: str | None, *, of_torch: bool) -> str:
    if risk is None:
        return "That gives torch's answers." if of_torch else "The chip's answers do not change."
    if of_torch:
        return f"Answers can differ from torch's: {risk}."
    return f"The chip's answers can change: {risk}."


def first_clean(candidates: Iterable[Advice], original: WrittenCall, goal: Goal) -> Advice | None:
    """With its text."""
    advice = next((each for each in candidates if each.steps and is_clean(each.call)), None)
    if advice is None:
        return None
    *earlier, last = advice.steps
    steps = ", ".join([*earlier, f"and {last}"]) if earlier else last
    sentences = [f"{steps[0].upper()}{steps[1:]}."]
    before, after = _result_dtype(original), _result_dtype(advice.call)
    if goal.is_torch and original.operator.result is None:  # there, only a cast changes the dtype
        before, after = goal.dtype, goal.dtype if advice.dtype is None else advice.dtype
    if original.on_device().out_dtype is None and after != before:
        sentences.append(f"The result is then {after.numpy_name}.")
    sentences.append(word_answers(advice.risk, of_torch=goal.is_torch))
    return advice._replace(text=" ".join(sentences))
