"""What an auditor tells a report, one call at a time. The two may be in different processes."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from pyascend._report.places import Place

MAX_VARIANTS = 4  # that one finding describes


class Site(NamedTuple):
    """The calls that share a finding."""

    place: Place
    op: str
    origin: tuple[str, str, int] | None  # as in a Finding


class Count(Enum):
    """One more call of this sort."""

    CHECKED = auto()
    IGNORED = auto()
    NOT_MODELLED = auto()
    HOST_READ = auto()


class Occurrence(NamedTuple):
    """One more call for which a finding holds."""

    kind: str
    chip: str
    site: Site
    caller: Place | None
    elements: int
    variant: str  # tells apart the calls of a site that need other words, as for another scalar
    sentences: tuple[str, ...] = ()  # only with a variant's first call
    calls: int = 1  # 0 adds words on a call that has been counted
    differing_elements: int = 0
    omitted: str | None = None  # the operator, if CANN's documents omit all of it
    by_line: bool = True  # false if one finding stands for the whole program

    @property
    def finding_key(self) -> tuple[str, str, Site | None]:
        return self.kind, self.chip, self.site if self.by_line else None


class SeveralScalars(NamedTuple):
    """A site gets more than one scalar, so no one constant can take their place."""

    site: Site


class Hazard(NamedTuple):
    """What may go wrong in a call, though no status or stage shows it."""

    sentence: str
    chip: str
    site: Site


class Unchecked(NamedTuple):
    """Something that ran unseen, or could not be judged."""

    sentence: str


Event = Count | Occurrence | SeveralScalars | Hazard | Unchecked
