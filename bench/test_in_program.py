"""Calls as a program makes them: one at a time, between other work, each for a new result."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pytest

import pyascend
from bench.peers import Runner, as_torch
from bench.workloads import Operands, T, Workload, pair

OTHER_WORK_SECONDS = 300e-6  # long enough for our own workers to fall asleep
CALLS_IN_A_TURN, WARM_UP_CALLS = 10, 4
WORKLOADS = [
    *(
        pair("", T(dtype, count), out=None)
        for dtype in ("u8", "f16", "f32", "i64")
        for count in (100, 20_000, 300_000, 3_000_000)
    ),
    Workload("", T("bf16", 8, 50_257), T("bf16", 8, 1), out=None),
    Workload("", T("f32", 16, 3, 224, 224), 0.1, out=None),
    Workload("", T("i64", 600, below=600), T("i64", 600, 1, below=600), out=None),
    Workload("", T("i32", 500_000), T("f32", 500_000), out=None),
]


def turn(call: Runner, write_operand: Runner) -> list[float]:
    """Before each call the program runs some Python, and its library writes the first operand."""
    time.sleep(0.02)  # the rival's threads may still be spinning
    times = []
    for _ in range(CALLS_IN_A_TURN):
        deadline = time.perf_counter() + OTHER_WORK_SECONDS
        while time.perf_counter() < deadline:
            pass
        write_operand()
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        del result
    return times[WARM_UP_CALLS:]


@pytest.mark.parametrize("library", ["NumPy", "PyTorch"])
@pytest.mark.parametrize("work", WORKLOADS, ids=str)
def test_in_program(benchmark: Any, work: Workload, library: str) -> None:
    x = Operands(work)
    a, b, fresh = x.a, x.b, x.a.copy()
    less: Callable[..., Any] = np.less
    write_operand = partial(np.copyto, a, fresh)
    if library == "PyTorch":
        less = pytest.importorskip("torch").lt
        a, b, fresh = map(as_torch, (a, b, fresh))
        write_operand = partial(a.copy_, fresh)
    ours: list[float] = []
    theirs: list[float] = []

    def take_turns() -> None:
        ours.extend(turn(partial(pyascend.lt, a, b), write_operand))
        theirs.extend(turn(partial(less, a, b), write_operand))

    benchmark.pedantic(take_turns, rounds=8)
    values = {
        f"our µs, on {library} arrays": statistics.median(ours) * 1e6,
        f"lead over {library}": statistics.median(theirs) / statistics.median(ours),
    }
    benchmark.extra_info.update(
        table="in program", row=str(work).removesuffix(", fresh"), values=values
    )
