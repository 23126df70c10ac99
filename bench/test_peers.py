"""Every workload in every library that is installed, and every comparison beside `lt`."""

from __future__ import annotations

import statistics
import timeit
from functools import lru_cache
from typing import Any

import numpy as np
import pytest

import pyascend
from bench.conftest import Timer
from bench.peers import COMPARISONS, LIBRARIES, runner, with_numpy
from bench.random_workloads import random_workloads
from bench.workloads import WORKLOADS, Operands, Workload

operands = lru_cache(maxsize=1)(Operands)
ONE_OF_EACH_KIND = list({work.kind: work for work in reversed(WORKLOADS)}.values())[::-1]
HALVES = [w for w in WORKLOADS if w.kind == "dense, in cache" and w.a.dtype in ("f16", "bf16")]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.function is test_peers:
        works = WORKLOADS + random_workloads(metafunc.config.getoption("--seed"))
        metafunc.parametrize("work", works, ids=lambda work: f"{work.kind}: {work}")
        metafunc.parametrize("turn", [1, 2, 3])
        metafunc.parametrize("library", LIBRARIES)


def test_peers(
    timed: Timer, pytestconfig: pytest.Config, work: Workload, turn: int, library: str
) -> None:
    x = operands(work, pytestconfig.getoption("--operator"))
    call = LIBRARIES[library](x)
    if call is None:
        pytest.skip(f"{library} cannot do this")
    timed("peers", f"{work.kind}: {work}", library, call)
    if library == "pyascend":
        a, b = (np.asarray(side).astype(x.compute) for side in (x.a, x.b))
        with np.errstate(invalid="ignore"):
            assert np.array_equal(call(), getattr(a, f"__{x.operator}__")(b))


@pytest.mark.parametrize("work", ONE_OF_EACH_KIND + HALVES, ids=str)
def test_operators(benchmark: Any, work: Workload) -> None:
    """The differences are smaller than the noise, so turns last only a millisecond or two."""
    x = operands(work, "lt")
    calls = {op: runner(getattr(pyascend, op), x.a, x.b, x.out) for op in COMPARISONS}
    number = 1 + int(0.001 / min(timeit.repeat(calls["lt"], number=1, repeat=20)))
    times: dict[str, list[float]] = {op: [] for op in calls}

    def take_turns() -> None:
        for op, call in calls.items():
            times[op].append(timeit.timeit(call, number=number) / number * 1e6)

    benchmark.pedantic(take_turns, rounds=150)
    values = {op: statistics.median(samples) for op, samples in times.items()}
    values["NumPy"] = statistics.median(timeit.repeat(with_numpy(x), number=number)) / number * 1e6
    benchmark.extra_info.update(table="operators", row=str(work), values=values)
