"""An audit's counts and findings, kept by source line."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyascend._findings import KINDS
from pyascend._rules.platforms import Platform
from pyascend.torch._audit import formatting
from pyascend.torch._audit.chip import needs_jit_off
from pyascend.torch._audit.finding import Finding, Site
from pyascend.torch._audit.formatting import Entry, count
from pyascend.torch._audit.places import Place

# Several threads fill one report. A fork waits for the lock, or the child might find it held.
_lock = threading.RLock()
os.register_at_fork(
    before=_lock.acquire,
    after_in_parent=_lock.release,
    after_in_child=_lock._at_fork_reinit,  # type: ignore[attr-defined]
)

Wording = Callable[[], list[str]]


class Sighting(NamedTuple):
    """One call."""

    site: Site
    caller: Place | None
    elements: int


@dataclass
class _Tally:
    first: Sighting
    sentences: list[str]
    omitted: str | None
    calls: int = 0
    elements: int = 0
    differing_elements: int = 0

    def entry(self, kind: str, chip: str) -> Entry:
        sentences = self.sentences
        if self.differing_elements:
            sentences = [f"{count(self.differing_elements, 'element')} differed.", *sentences]
        (file, line, op, origin), caller, _ = self.first
        finding = Finding(kind, chip, op, file, line, self.calls, " ".join(sentences))._replace(
            elements=self.elements, caller=caller and tuple(caller), origin=origin and tuple(origin)
        )
        return Entry(finding, tuple(sentences), self.omitted)


def _rank(entry: Entry) -> tuple[int, int, int, str, int]:
    finding = entry.finding
    return KINDS.index(finding.kind), -finding.elements, -finding.calls, finding.file, finding.line


class Report:
    """What `audit` found. It fills while the block runs. Print it to read it.

    `calls` is how many calls of the audited operators were seen. Of those, `ignored_calls` matched
    a pattern to ignore, and `unchecked_calls` had operands that are not modelled. `platforms` names
    the chips.
    """

    def __init__(self, chips: Sequence[Platform]) -> None:
        self.platforms = tuple(chip.name for chip in chips)
        self.calls = 0
        self.ignored_calls = 0
        self.unchecked_calls = 0
        self._calls_without_data = 0
        self._first_child_process: Place | None = None
        self._older_chips = [chip.name for chip in chips if needs_jit_off(chip)]
        self._tallies: dict[tuple[str, str, Site | None], _Tally] = {}

    def _count_call(self, *, is_ignored: bool, is_modelled: bool) -> None:
        with _lock:
            self.calls += 1
            self.ignored_calls += is_ignored
            self.unchecked_calls += not (is_ignored or is_modelled)

    def _count_call_without_data(self) -> None:
        with _lock:
            self._calls_without_data += 1

    def _note_child_process(self, place: Place) -> None:
        self._first_child_process = self._first_child_process or place

    def _add(
        self,
        kind: str,
        chip: str,
        sighting: Sighting,
        word: Wording,
        *,
        differing_elements: int = 0,
        omitted: str | None = None,
        by_line: bool = True,
    ) -> None:
        """Only a finding's first call is worded, since finding advice is slow."""
        key = kind, chip, sighting.site if by_line else None
        tally = self._tallies.get(key) or _Tally(sighting, word(), omitted)
        with _lock:
            tally = self._tallies.setdefault(key, tally)
            tally.calls += 1
            tally.elements += sighting.elements
            tally.differing_elements += differing_elements

    def _entries(self) -> list[Entry]:
        with _lock:
            entries = [tally.entry(kind, chip) for (kind, chip, _), tally in self._tallies.items()]
        return sorted(entries, key=_rank)

    @property
    def findings(self) -> list[Finding]:
        """One for each kind, chip, operator and source line: worst kind, then most elements."""
        return [entry.finding for entry in self._entries()]

    @property
    def _checked_calls(self) -> int:
        return self.calls - self.ignored_calls - self.unchecked_calls

    def _warnings(self) -> list[str]:
        """Why a report with no findings may be no all-clear."""
        warnings = []
        if self._checked_calls == 0:
            why = "The audit saw no comparison, mask operator or conversion"
            why += " that it models and was not told to ignore." if self.calls else "."
            but = " but the use of bfloat16" if self._tallies else ""
            warnings.append(f"Nothing was checked{but}. {why}")
        if self._first_child_process is not None:
            warnings.append(
                f"Child processes were not checked; the first was used at "
                f"{self._first_child_process}. Run their work in this process, as with "
                "num_workers=0, or audit it inside them."
            )
        return warnings

    def _limits(self) -> list[str]:
        notes = [
            "Only comparisons, logical and bitwise operators, where, masked_fill, any, all and "
            "dtype conversions are checked, in the eager calls of the calling thread and of those "
            "it starts.",
            "The rules come from CANN's and torch_npu's source, and were not compared on an NPU.",
        ]
        if self._older_chips:
            notes.append(
                f"For {', '.join(self._older_chips)} this models torch.npu.set_compile_mode("
                "jit_compile=False), not the aclop path that torch_npu may take by default."
            )
        if self.ignored_calls:
            notes.append(f"Ignored as asked: {count(self.ignored_calls, 'call')}.")
        if self.unchecked_calls:
            notes.append(
                f"Not checked: {count(self.unchecked_calls, 'call')} with complex, sparse, "
                "nested, quantized, float8 or symbolic operands."
            )
        if self._calls_without_data:
            notes.append(
                f"Not checked for answers that differ: {count(self._calls_without_data, 'call')} "
                "on meta or fake tensors, which have no data."
            )
        return notes

    @property
    def notes(self) -> list[str]:
        """Sentences on what the audit does not speak for, the gravest first."""
        return self._warnings() + self._limits()

    def _page(self) -> formatting.Page:
        entries = self._entries()
        kinds = [entry.finding.kind for entry in entries]
        found = ", ".join(f"{kinds.count(kind)} {kind}" for kind in KINDS if kind in kinds)
        summary = (
            f"Checked {count(self._checked_calls, 'call')} against {', '.join(self.platforms)}. "
            f"Findings: {found or 'none'}."
        )
        return formatting.Page([*self._warnings(), summary], entries, self._limits())

    def __str__(self) -> str:
        return self._page().as_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """For a notebook."""
        return self._page().as_html()
