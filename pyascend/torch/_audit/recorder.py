"""Turns what an auditor finds into a report's events, each with the line that it is about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

from pyascend._report.events import (
    MAX_VARIANTS,
    Event,
    Occurrence,
    Origin,
    SeveralScalars,
    Sighting,
    Site,
    Unchecked,
)
from pyascend._report.places import Patterns, Place
from pyascend.torch._audit.frames import calling_frame, place_of, users_place
from pyascend.torch._audit.origins import ForwardCall, Origins


class Line(NamedTuple):
    """Where the running call comes from."""

    frame: FrameType
    place: Place
    caller: Place | None
    forward: ForwardCall | None  # if the call is part of its derivative
    is_ignored: bool

    def sighting(self, op: str, elements: int) -> Sighting:
        forward = self.forward
        origin = Origin(forward.operator, *forward.place) if forward and forward.place else None
        return Sighting(Site(*self.place, op, origin), self.caller, elements)


class Recorder:
    def __init__(self, record: Callable[[Event], None], ignored: Patterns) -> None:
        self.record, self.ignored = record, ignored
        self.origins = Origins()
        self._worded_variants: dict[object, set[str]] = defaultdict(set)  # of each finding
        self._first_scalars: dict[Site, str] = {}
        self._recorded_once: set[Event] = set()

    def line(self) -> Line:
        frame = calling_frame()
        place, caller, forward = place_of(frame), users_place(frame), self.origins.find(frame)
        is_ignored = self.ignored.match(place, caller, forward and forward.place)
        return Line(frame, place, caller, forward, is_ignored)

    def once(self, event: Event) -> None:
        if event not in self._recorded_once:
            self._recorded_once.add(event)
            self.record(event)

    def finding(self, occurrence: Occurrence, word: Callable[[], list[str]]) -> None:
        """Only a variant's first call is worded, since finding advice is slow."""
        worded = self._worded_variants[occurrence.finding_key]
        if occurrence.variant not in worded and len(worded) < MAX_VARIANTS:
            occurrence = occurrence._replace(sentences=tuple(word()))
            worded.add(occurrence.variant)
        self.record(occurrence)

    def scalars(self, site: Site, scalars: list[object]) -> None:
        text = repr(scalars)  # in which a NaN equals itself
        if self._first_scalars.setdefault(site, text) != text:
            self.once(SeveralScalars(site))

    def unchecked(self, what: str, place: Place | None = None) -> None:
        """At the running line, unless another place is given."""
        if place is None:
            line = self.line()
            place, is_ignored = line.caller or line.place, line.is_ignored
        else:
            is_ignored = self.ignored.match(place)
        if not is_ignored:
            self.once(Unchecked(f"Not checked, at {place}: {what}."))
