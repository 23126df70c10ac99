"""Holds one call against each chip: is it refused, on the AICPU, unlisted or answered otherwise?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch

from pyascend._report.events import Hazard, Occurrence, Sighting
from pyascend._rules.platforms import Platform
from pyascend.torch._audit import messages
from pyascend.torch._audit.chip import (
    chip_answers,
    equal_uses_aicpu,
    examine_call,
    may_differ,
    signature,
    why_refused,
)
from pyascend.torch._audit.messages import Case
from pyascend.torch._audit.npu_call import NpuCall
from pyascend.torch._audit.recorder import Line, Recorder

_MAX_UNEVENTFUL_CALLS = 256
_uneventful_calls: set[object] = set()  # most of a program's calls repeat one of these


def _with_inputs_copied(call: NpuCall) -> NpuCall:
    inputs = (x.clone() if isinstance(x, torch.Tensor) else x for x in call.inputs)
    return replace(call, inputs=tuple(inputs))


def _differences(theirs: torch.Tensor, chips: torch.Tensor) -> torch.Tensor | None:
    """Where two results differ, if they do. A NaN equals a NaN here."""
    if torch.equal(theirs, chips):
        return None
    differs = (theirs != chips) & ((theirs == theirs) | (chips == chips))
    return differs if differs.any() else None


def _is_uneventful(case: Case) -> bool:
    """Whether there is nothing to report, whatever the data."""
    call, _, examination, _ = case
    if why_refused(call, examination) or examination.uses_aicpu or examination.is_unlisted:
        return False
    has_remark = examination.hit_condition or any(examination.hazards())
    return not (has_remark or may_differ(call, examination))


def _check_verdict(recorder: Recorder, case: Case, sighting: Sighting) -> bool:
    """Returns whether the chip takes the call."""
    call, chip, examination, _ = case

    def add(kind: str, word: Callable[[Case], list[str]], omitted: str | None = None) -> None:
        occurrence = Occurrence(kind, chip.name, sighting, str(call), omitted=omitted)
        recorder.finding(occurrence, partial(word, case))

    if (refusal := why_refused(call, examination)) is not None:
        add("refused", partial(messages.word_refused, refusal=refusal))
        return False
    if examination.uses_aicpu:
        add("aicpu", messages.word_aicpu)
    if examination.is_unlisted:
        add("unlisted", messages.word_unlisted, messages.omitted_operator(case))
    if call.hits is None and examination.hit_condition:
        recorder.unchecked(examination.hit_condition.removesuffix("."))
    for hazard in examination.hazards():
        recorder.once(Hazard(hazard.text, chip.name, sighting.site))
    return True


def check_call(
    recorder: Recorder, call: NpuCall, line: Line, chips: tuple[Platform, ...]
) -> list[Case]:
    """Before torch runs it. Returns the cases for `check_answers`."""
    sighting = line.sighting(call.name, call.elements())
    recorder.scalars(sighting.site, [x for x in call.inputs if not isinstance(x, torch.Tensor)])
    key = signature(call), *(chip.name for chip in chips)
    if key in _uneventful_calls:
        return []
    cases = [Case(call, chip, examine_call(call, chip), line.forward) for chip in chips]
    if all(map(_is_uneventful, cases)):
        if len(_uneventful_calls) >= _MAX_UNEVENTFUL_CALLS:
            _uneventful_calls.clear()
        _uneventful_calls.add(key)
        return []
    accepted = [case for case in cases if _check_verdict(recorder, case, sighting)]
    accepted = [case for case in accepted if may_differ(call, case.examination)]
    if not accepted:
        return []
    if not call.has_data:
        recorder.unchecked(f"the answers of {call.name}, on meta or fake tensors")
        return []
    if call.out is not None:  # the call may overwrite its inputs
        call = _with_inputs_copied(call)
    return [case._replace(call=call) for case in accepted]


def check_equal(recorder: Recorder, call: NpuCall, line: Line, chips: tuple[Platform, ...]) -> None:
    """`torch.equal`, for which there is no verdict. `call` is `==` on its operands."""
    for chip in chips:
        if equal_uses_aicpu(call, chip):
            sighting = line.sighting(call.name, call.elements())
            occurrence = Occurrence("aicpu", chip.name, sighting, str(call))
            recorder.finding(occurrence, partial(messages.word_equal_on_aicpu, call, chip))


def check_answers(recorder: Recorder, case: Case, line: Line, result: torch.Tensor) -> None:
    call, chip = case.call, case.chip
    answers = chip_answers(call, chip)
    if answers is not None and (differs := _differences(result, answers)) is not None:
        sighting, count = line.sighting(call.name, call.elements()), int(differs.count_nonzero())
        occurrence = Occurrence("differs", chip.name, sighting, str(call), differing_elements=count)
        recorder.finding(occurrence, partial(messages.word_differs, case, differs, result, answers))
