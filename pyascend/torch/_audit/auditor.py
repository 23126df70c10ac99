"""Watches a program's comparisons, mask operators, conversions and waits, and judges each."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import torch

from pyascend._report.events import Count, Occurrence
from pyascend._report.places import Patterns
from pyascend._report.report import Report, find_chips
from pyascend._rules.dtypes import BF16
from pyascend._rules.platforms import Platform
from pyascend.torch._audit import messages
from pyascend.torch._audit.blind_spots import is_in_idle_autocast
from pyascend.torch._audit.block import intercepting
from pyascend.torch._audit.call_findings import check_answers, check_call, check_equal
from pyascend.torch._audit.composites import JUDGED_AT_PART, KEPT_WHOLE_NAMES, enclosing_composite
from pyascend.torch._audit.frames import is_called_by
from pyascend.torch._audit.history import History
from pyascend.torch._audit.interceptor import AtenCall, Interceptor, unseen_by_other_modes
from pyascend.torch._audit.npu_call import CAST, NpuCall, is_hosts_data, size_of
from pyascend.torch._audit.recorder import Line, Recorder
from pyascend.torch._audit.threads import OlderThread, older_threads
from pyascend.torch._audit.wait_findings import advise_on_sum, report_wait
from pyascend.torch._audit.waits import Wait, host_read

_EQUAL, _SUM = torch.ops.aten.equal.default, torch.ops.aten.sum.default
# These keep their own tensors on the CPU beside an NPU too: seeds, samples' order and ranks.
_CPU_PACKAGES = ("torch.utils.data", "torch.distributed.device_mesh")


def _needs_bf16(aten: AtenCall, call: NpuCall | None) -> bool:
    """A bfloat16 checkpoint that is loaded in another dtype never reaches the NPU."""
    if call is not None and call.dtype is torch.bfloat16:
        return True
    tensors = [x for x in aten.arguments(torch.Tensor) if x.dtype is torch.bfloat16]
    if not tensors or aten.traits.is_view or aten.traits.name == "set":  # which compute nothing
        return False
    only_moves = aten.traits.name in ("_to_copy", "copy") and call is None
    return not (only_moves and all(map(is_hosts_data, tensors)))


class Auditor(Interceptor):
    def __init__(self, chips: tuple[Platform, ...], recorder: Recorder, capture: bool) -> None:
        super().__init__()
        self.chips, self.recorder, self.capture = chips, recorder, capture
        self.chips_without_bf16 = [chip for chip in chips if not chip.available([BF16])]
        self.history = History()

    def note_unseen(self, what: str) -> None:
        self.recorder.unchecked(what)

    def note_child_process(self) -> None:
        self.note_unseen("a child process, which only `python -m pyascend audit` follows")

    def note_older_thread(self, thread: OlderThread, when: str) -> None:
        what = f"the thread {thread.name!r}, which is older than the audit. Start it {when}"
        self.recorder.unchecked(what, thread.place)

    def note_host_read(self, op: str, tensor: torch.Tensor) -> None:
        line = self.recorder.line()
        if (
            self._is_own_call(None, None, line)
            and self._count_host_read(line)
            and self._count(None, line)
        ):
            report_wait(self.recorder, host_read(op, tensor), line, self.chips, self.history)

    def intercept(self, aten: AtenCall) -> Any:
        self.recorder.origins.attach_waiting_note()
        if aten.traits.reader or aten.traits.wait_reader or self.chips_without_bf16:
            return self._intercept_watched(aten)
        return self._run_unwatched(aten)

    def _run_unwatched(self, aten: AtenCall, is_cpu_only: bool = False) -> Any:
        is_plain_sum = aten.overload is _SUM and not aten.kwargs
        if is_plain_sum and (source := self.history.selection_that_gave(aten.args[0])):
            with unseen_by_other_modes():
                advise_on_sum(self.recorder, source.indexed, source.sighting, self.chips)
        result = aten.run()
        self.history.note(aten, result)
        self.recorder.origins.note(aten, result, is_cpu_only)
        return result

    def _intercept_watched(self, aten: AtenCall) -> Any:
        chips, call, wait = self.chips, aten.on_an_npu(), aten.wait()
        if aten.overload is _EQUAL:
            call = NpuCall("eq", aten.args, torch_name="equal")
        if self.chips_without_bf16 and _needs_bf16(aten, call):
            self._refuse_bf16(aten, call)
            chips = tuple(chip for chip in chips if chip not in self.chips_without_bf16)
        if call is None and wait is None:
            return self._run_unwatched(aten)

        composite = enclosing_composite(aten.overload)
        if composite in JUDGED_AT_PART:
            if aten.overload is JUDGED_AT_PART[composite]:
                call, composite = NpuCall(composite, aten.args[:1], gives_result=False), None
        elif composite in KEPT_WHOLE_NAMES:
            self.note_unseen(f"{composite} of a tensor subclass, or under vmap")
        if composite is not None:
            return self._run_unwatched(aten, is_cpu_only=True)
        return self._run_checked(aten, call, wait, chips)

    def _refuse_bf16(self, aten: AtenCall, call: NpuCall | None) -> None:
        if (line := self.recorder.line()).is_ignored:
            return
        elements = max(map(size_of, aten.arguments(torch.Tensor)), default=0)
        sighting = line.sighting(aten.traits.name if call is None else call.name, elements)
        word = partial(messages.word_no_bf16, str(call or aten.traits.name))
        for chip in self.chips_without_bf16:
            occurrence = Occurrence("refused", chip.name, sighting, "", by_line=False)
            self.recorder.finding(occurrence, word)

    def _count_host_read(self, line: Line) -> bool:
        """Returns whether it is a finding too."""
        if not line.is_ignored:
            self.recorder.record(Count.HOST_READ)
        return self.capture

    def _count(self, call: NpuCall | None, line: Line) -> bool:
        """Returns whether the user wants it checked."""
        if line.is_ignored:
            self.recorder.record(Count.IGNORED)
        elif call is None or call.is_modelled:
            self.recorder.record(Count.CHECKED)
        else:
            self.recorder.record(Count.NOT_MODELLED)
            self.note_unseen(f"{call.part_of or call.name} with {call.unmodelled} operands")
        return not line.is_ignored

    def _is_own_call(self, call: NpuCall | None, wait: Wait | None, line: Line) -> bool:
        """Unlike one that only the CPU makes, or one that is part of a call already reported."""
        if is_called_by(*_CPU_PACKAGES):
            return False
        if (forward := line.forward) is not None:
            is_indexing = wait is not None and wait.indexing is not None
            return not (forward.is_cpu_only or (forward.waits and is_indexing))
        # `torch.tensor(array, dtype=...)` wraps the array, and converts it on the CPU.
        is_cast = call is not None and call.op == CAST
        return not (call and is_cast and self.history.is_literal(call.inputs[0], line.frame))

    def _run_checked(
        self, aten: AtenCall, call: NpuCall | None, wait: Wait | None, chips: tuple[Platform, ...]
    ) -> Any:
        line, waits = self.recorder.line(), wait is not None
        if not self._is_own_call(call, wait, line):
            call = wait = None
        if wait is not None and wait.is_read and not self._count_host_read(line):
            wait = None
        if (call or wait) and not self._count(call, line):
            call = wait = None

        cases = []
        with unseen_by_other_modes():
            if wait is not None:
                report_wait(self.recorder, wait, line, chips, self.history)
            if call is not None and call.is_modelled and call.shape is not None:
                if aten.overload is _EQUAL:
                    check_equal(self.recorder, call, line, chips)
                else:
                    cases = check_call(self.recorder, call, line, chips)
        result = aten.run()
        for case in cases:
            with unseen_by_other_modes():
                check_answers(self.recorder, case, line, result)
        self.history.note(aten, result)
        self.recorder.origins.note(aten, result, waits=waits)
        if wait and wait.indexing and wait.indexing.can_be_rewritten and not wait.assigns:
            self.history.note_selection(wait.indexing, line.sighting(wait.op, 0), result)
        return result


class _ProcessAuditor(Auditor):
    def note_child_process(self) -> None:
        """It has an auditor of its own."""


def audit_process(
    chips: tuple[Platform, ...], recorder: Recorder, capture: bool
) -> AbstractContextManager[None]:
    """For a supervised process, which may end in any way. So nothing waits for the block's end."""
    auditor = _ProcessAuditor(chips, recorder, capture)
    for thread in older_threads():
        auditor.note_older_thread(thread, "after importing torch")
    return intercepting(auditor)


