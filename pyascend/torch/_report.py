"""An audit's findings, kept by source line, and the text that a user reads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyascend._findings import KINDS
from pyascend._rules.operators import OPERATORS
from pyascend._rules.platforms import Platform
from pyascend.torch._chip import needs_jit_off

_MAX_GROUPS_OF_A_KIND = 8
_MAX_LINES_IN_A_GROUP = 5


class Site(NamedTuple):
    file: str
    line: int
    op: str


class Finding(NamedTuple):
    """What one chip does with one operator's calls from one source line."""

    kind: str  # "refused", "differs", "aicpu" or "unlisted"
    platform: str
    op: str  # such as "lt", also for in-place forms and aliases
    file: str
    line: int
    calls: int  # how many of the line's calls it holds for
    message: str  # about the first of them


@dataclass
class _Tally:
    sentences: list[str]
    calls: int = 0
    differing_elements: int = 0

    @property
    def message(self) -> tuple[str, ...]:
        if not self.differing_elements:
            return tuple(self.sentences)
        return (f"{_count(self.differing_elements, 'element')} differed.", *self.sentences)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _word_site(site: Site, calls: int) -> str:
    file = site.file if site.file.isprintable() else repr(site.file)
    return f"{file}:{site.line}: {site.op}, {_count(calls, 'call')}"


class Report:
    """What `audit` found. It fills while the block runs. Print it to read it.

    `calls` is how many calls of our operators were seen, and `unchecked_calls` how many of those
    had operands that are not modelled. `platforms` names the chips.
    """

    def __init__(self, chips: Sequence[Platform]) -> None:
        self.platforms = tuple(chip.name for chip in chips)
        self.calls = 0
        self.unchecked_calls = 0
        self._calls_without_data = 0
        self._older_chips = [chip.name for chip in chips if needs_jit_off(chip)]
        self._tallies: dict[tuple[str, Site, str], _Tally] = {}

    def _add(
        self, chip: str, site: Site, kind: str, word: Callable[[], list[str]], elements: int = 0
    ) -> None:
        """Only a line's first call is worded, since finding advice is slow."""
        key = kind, site, chip
        if key not in self._tallies:
            self._tallies[key] = _Tally(word())
        self._tallies[key].calls += 1
        self._tallies[key].differing_elements += elements

    @property
    def findings(self) -> list[Finding]:
        """One for each kind, chip, operator and source line, worst kind first."""
        findings = [
            Finding(kind, chip, site.op, site.file, site.line, tally.calls, " ".join(tally.message))
            for (kind, site, chip), tally in self._tallies.items()
        ]
        return sorted(findings, key=lambda f: (KINDS.index(f.kind), -f.calls, f.file, f.line))

    @property
    def notes(self) -> list[str]:
        """Sentences on what the audit does not speak for."""
        notes = [
            f"Only {', '.join(operator.name for operator in OPERATORS)} are checked, in the "
            "calling thread's eager calls.",
            "The rules come from CANN's and torch_npu's source, and were not compared on an NPU.",
        ]
        if self._older_chips:
            notes.append(
                f"For {', '.join(self._older_chips)} this models torch.npu.set_compile_mode("
                "jit_compile=False), not the aclop path that torch_npu may take by default."
            )
        if self.unchecked_calls:
            notes.append(
                f"Not checked: {_count(self.unchecked_calls, 'call')} with complex, sparse, "
                "nested, quantized or symbolic operands."
            )
        if self._calls_without_data:
            notes.append(
                f"Not checked for answers that differ: {_count(self._calls_without_data, 'call')} "
                "on meta or fake tensors, which have no data."
            )
        return notes

    def _groups(self, kind: str) -> dict[tuple[str, tuple[str, ...]], list[tuple[Site, int]]]:
        """The lines that share their chips and their message, most called first."""
        chips = defaultdict(list)
        for (its_kind, site, chip), tally in self._tallies.items():
            if its_kind == kind:
                chips[-tally.calls, site, tally.message].append(chip)
        groups = defaultdict(list)
        for (negated_calls, site, message), names in sorted(chips.items()):
            groups[", ".join(names), message].append((site, -negated_calls))
        return groups

    def _paragraphs(self, kind: str) -> Iterator[str]:
        groups = list(self._groups(kind).items())
        for (chips, message), sites in groups[:_MAX_GROUPS_OF_A_KIND]:
            lines = [_word_site(*site) for site in sites[:_MAX_LINES_IN_A_GROUP]]
            if hidden := len(sites[_MAX_LINES_IN_A_GROUP:]):
                lines.append(f"and {_count(hidden, 'more line')}")
            lines += [f"  {sentence}" for sentence in message]
            yield "\n  ".join([f"{kind} on {chips}", *lines])
        if rest := groups[_MAX_GROUPS_OF_A_KIND:]:
            hidden = len({site for _, sites in rest for site, _ in sites})
            yield f"{kind} on {_count(hidden, 'more line')}: see the report's findings, or --json"

    def _summary(self) -> str:
        checked = _count(self.calls - self.unchecked_calls, "call")
        kinds = [kind for kind, _, _ in self._tallies]
        found = ", ".join(f"{kinds.count(kind)} {kind}" for kind in KINDS if kind in kinds)
        return (
            f"Checked {checked} against {', '.join(self.platforms)}. Findings: {found or 'none'}."
        )

    def __str__(self) -> str:
        paragraphs = [paragraph for kind in KINDS for paragraph in self._paragraphs(kind)]
        return "\n\n".join([self._summary(), *paragraphs, "\n".join(self.notes)])

    __repr__ = __str__
