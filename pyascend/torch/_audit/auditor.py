"""Watches a program's comparisons, mask operators and conversions, and holds each against chips."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from types import FrameType
from typing import Any

import torch

from pyascend._rules.dtypes import BF16
from pyascend._rules.platforms import Platform
from pyascend.torch._audit import messages, origins
from pyascend.torch._audit.chip import chip_answers, examine_call, find_chip, why_refused
from pyascend.torch._audit.composites import is_cpu_only
from pyascend.torch._audit.eager_backend import COMPILES_UNDER_MODES, eager_kernels
from pyascend.torch._audit.finding import Origin, Site
from pyascend.torch._audit.interceptor import AtenCall, Interceptor, unseen_by_other_modes
from pyascend.torch._audit.messages import Case
from pyascend.torch._audit.npu_call import CAST, NpuCall, is_hosts_data
from pyascend.torch._audit.places import (
    Patterns,
    calling_frame,
    launching_frame,
    place_of,
    users_place,
)
from pyascend.torch._audit.report import Report, Sighting
from pyascend.torch._audit.threads import following_threads

_DEFAULT_CHIPS = ("Ascend910B", "Ascend950")


class _NewData(threading.local):
    """`torch.tensor(array, dtype=...)` wraps the array and then converts it, always on the CPU."""

    last: tuple[int, int, int] | None = None

    @staticmethod
    def _identify(tensor: torch.Tensor, frame: FrameType) -> tuple[int, int, int]:
        return tensor._cdata, id(frame), frame.f_lasti

    def note(self, tensor: torch.Tensor) -> None:
        self.last = self._identify(tensor, calling_frame())

    def is_converted_by(self, call: NpuCall, frame: FrameType) -> bool:
        return call.op == CAST and self.last == self._identify(call.inputs[0], frame)


def _needs_bf16(aten: AtenCall, call: NpuCall | None) -> bool:
    """A bfloat16 checkpoint that is loaded in another dtype never reaches the NPU."""
    if call is not None and call.dtype is torch.bfloat16:
        return True
    tensors = [x for x in aten.arguments(torch.Tensor) if x.dtype is torch.bfloat16]
    if not tensors or aten.traits.name == "set":  # which only points a tensor at loaded data
        return False
    only_moves = aten.traits.is_view or (aten.traits.name in ("_to_copy", "copy") and call is None)
    return not (only_moves and all(map(is_hosts_data, tensors)))


def _with_inputs_copied(call: NpuCall) -> NpuCall:
    inputs = (x.clone() if isinstance(x, torch.Tensor) else x for x in call.inputs)
    return replace(call, inputs=tuple(inputs))


def _differences(theirs: torch.Tensor, chips: torch.Tensor) -> torch.Tensor | None:
    """Where two results differ, if they do. A NaN equals a NaN here."""
    if torch.equal(theirs, chips):
        return None
    differs = (theirs != chips) & ((theirs == theirs) | (chips == chips))
    return differs if differs.any() else None


class _Auditor(Interceptor):
    def __init__(self, chips: tuple[Platform, ...], ignored: Patterns, report: Report) -> None:
        super().__init__()
        self.chips, self.ignored, self.report = chips, ignored, report
        self.chips_without_bf16 = [chip for chip in chips if not chip.available([BF16])]
        self.new_data = _NewData()

    def note_child_process(self) -> None:
        frame = launching_frame()
        self.report._note_child_process(users_place(frame) or place_of(frame))

    def intercept(self, aten: AtenCall) -> Any:
        origins.attach_waiting_note()
        chips = self.chips
        call = aten.on_an_npu()
        if self.chips_without_bf16 and _needs_bf16(aten, call):
            self._refuse_bf16(aten, call)
            chips = tuple(chip for chip in chips if chip not in self.chips_without_bf16)
        is_hidden = call is not None and is_cpu_only()
        result = aten.run() if call is None or is_hidden else self._run_checked(aten, call, chips)
        if aten.traits.name == "lift_fresh":
            self.new_data.note(result)
        origins.note_forward_call(aten, result, is_hidden)
        return result

    def _sight(self, op: str, elements: int, frame: FrameType, forward: Any) -> Sighting | None:
        """None if the user has asked to ignore it."""
        place, caller = place_of(frame), users_place(frame)
        if self.ignored.match(place, caller, forward and forward.place):
            return None
        origin = Origin(forward.operator, *forward.place) if forward and forward.place else None
        return Sighting(Site(*place, op, origin), caller, elements)

    def _refuse_bf16(self, aten: AtenCall, call: NpuCall | None) -> None:
        name = aten.traits.name
        tensors = aten.arguments(torch.Tensor)
        elements = max((x.numel() for x in tensors if not x._has_symbolic_sizes_strides), default=0)
        frame = calling_frame()
        op = name if call is None else call.op
        if sighting := self._sight(op, elements, frame, origins.find_forward_call(frame)):
            for chip in self.chips_without_bf16:
                word = partial(messages.word_no_bf16, name if call is None else str(call))
                self.report._add("refused", chip.name, sighting, word, by_line=False)

    def _run_checked(self, aten: AtenCall, call: NpuCall, chips: tuple[Platform, ...]) -> Any:
        frame = calling_frame()
        forward = origins.find_forward_call(frame)
        if (forward and forward.is_cpu_only) or self.new_data.is_converted_by(call, frame):
            return aten.run()
        sighting = self._sight(call.op, call.elements() if call.is_modelled else 0, frame, forward)
        self.report._count_call(is_ignored=sighting is None, is_modelled=call.is_modelled)
        if sighting is None or not call.is_modelled or call.shape is None:
            return aten.run()

        with unseen_by_other_modes():
            cases = [Case(call, chip, examine_call(call, chip), forward) for chip in chips]
            accepted = [case for case in cases if self._check_verdict(case, sighting)]
            if not (call.gives_result and call.converts_values):
                accepted = []
            elif accepted and not call.has_data:
                self.report._count_call_without_data()
                accepted = []
            elif accepted and call.out is not None:  # the call may overwrite them
                call = _with_inputs_copied(call)
        result = aten.run()
        with unseen_by_other_modes():
            for case in accepted:
                self._check_answers(case._replace(call=call), sighting, result)
        return result

    def _check_verdict(self, case: Case, sighting: Sighting) -> bool:
        """Returns whether the chip takes the call."""
        examination = case.examination
        add = partial(self.report._add, chip=case.chip.name, sighting=sighting)
        if (refusal := why_refused(case.call, examination)) is not None:
            add("refused", word=partial(messages.word_refused, case, refusal))
            return False
        if examination.uses_aicpu:
            add("aicpu", word=partial(messages.word_aicpu, case))
        if examination.is_unlisted:
            word = partial(messages.word_unlisted, case)
            add("unlisted", word=word, omitted=messages.omitted_operator(case))
        return True

    def _check_answers(self, case: Case, sighting: Sighting, result: torch.Tensor) -> None:
        answers = chip_answers(case.call, case.chip)
        if answers is not None and (differs := _differences(result, answers)) is not None:
            word = partial(messages.word_differs, case, differs, result, answers)
            count = int(differs.count_nonzero())
            self.report._add("differs", case.chip.name, sighting, word, differing_elements=count)


@contextmanager
def _auditing(chips: tuple[Platform, ...], ignored: Patterns) -> Iterator[Report]:
    report = Report(chips)
    stance = nullcontext() if COMPILES_UNDER_MODES else eager_kernels
    with stance, following_threads(_Auditor(chips, ignored, report)):
        yield report


def audit(
    *platforms: str, ignore: Iterable[str | os.PathLike[str]] = ()
) -> AbstractContextManager[Report]:
    """In a `with` block, checks torch's comparisons, mask operators and casts against these chips.

    The chips are Ascend910B and Ascend950 unless you name others. The block gives a Report, and
    the program runs as it would without. The eager calls of this thread are seen, and those of the
    threads that the block starts. Tensors on the meta device get every check but the one for
    answers that differ.

    `ignore` holds shell patterns for files, each with an optional line, such as "*/model.py:120".
    A call whose line, caller or origin matches one is counted, and gives no finding.
    """
    chips = tuple(dict.fromkeys(map(find_chip, platforms or _DEFAULT_CHIPS)))
    return _auditing(chips, Patterns(ignore))
