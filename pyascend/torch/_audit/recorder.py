"""Holds a call against each chip, and turns what that finds into a report's events."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import torch

from pyascend._report.events import (
    MAX_VARIANTS,
    Event,
    Hazard,
    Occurrence,
    SeveralScalars,
    Site,
    Unchecked,
)
from pyascend._report.places import Place
from pyascend._rules.platforms import Platform
from pyascend.torch._audit import messages
from pyascend.torch._audit.chip import chip_answers, judge
from pyascend.torch._audit.messages import Case
from pyascend.torch._audit.npu_call import NpuCall
from pyascend.torch._audit.origins import ForwardCall


class Line(NamedTuple):
    """Where the running call comes from."""

    place: Place
    caller: Place | None
    forward: ForwardCall | None  # if the call is part of its derivative
    is_ignored: bool

    def site(self, op: str) -> Site:
        forward = self.forward
        origin = (forward.operator, *forward.place) if forward and forward.place else None
        return Site(self.place, op, origin)


def _found(kind: str, case: Case, line: Line) -> Occurrence:
    call, site = case.call, line.site(case.call.name)
    return Occurrence(kind, case.chip.name, site, line.caller, call.elements(), str(call))


def _differences(theirs: torch.Tensor, chips: torch.Tensor) -> torch.Tensor | None:
    """Where two results differ, if they do. A NaN equals a NaN here."""
    if torch.equal(theirs, chips):
        return None
    differs = (theirs != chips) & ((theirs == theirs) | (chips == chips))
    return differs if differs.any() else None


class Recorder:
    def __init__(self, record: Callable[[Event], None]) -> None:
        self.record, self._record_once = record, cache(record)
        self._worded_variants: dict[object, set[str]] = defaultdict(set)  # of each finding
        self._first_scalars: dict[Site, str] = {}

    def finding(self, occurrence: Occurrence, word: Callable[[], list[str]]) -> None:
        """Only a variant's first call is worded, since finding advice is slow."""
        worded = self._worded_variants[occurrence.finding_key]
        if occurrence.variant not in worded and len(worded) < MAX_VARIANTS:
            occurrence = occurrence._replace(sentences=tuple(word()))
            worded.add(occurrence.variant)
        self.record(occurrence)

    def unchecked(self, what: str, line: Line) -> None:
        if not line.is_ignored:
            self._record_once(Unchecked(f"Not checked, at {line.caller or line.place}: {what}."))

    def _check_judgement(self, case: Case, line: Line) -> None:
        call, chip, judgement, _ = case
        if judgement.refusal:
            self.finding(_found("refused", case, line), partial(messages.word_refused, case))
        if judgement.on_aicpu:
            self.finding(_found("aicpu", case, line), partial(messages.word_aicpu, case))
        if judgement.is_unlisted:
            omitted = messages.omitted_operator(case)
            occurrence = _found("unlisted", case, line)._replace(omitted=omitted)
            self.finding(occurrence, partial(messages.word_unlisted, case))
        if judgement.hit_condition and call.hits is None:
            self.unchecked(judgement.hit_condition.removesuffix("."), line)
        for hazard in judgement.hazards:
            self._record_once(Hazard(hazard, chip.name, line.site(call.name)))

    def check_call(self, call: NpuCall, line: Line, chips: tuple[Platform, ...]) -> list[Case]:
        """Before torch runs it. Returns the cases for `check_answers`."""
        site = line.site(call.name)
        # As text, in which a NaN equals itself.
        scalars = repr([x for x in call.inputs if not isinstance(x, torch.Tensor)])
        if self._first_scalars.setdefault(site, scalars) != scalars:
            self._record_once(SeveralScalars(site))
        cases = [Case(call, chip, judge(call, chip), line.forward) for chip in chips]
        for case in cases:
            self._check_judgement(case, line)

        cases = [case for case in cases if case.judgement.may_differ]
        if cases and not call.has_data:
            self.unchecked(f"the answers of {call.name}, on meta or fake tensors", line)
            return []
        if cases and call.out is not None:  # the call may overwrite its inputs
            inputs = tuple(x.clone() if isinstance(x, torch.Tensor) else x for x in call.inputs)
            return [case._replace(call=replace(call, inputs=inputs)) for case in cases]
        return cases

    def check_answers(self, case: Case, line: Line, result: torch.Tensor) -> None:
        answers = chip_answers(case.call, case.chip)
        if answers is not None and (differs := _differences(result, answers)) is not None:
            count = int(differs.count_nonzero())
            occurrence = _found("differs", case, line)._replace(differing_elements=count)
            self.finding(occurrence, partial(messages.word_differs, case, differs, result, answers))