@contextmanager
def _auditing(chips: tuple[Platform, ...], ignored: Patterns, capture: bool) -> Iterator[Report]:
    report, older = Report(chips), older_threads()
    auditor = Auditor(chips, Recorder(report._record, ignored), capture)
    if is_in_idle_autocast():
        auditor.note_unseen("an autocast around the audit does nothing on the CPU. Enter it inside")
    try:
        with intercepting(auditor):
            yield report
    finally:
        for thread in filter(OlderThread.has_run, older):
            auditor.note_older_thread(thread, "inside the block")


def audit(
    *platforms: str, ignore: Iterable[str | os.PathLike[str]] = (), capture: bool = False
) -> AbstractContextManager[Report]:
    """In a `with` block, checks torch's comparisons, masks, casts and waits against these chips.

    The chips are Ascend910B and Ascend950 unless you name others. The block gives a Report, and
    the program runs as it would without, except that nothing is compiled. The calls of this thread
    are seen, and those of the threads that the block starts or gives tasks. `report.unchecked`
    names what else ran. Tensors on the meta device get every check but the one for answers.

    `ignore` holds folders, and shell patterns for files with an optional line, such as
    "*/model.py:120". A call whose line, caller or origin matches one is only counted.

    `capture` says that the code is meant for graph capture. Reading a tensor's value on the host,
    as `if mask.any():` does, is then a finding too.
    """
    return _auditing(find_chips(platforms), Patterns(ignore), capture)
