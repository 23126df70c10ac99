"""The Ascend C instructions, each beside the NumPy that gives the same result."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pytest

from bench.conftest import Timer
from bench.peers import Runner, runner
from bench.workloads import random
from pyascend.ascendc import Ors

Rivals = tuple[Runner, Runner]


def ors_count(count: int) -> Rivals:
    x, y = random("i16", (count,)), np.ones(count, np.int16)
    return lambda: Ors(y, x, 5, count), runner(np.bitwise_or, x, 5, y)


def ors_masked() -> Rivals:
    x, y = random("i16", (255 * 9 * 16,)), np.ones(255 * 16 * 16, np.int16)
    mask, (repeat, lane) = [0x7777_7777_7777_7777] * 2, np.ogrid[:255, :128]
    enabled = lane[0] % 4 < 3
    dst = ((repeat * 16 + lane // 16 * 2) * 16 + lane % 16)[:, enabled].ravel()
    src = (repeat * 9 * 16 + lane)[:, enabled].ravel()

    def fancy_indexing() -> None:
        y[dst] = x[src] | 5

    return lambda: Ors(y, x, 5, mask, 255, (2, 1, 16, 9)), fancy_indexing


RACES: dict[str, Callable[[], Rivals]] = {
    **{
        f"`Ors` on {n} i16; `np.bitwise_or`": partial(ors_count, n) for n in (512, 1 << 15, 1 << 20)
    },
    "`Ors`, 255 masked, strided repeats; fancy indexing": ors_masked,
}


@cache
def rivals(race: str) -> dict[str, Runner]:
    return dict(zip(("pyascend", "rival"), RACES[race](), strict=True))


@pytest.mark.parametrize("side", ["pyascend", "rival"])
@pytest.mark.parametrize("turn", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("race", RACES)
def test_ascendc(timed: Timer, race: str, turn: int, side: str) -> None:
    timed("ascendc", race, side, rivals(race)[side])
