"""Whole torch programs, unchanged, with and without accelerate(): the gain that a user feels."""

from __future__ import annotations

import timeit
from contextlib import nullcontext
from typing import Any

import pytest

torch = pytest.importorskip("torch")

from bench.programs import PROGRAMS  # noqa: E402
from pyascend.torch import accelerate  # noqa: E402

SIDES = {"torch": nullcontext, "pyascend": accelerate}


def bits(results: list[Any]) -> list[Any]:
    return [(each.dtype, each.shape, each.stride(), each.numpy().tobytes()) for each in results]


@pytest.mark.parametrize("title", PROGRAMS)
@pytest.mark.parametrize("turn", [1, 2])
def test_program(benchmark: Any, turn: int, title: str) -> None:
    """The second turn counts. In a new process, torch's threads may share one core for seconds."""
    torch.manual_seed(0)
    program = PROGRAMS[title]()
    wanted = bits(program())
    times: dict[str, list[float]] = {side: [] for side in SIDES}

    def take_turns() -> None:
        for side, block in SIDES.items():
            with block():
                assert bits(program()) == wanted
                times[side] += timeit.repeat(program, number=1, repeat=2)

    benchmark.pedantic(take_turns, rounds=6)
    values = {side: min(seconds) * 1e3 for side, seconds in times.items()}
    benchmark.extra_info.update(table="programs", row=title, values=values)
