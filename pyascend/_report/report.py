"""An audit's counts and findings, kept by source line."""

from __future__ import annotations

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pyascend._report import KINDS
from pyascend._report.events import (
    MAX_VARIANTS,
    Count,
    Event,
    Hazard,
    Occurrence,
    SeveralScalars,
    Site,
)
from pyascend._report.finding import Finding
from pyascend._report.formatting import Entry, Page, count, first_few
from pyascend._rules.platforms import CHIPS, HOST, Family, Platform, find_platform

_DEFAULT_CHIPS = ("Ascend910B", "Ascend950")

# Several threads fill one report. A fork waits for the lock, or the child might find it held.
_lock = threading.RLock()
os.register_at_fork(
    before=_lock.acquire,
    after_in_parent=_lock.release,
    after_in_child=_lock._at_fork_reinit,  # type: ignore[attr-defined]
)


def find_chips(names: Iterable[str]) -> tuple[Platform, ...]:
    """Each once. With no names, those that an audit checks by default."""
    chips = tuple(dict.fromkeys(map(find_platform, names or _DEFAULT_CHIPS)))
    if HOST in chips:
        raise ValueError(f"Host is no chip; use one of {', '.join(chip.name for chip in CHIPS)}")
    return chips


@dataclass
class _Totals:
    """Of the occurrences of one finding."""

    first: Occurrence
    variants: dict[str, tuple[str, ...]] = field(default_factory=dict)
    has_more_variants: bool = False
    calls: int = 0
    elements: int = 0
    differing_elements: int = 0

    def add(self, occurrence: Occurrence) -> None:
        self.calls += occurrence.calls
        self.elements += occurrence.calls * occurrence.elements
        self.differing_elements += occurrence.differing_elements
        if occurrence.variant not in self.variants:
            if len(self.variants) == MAX_VARIANTS:
                self.has_more_variants = True
            elif occurrence.sentences:
                self.variants[occurrence.variant] = occurrence.sentences

    def entry(self, has_several_scalars: bool, hazards: list[str]) -> Entry:
        kind, chip, (place, op, origin), caller, *_ = self.first
        sentences = [each for variant in dict.fromkeys(self.variants.values()) for each in variant]
        if self.differing_elements:
            sentences.insert(0, f"{count(self.differing_elements, 'element')} differed.")
        if self.has_more_variants:
            sentences.append("The line also has this finding with other operands.")
        if has_several_scalars and kind != "unlisted":
            sentences.append(
                "The line gets several scalars, and advice holds only for the one that it follows: "
                "change each where it is chosen."
            )
        sentences += hazards
        finding = Finding(kind, chip, op, *place, self.calls, " ".join(sentences))._replace(
            elements=self.elements, caller=caller and tuple(caller), origin=origin
        )
        return Entry(finding, tuple(sentences), self.first.omitted)


def _rank(entry: Entry) -> tuple[int, int, int, str, int]:
    finding = entry.finding
    return KINDS.index(finding.kind), -finding.elements, -finding.calls, finding.file, finding.line


