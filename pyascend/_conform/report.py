"""Runs every case, and prints each departure as it is found."""

from __future__ import annotations

from collections import defaultdict
from contextlib import closing
from pathlib import Path

from pyascend import __version__
from pyascend._conform.cases import Case, make_cases
from pyascend._conform.comparison import Expectation
from pyascend._conform.library import LibraryError, Outcome
from pyascend._conform.worker import Worker
from pyascend._rules.aclnn_forms import FORMS
from pyascend._rules.platforms import HOST, Platform, find_platform


def _find_chip(name: str) -> Platform:
    try:
        chip = find_platform(name)
    except ValueError:
        raise LibraryError(f"pyascend has no rules for the library's chip, {name!r}") from None
    if chip is HOST:
        raise LibraryError(
            "the library's platform is Host, which is no chip; name one in PYASCEND_PLATFORM, "
            "as in PYASCEND_PLATFORM=Ascend910B"
        )
    return chip


class _Report:
    def __init__(self, chip: Platform) -> None:
        self.chip = chip
        self.calls = self.departures = 0
        # The cases, by their function, the status that they got and that of CANN's source.
        self.differences: dict[tuple[str, int, int | None], list[Case]] = defaultdict(list)
        self.hazards: dict[str, list[str]] = defaultdict(list)  # what happened, by its note

    def add(self, case: Case, outcomes: dict[str, Outcome]) -> None:
        """The outcomes are by the name of the library."""
        self.calls += 1
        expected = Expectation(case, self.chip)
        departures: dict[str, list[str]] = defaultdict(list)
        explained: tuple[str, str] | None = None
        for name, outcome in outcomes.items():
            if (departure := expected.departure(outcome)) is None:
                continue
            if hazard := expected.hazard_behind(outcome):
                explained = hazard.text, f"{case}: {departure}"
            else:
                departures[departure].append(name)

        if departures:
            self.departures += 1
            lines = [f"{' and '.join(names)}: {text}" for text, names in departures.items()]
            lines += [f"note: {note}" for note in expected.found.notes()]
            print(f"\nDEPARTURE {case}", *lines, sep="\n  ", flush=True)
        elif explained:
            self.hazards[explained[0]].append(explained[1])
        elif any(map(expected.is_known_difference, outcomes.values())):
            key = case.form.label, expected.found.status, expected.found.device_status
            self.differences[key].append(case)

    def print_summary(self) -> None:
        if self.differences:
            print("\nKnown differences, where the library has pyascend's status, not the source's:")
        for (_, status, device_status), cases in self.differences.items():
            print(f"  {len(cases)} gave {status}, not {device_status}, such as {cases[0]}")
        if self.hazards:
            print("\nKnown hazards that came true:")
        for note, events in self.hazards.items():
            print(f"  {note}\n    {len(events)} of the calls, such as {events[0]}")
        print(
            f"\nCalls: {self.calls}. Departures: {self.departures}. "
            f"Known differences: {sum(map(len, self.differences.values()))}. "
            f"Known hazards: {sum(map(len, self.hazards.values()))}."
        )


def conform(folder: Path, seed: int) -> int:
    """Returns the number of calls that depart. Raises LibraryError."""
    with closing(Worker(folder)) as worker:
        report = _Report(_find_chip(worker.chip_name))
        print(f"pyascend {__version__} against {', '.join(worker.library_names)} in {folder}")
        print(
            f"Chip {worker.chip_name}, by the rules of {report.chip.name}; seed {seed}", flush=True
        )
        for form in FORMS:
            cases = list(make_cases(form, seed))
            runs = {name: list(worker.run(cases, name)) for name in worker.library_names}
            for i, case in enumerate(cases):
                if outcomes := {name: run[i] for name, run in runs.items() if i < len(run)}:
                    report.add(case, outcomes)
    report.print_summary()
    return report.departures
