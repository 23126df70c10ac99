"""Watches a program's comparisons, mask operators, conversions and waits, and judges each."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

import torch

from pyascend._report.events import Count, Event, Occurrence
from pyascend._report.places import Patterns
from pyascend._report.report import Report, find_chips
from pyascend._rules.dtypes import BF16
from pyascend._rules.platforms import Platform
from pyascend.torch._audit import messages, rewrites
from pyascend.torch._audit.blind_spots import is_in_idle_autocast
from pyascend.torch._audit.block import intercepting
from pyascend.torch._audit.composites import JUDGED_AT_PART, KEPT_WHOLE_NAMES, enclosing_composite
from pyascend.torch._audit.frames import calling_frame, is_called_by, place_of, users_place
from pyascend.torch._audit.history import History
from pyascend.torch._audit.interceptor import AtenCall, Interceptor, unseen_by_other_modes
from pyascend.torch._audit.npu_call import CAST, NpuCall, is_hosts_data, size_of
from pyascend.torch._audit.origins import Origins
from pyascend.torch._audit.recorder import Line, Recorder
from pyascend.torch._audit.threads import OlderThread, older_threads
from pyascend.torch._audit.waits import Wait, host_read

Chips = tuple[Platform, ...]

_SUM = torch.ops.aten.sum.default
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
    def __init__(
        self, chips: Chips, ignored: Patterns, capture: bool, record: Callable[[Event], None]
    ) -> None:
        super().__init__()
        self.chips, self.ignored, self.capture = chips, ignored, capture
        self.chips_without_bf16 = [chip for chip in chips if not chip.available([BF16])]
        self.recorder, self.history, self.origins = Recorder(record), History(), Origins()

    def _line(self) -> Line:
        frame = calling_frame()
        place, caller, forward = place_of(frame), users_place(frame), self.origins.find(frame)
        is_ignored = self.ignored.match(place, caller, forward and forward.place)
        return Line(place, caller, forward, is_ignored)

    def note_unseen(self, what: str) -> None:
        self.recorder.unchecked(what, self._line())

    def note_older_thread(self, thread: OlderThread, when: str) -> None:
        what = f"the thread {thread.name!r}, which is older than the audit. Start it {when}"
        line = Line(thread.place, None, None, self.ignored.match(thread.place))
        self.recorder.unchecked(what, line)

    def note_host_read(self, op: str, tensor: torch.Tensor) -> None:
        wait, line = host_read(op, tensor), self._line()
        if self._count(None, wait, line):
            self._report_wait(wait, line, self.chips)

    def intercept(self, aten: AtenCall) -> Any:
        self.origins.attach_waiting_note()
        is_watched = aten.traits.reader or aten.traits.wait_reader or aten.overload is _SUM
        if not (is_watched or self.chips_without_bf16):
            return self._run(aten)

        chips, call, wait = self.chips, aten.on_an_npu(), aten.wait()
        if self.chips_without_bf16 and _needs_bf16(aten, call):
            self._refuse_bf16(aten, call)
            chips = tuple(chip for chip in chips if chip not in self.chips_without_bf16)
        if aten.overload is _SUM and not aten.kwargs:
            self._advise_on_sum(aten.args[0], chips)
        if call is None and wait is None:
            return self._run(aten)

        composite = enclosing_composite(aten.overload)
        if composite in JUDGED_AT_PART:
            if aten.overload is JUDGED_AT_PART[composite]:
                call, composite = NpuCall(composite, aten.args[:1], gives_result=False), None
        elif composite in KEPT_WHOLE_NAMES:
            self.note_unseen(f"{composite} of a tensor subclass, or under vmap")
        if composite is not None:
            return self._run(aten, is_cpu_only=True)
        return self._run_checked(aten, call, wait, chips)

    def _run(self, aten: AtenCall, is_cpu_only: bool = False, waits: bool = False) -> Any:
        result = aten.run()
        self.history.note(aten, result)
        self.origins.note(aten, result, is_cpu_only, waits)
        return result

    def _run_checked(
        self, aten: AtenCall, call: NpuCall | None, wait: Wait | None, chips: Chips
    ) -> Any:
        line, cases = self._line(), []
        if not self._count(call, wait, line):
            return self._run(aten, waits=wait is not None)
        with unseen_by_other_modes():
            if wait is not None and (self.capture or not wait.is_read):
                self._report_wait(wait, line, chips)
            if call is not None and call.is_modelled and call.shape is not None:
                cases = self.recorder.check_call(call, line, chips)
        result = self._run(aten, waits=wait is not None)
        for case in cases:
            with unseen_by_other_modes():
                self.recorder.check_answers(case, line, result)
        if wait and wait.indexing and wait.indexing.can_be_rewritten and not wait.assigns:
            self.history.note_selection(wait.indexing, line.site(wait.op), result)
        return result

    def _is_own_call(self, call: NpuCall | None, wait: Wait | None, line: Line) -> bool:
        """Unlike one that only the CPU makes, or one that is part of a call already reported."""
        if is_called_by(*_CPU_PACKAGES):
            return False
        if (forward := line.forward) is not None:
            is_indexing = wait is not None and wait.indexing is not None
            return not (forward.is_cpu_only or (forward.waits and is_indexing))
        # `torch.tensor(array, dtype=...)` wraps the array, and converts it on the CPU.
        return not (
            call is not None and call.op == CAST and self.history.is_literal(call.inputs[0])
        )

    def _count(self, call: NpuCall | None, wait: Wait | None, line: Line) -> bool:
        """Returns whether it is to be checked."""
        if not self._is_own_call(call, wait, line):
            return False
        if wait is not None and wait.is_read:
            if not line.is_ignored:
                self.recorder.record(Count.HOST_READ)
            if call is None and not self.capture:
                return False
        if line.is_ignored:
            self.recorder.record(Count.IGNORED)
        elif call is None or call.is_modelled:
            self.recorder.record(Count.CHECKED)
        else:
            self.recorder.record(Count.NOT_MODELLED)
            self.note_unseen(f"{call.part_of or call.name} with {call.unmodelled} operands")
        return not line.is_ignored

    def _refuse_bf16(self, aten: AtenCall, call: NpuCall | None) -> None:
        if (line := self._line()).is_ignored:
            return
        elements = max(map(size_of, aten.arguments(torch.Tensor)), default=0)
        site = line.site(aten.traits.name if call is None else call.name)
        word = partial(messages.word_no_bf16, str(call or aten.traits.name))
        for chip in self.chips_without_bf16:
            found = Occurrence("refused", chip.name, site, line.caller, elements, "", by_line=False)
            self.recorder.finding(found, word)

    def _report_wait(self, wait: Wait, line: Line, chips: Chips) -> None:
        site, elements = line.site(wait.op), size_of(wait.tensor)
        form, remedy = rewrites.find_remedy(wait, line.forward, self.history)
        for chip in chips:
            found = Occurrence("waits", chip.name, site, line.caller, elements, f"{wait} {form}")
            self.recorder.finding(found, partial(messages.word_wait, wait, remedy, chip))

    def _advise_on_sum(self, summed: torch.Tensor, chips: Chips) -> None:
        """If it is the result of `a[mask]`. On another line that would have other uses too."""
        source = self.history.selection_that_gave(summed)
        if source is not None and source.site.place == place_of(calling_frame()):
            with unseen_by_other_modes():
                for chip in chips:
                    found = Occurrence("waits", chip.name, source.site, None, 0, "sum", calls=0)
                    self.recorder.finding(found, partial(rewrites.for_sum, source.indexing, chip))


def audit_process(auditor: Auditor) -> AbstractContextManager[None]:
    """For a supervised process, which may end in any way. So nothing waits for the block's end."""
    auditor.follows_children = True
    for thread in older_threads():
        auditor.note_older_thread(thread, "after importing torch")
    return intercepting(auditor)


@contextmanager
def _auditing(chips: Chips, ignored: Patterns, capture: bool) -> Iterator[Report]:
    report, older = Report(chips), older_threads()
    auditor = Auditor(chips, ignored, capture, report._record)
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