class Report:
    """What `audit` found. It fills while the block runs. Print it to read it."""

    def __init__(self, chips: Sequence[Platform]) -> None:
        self.platforms = tuple(chip.name for chip in chips)
        self._older_chips = [chip.name for chip in chips if chip.family is Family.OLD]
        self._counts: Counter[Count] = Counter()
        self._totals: dict[tuple[str, str, Site | None], _Totals] = {}
        self._with_several_scalars: set[Site] = set()
        self._hazards: dict[tuple[str, Site | None], list[str]] = {}  # by chip and site
        self._unchecked: dict[str, None] = {}  # each once, in order

    def _record(self, event: Event) -> None:
        with _lock:
            if isinstance(event, Count):
                self._counts[event] += 1
            elif isinstance(event, Occurrence):
                self._totals.setdefault(event.finding_key, _Totals(event)).add(event)
            elif isinstance(event, SeveralScalars):
                self._with_several_scalars.add(event.site)
            elif isinstance(event, Hazard):
                hazards = self._hazards.setdefault((event.chip, event.site), [])
                if event.sentence not in hazards:
                    hazards.append(event.sentence)
            else:
                self._unchecked[event.sentence] = None

    @property
    def calls(self) -> int:
        """How many calls of the audited operators were seen."""
        return self._counts[Count.CHECKED] + self.ignored_calls + self.unchecked_calls

    @property
    def ignored_calls(self) -> int:
        """How many of them matched a pattern to ignore."""
        return self._counts[Count.IGNORED]

    @property
    def unchecked_calls(self) -> int:
        """How many of them had operands that are not modelled."""
        return self._counts[Count.NOT_MODELLED]

    @property
    def host_reads(self) -> int:
        """How often the host read a tensor's value."""
        return self._counts[Count.HOST_READ]

    def _entries(self) -> list[Entry]:
        with _lock:
            entries = [
                totals.entry(
                    site in self._with_several_scalars, self._hazards.get((chip, site), [])
                )
                for (_, chip, site), totals in self._totals.items()
            ]
        return sorted(entries, key=_rank)

    @property
    def findings(self) -> list[Finding]:
        """One for each kind, chip, operator and source line: worst kind, then most elements."""
        return [entry.finding for entry in self._entries()]

    @property
    def unchecked(self) -> list[str]:
        """A sentence on each thing that ran unseen, or could not be judged."""
        sentences = list(self._unchecked)
        if self._counts[Count.CHECKED]:
            return sentences
        why = "The audit saw no comparison, mask operator or conversion"
        why += " that it models and was not told to ignore." if self.calls else "."
        but = " but the use of bfloat16" if any(site is None for *_, site in self._totals) else ""
        return [f"Nothing was checked{but}. {why}", *sentences]

    def _hazard_notes(self) -> list[str]:
        """For the lines whose findings do not show them. Lines with the same one share a note."""
        chips, places = defaultdict(list), defaultdict(list)
        with _lock:
            shown = {key[1:] for key, totals in self._totals.items() if not totals.first.omitted}
            for (chip, site), sentences in self._hazards.items():
                if site is not None and (chip, site) not in shown:
                    for sentence in sentences:
                        chips[sentence, site.place].append(chip)
        for (sentence, place), names in chips.items():
            places[sentence, ", ".join(dict.fromkeys(names))].append(str(place))
        return [
            f"Hazard on {names}, at {', '.join(first_few(lines, 'line'))}: {sentence}"
            for (sentence, names), lines in places.items()
        ]

    def _limits(self) -> list[str]:
        notes = [
            "Only comparisons, mask operators, dtype conversions and calls that make the host wait "
            "are checked.",
            "The rules come from CANN's and torch_npu's source, and were not compared on an NPU.",
        ]
        if self._older_chips:
            notes.append(
                f"For {', '.join(self._older_chips)} this models torch.npu.set_compile_mode("
                "jit_compile=False), not the aclop path that torch_npu may take by default."
            )
        if self.host_reads:
            notes.append(
                f"The host read a tensor's value {count(self.host_reads, 'time')}, and waits at "
                "each. Those are findings with --capture, or capture=True."
            )
        if self.ignored_calls:
            notes.append(f"Ignored as asked: {count(self.ignored_calls, 'call')}.")
        return notes

    @property
    def notes(self) -> list[str]:
        """All that the report says besides its findings, the gravest first."""
        return self.unchecked + self._hazard_notes() + self._limits()

    def _page(self) -> Page:
        entries = self._entries()
        kinds = [entry.finding.kind for entry in entries]
        found = ", ".join(f"{kinds.count(kind)} {kind}" for kind in KINDS if kind in kinds)
        summary = (
            f"Checked {count(self._counts[Count.CHECKED], 'call')} against "
            f"{', '.join(self.platforms)}. Findings: {found or 'none'}."
        )
        opening = [*first_few(self.unchecked, "unchecked item"), summary]
        return Page(opening, entries, self._hazard_notes() + self._limits())

    def __str__(self) -> str:
        return self._page().as_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """For a notebook."""
        return self._page().as_html()
