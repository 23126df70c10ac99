"""Lays a report out for a reader, as text or as HTML."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from pyascend._report import KINDS
from pyascend._report.finding import Finding
from pyascend._report.places import Place

_MAX_GROUPS_OF_A_KIND = 8
_MAX_LINES_IN_A_GROUP = 5


class Entry(NamedTuple):
    finding: Finding
    sentences: tuple[str, ...]  # its message
    omitted: str | None  # the operator, if the finding is that CANN's documents omit all of it


class _Paragraph(NamedTuple):
    heading: str
    places: list[str]
    sentences: tuple[str, ...]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(texts: list[str], noun: str) -> list[str]:
    """With a count of the rest."""
    hidden = len(texts[_MAX_LINES_IN_A_GROUP:])
    return texts[:_MAX_LINES_IN_A_GROUP] + [f"and {count(hidden, 'more ' + noun)}"] * bool(hidden)


def _word_place(finding: Finding) -> str:
    place = Place(finding.file, finding.line)
    amounts = f"{count(finding.calls, 'call')}, {count(finding.elements, 'element')}"
    lines = [f"{place}: {finding.op}, {amounts}"]
    if finding.caller is not None and finding.caller != place:
        lines.append(f"  called from {Place(*finding.caller)}")
    if finding.origin is not None:
        operator, file, line = finding.origin
        lines.append(f"  in the backward pass of {operator} at {Place(file, line)}")
    return "\n".join(lines)


def _grouped(kind: str, entries: list[Entry]) -> Iterator[_Paragraph]:
    """One paragraph for the lines that share their chips and their message."""
    chips = defaultdict(list)
    for finding, sentences, _ in entries:
        chips[_word_place(finding), sentences].append(finding.platform)
    groups = defaultdict(list)
    for (place, sentences), names in chips.items():
        groups[", ".join(names), sentences].append(place)

    for (names_text, sentences), places in list(groups.items())[:_MAX_GROUPS_OF_A_KIND]:
        lines = [line for place in first_few(places, "line") for line in place.split("\n")]
        yield _Paragraph(f"{kind} on {names_text}", lines, sentences)
    if rest := list(groups.values())[_MAX_GROUPS_OF_A_KIND:]:
        more = count(len({place for places in rest for place in places}), "more line")
        yield _Paragraph(f"{kind} on {more}: see the report's findings, or --json", [], ())


def _omitted_operators(entries: list[Entry]) -> Iterator[_Paragraph]:
    """One paragraph for each chip, since no change to a line would help."""
    by_chip: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_chip[entry.finding.platform].append(entry)
    for chip, its_entries in by_chip.items():
        names = ", ".join(sorted({str(entry.omitted) for entry in its_entries}))
        calls = count(sum(entry.finding.calls for entry in its_entries), "call")
        lines = count(len({(e.finding.file, e.finding.line) for e in its_entries}), "line")
        sentence = (
            f"CANN's documents do not list {names} there, though its source takes the "
            f"{calls} from {lines}."
        )
        yield _Paragraph(f"unlisted on {chip}", [], (sentence,))


class Page(NamedTuple):
    opening: list[str]
    entries: list[Entry]  # in the order in which they are shown
    closing: list[str]

    def _paragraphs(self) -> Iterator[_Paragraph]:
        by_line = [entry for entry in self.entries if entry.omitted is None]
        for kind in KINDS:
            yield from _grouped(kind, [entry for entry in by_line if entry.finding.kind == kind])
        yield from _omitted_operators([entry for entry in self.entries if entry.omitted])

    def as_text(self) -> str:
        paragraphs = [
            "\n  ".join([heading, *places, *(f"  {sentence}" for sentence in sentences)])
            for heading, places, sentences in self._paragraphs()
        ]
        return "\n\n".join(["\n".join(self.opening), *paragraphs, "\n".join(self.closing)])

    def as_html(self) -> str:
        def lines(texts: list[str] | tuple[str, ...]) -> str:
            return "<br>".join(map(escape, texts))

        cell = '<td style="text-align: left; vertical-align: top; overflow-wrap: anywhere">'
        rows = "".join(
            f"<tr>{cell}<b>{escape(heading)}</b></td>{cell}<code>{lines(places)}</code></td>"
            f"{cell}{lines(sentences)}</td></tr>"
            for heading, places, sentences in self._paragraphs()
        )
        # The classes keep a notebook from reading a path with dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{lines(self.opening)}</b></p>'
            f"<table>{rows}</table><p><small>{lines(self.closing)}</small></p></div>"
        )
