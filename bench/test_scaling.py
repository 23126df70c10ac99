"""How time and memory grow with size, and whether threads ever hurt."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import pytest

import pyascend
from bench.conftest import Timer
from bench.peers import LIBRARIES, Runner, with_pyascend
from bench.report import EXTRA
from bench.workloads import Operands, T, Workload, pair

operands = lru_cache(maxsize=1)(Operands)
MILLIONS = [1_000_000, 10_000_000, 100_000_000]
GROWING = [pair("", T("f32", n)) for n in MILLIONS]
GROWING += [Workload("", T("i32", n, index="::-1"), T("f32", n)) for n in MILLIONS]


def peak_growth_kib(call: Runner) -> int:
    def peak() -> int:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = peak()
    call()
    return peak() - before


@pytest.mark.parametrize("library", ["pyascend", "NumPy"])
@pytest.mark.parametrize("turn", [1, 2, 3])
@pytest.mark.parametrize("work", GROWING, ids=str)
def test_growth(timed: Timer, benchmark: Any, work: Workload, turn: int, library: str) -> None:
    call = LIBRARIES[library](operands(work))
    assert call is not None
    if library == "pyascend" and turn == 1:
        benchmark.extra_info["values"] = {EXTRA: peak_growth_kib(call)}
    timed("growth", str(work), library, call)


@pytest.fixture(params=["after 10 ms idle", "beside a busy process"])
def pause(request: pytest.FixtureRequest) -> Iterator[float]:
    if "idle" in request.param:
        yield 0.01
        return
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        yield 0
        hog.kill()


@pytest.mark.parametrize(("worker", "count"), [("spinning", 1 << 14), ("asleep", 1 << 21)])
def test_hand_over(benchmark: Any, worker: str, count: int) -> None:
    """What sharing costs: the time of two threads, less half the time of one."""
    call, limit = with_pyascend(operands(pair("", T("f32", count)))), pyascend.get_num_threads()
    calls, pause = (2000, 0.0) if worker == "spinning" else (1, 0.001)
    times: dict[int, list[float]] = {1: [], 2: []}

    def take_turns() -> None:
        for threads, samples in times.items():
            pyascend.set_num_threads(threads)
            timeit.timeit(call, number=calls)  # leaves the operands in those threads' caches
            time.sleep(pause)
            samples.append(timeit.timeit(call, number=calls) / calls * 1e6)

    benchmark.pedantic(take_turns, rounds=101)
    pyascend.set_num_threads(limit)
    one, two = (statistics.median(samples) for samples in times.values())
    values = {"one thread": one, "two threads": two, "cost of sharing": two - one / 2}
    benchmark.extra_info.update(table="hand-over", row=f"{worker}; {count >> 10}K", values=values)


@pytest.mark.parametrize("count", [1 << bits for bits in range(13, 26, 2)])
def test_threads(benchmark: Any, pause: float, count: int) -> None:
    """One thread and all of them alternate, so this keeps its own times."""
    call, limit = with_pyascend(operands(pair("", T("f32", count)))), pyascend.get_num_threads()
    times: dict[int, list[float]] = {1: [], limit: []}

    def take_turns() -> None:
        for threads, samples in times.items():
            pyascend.set_num_threads(threads)
            time.sleep(pause)
            for _ in range(1 if pause else 1 + (1 << 22) // count):
                start = time.perf_counter()
                call()
                samples.append(time.perf_counter() - start)

    benchmark.pedantic(take_turns, rounds=101)
    column = "after 10 ms idle" if pause else "beside a busy process"
    ratio = statistics.median(times[limit]) / statistics.median(times[1])
    benchmark.extra_info.update(table="threads", row=f"{count >> 10}K", values={column: ratio})
