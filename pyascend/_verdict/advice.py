"""Advice: a rewrite of a call that both the chip and pyascend take, with no AICPU stage.

pair_advice.py and mask_advice.py list the candidates, and each goes through the real checks.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pyascend._rules import units
from pyascend._rules.dtypes import DType
from pyascend._rules.entry_points import CAST
from pyascend._rules.platforms import Platform
from pyascend._verdict.arguments import Argument, new_tensor
from pyascend._verdict.calls import WrittenCall
from pyascend._verdict.device_dtypes import device_dtypes
from pyascend._verdict.first_phase import why_refused
from pyascend._verdict.stages import any_on_aicpu, list_stages


class Advice(NamedTuple):
    """A rewrite, in terms of the caller's own arguments."""

    dtype: DType | None  # that each input tensor but a mask is to have; None to leave them
    scalar: Any  # to pass instead: a Python number, a NumPy scalar or a 0-d array; or None
    swaps: bool  # call the mirrored operator, with a and b exchanged
    drops_out: bool  # take a new result: no `out`, no `dtype`, and not in place
    changes_answers: bool  # whether, on some data, they can differ from those that the text names
    text: str
    masks: tuple[str, ...] = ()  # the inputs to turn into bool, by their names
    instead: str | None = None  # the operator to call in place of masked_fill or bitwise_not


def is_clean(written: WrittenCall) -> bool:
    if written.operator is not CAST and written.own_check().is_refused:
        return False
    call = written.on_device()
    found = device_dtypes(call)
    return not any_on_aicpu(list_stages(call, found)) and why_refused(call, found) is None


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


def word_steps(steps: Iterable[str]) -> str:
    *earlier, last = steps
    text = ", ".join([*earlier, f"and {last}"]) if earlier else last
    return f"{text[0].upper()}{text[1:]}."


def word_answers(risk: str | None, *, of_torch: bool) -> str:
    if risk is None:
        return "That gives torch's answers." if of_torch else "The chip's answers do not change."
    if of_torch:
        return f"Answers can differ from torch's: {risk}."
    return f"The chip's answers can change: {risk}."
