"""Runs every case, and prints the report as it goes, since a faulty library may crash."""

from __future__ import annotations

from pathlib import Path

from pyascend import __version__
from pyascend._conform.cases import Case, make_cases
from pyascend._conform.comparison import Expectation
from pyascend._conform.library import Libraries, LibraryError
from pyascend._rules.platforms import HOST, Platform, find_platform

# Cases, by their function, the status that the library gave and that of CANN's source.
KnownDifferences = dict[tuple[str, int, int | None], list[Case]]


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


def _run_case(libraries: Libraries, case: Case, chip: Platform, known: KnownDifferences) -> bool:
    """Returns whether it departs, in any of the operator libraries."""
    expected = Expectation(case, chip)
    outcomes = {
        name: libraries.run(case, library) for name, library in libraries.operator_libraries.items()
    }
    departures: dict[str, list[str]] = {}
    for name, outcome in outcomes.items():
        if departure := expected.departure(outcome):
            departures.setdefault(departure, []).append(name)
    if departures:
        lines = [f"{' and '.join(names)}: {departure}" for departure, names in departures.items()]
        lines += [f"note: {note}" for note in expected.found.notes()]
        print(f"\nDEPARTURE {case}", *lines, sep="\n  ", flush=True)
    elif any(map(expected.is_known_difference, outcomes.values())):
        key = case.function, expected.found.status, expected.found.device_status
        known.setdefault(key, []).append(case)
    return bool(departures)


def _print_known(known: KnownDifferences) -> None:
    print("\nKnown differences, where the library has pyascend's status and not the source's:")
    for (_, status, device_status), cases in known.items():
        print(f"  {len(cases)} gave {status}, not {device_status}, such as {cases[0]}")


def conform(folder: Path, seed: int) -> int:
    """Returns the number of calls that depart. Raises LibraryError."""
    libraries = Libraries(folder)
    known: KnownDifferences = {}
    with libraries.session() as chip_name:
        chip = _find_chip(chip_name)
        print(
            f"pyascend {__version__} against {', '.join(libraries.operator_libraries)} in {folder}"
        )
        print(f"Chip {chip_name}, by the rules of {chip.name}; seed {seed}", flush=True)
        departed = [_run_case(libraries, case, chip, known) for case in make_cases(seed)]
    if known:
        _print_known(known)
    known_count = sum(map(len, known.values()))
    print(
        f"\nCalls: {len(departed)}. Departures: {sum(departed)}. Known differences: {known_count}."
    )
    return sum(departed)
