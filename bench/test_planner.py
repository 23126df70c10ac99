"""How much slower the plan that the planner chooses is than the best one that it drafts."""

from __future__ import annotations

import math
import timeit
from contextlib import nullcontext
from typing import Any

import pytest

import pyascend
from bench.peers import with_pyascend
from bench.random_workloads import random_workloads
from bench.workloads import Operands, Workload
from pyascend._bindings.report import forced_draft

CHOSEN = None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    works = random_workloads(metafunc.config.getoption("--seed"), count=100)
    metafunc.parametrize("work", works, ids=str)


def test_planner(benchmark: Any, work: Workload) -> None:
    """A forced call makes every draft before it runs one, so the chosen plan is forced too."""
    x = Operands(work)
    call = with_pyascend(x)
    chosen = str(pyascend.explain("lt", x.a, x.b, out=x.out))
    with forced_draft(0):
        drafts = pyascend.explain("lt", x.a, x.b, out=x.out)._drafts
    plans: dict[str, int | None] = {chosen: CHOSEN}
    for number in range(drafts):
        with forced_draft(number):
            plans[str(pyascend.explain("lt", x.a, x.b, out=x.out))] = number
    times = dict.fromkeys(plans, math.inf)

    def take_turns() -> None:
        for plan, number in plans.items():
            with nullcontext() if number is CHOSEN else forced_draft(number):
                times[plan] = min(times[plan], *timeit.repeat(call, number=1, repeat=5))

    benchmark.pedantic(take_turns, rounds=5)
    values = {"chosen": times[chosen] * 1e6, "best": min(times.values()) * 1e6}
    benchmark.extra_info.update(table="planner", row=str(work), values=values)
