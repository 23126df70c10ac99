"""The other ways in: aclnn, Ors and torch tensors, each beside the call that it replaces."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pytest

import pyascend
from bench.conftest import Timer
from bench.peers import Runner, as_torch, runner
from bench.workloads import random
from pyascend import aclnn
from pyascend.aclnn import aclnnLtTensor, aclnnLtTensorGetWorkspaceSize
from pyascend.ascendc import Ors

Rivals = tuple[Runner, Runner]


def floats(count: int, dtype: str = "f32") -> tuple[np.ndarray, ...]:
    return random(dtype, (count,)), random(dtype, (count,)), np.ones(count, bool)


def both_phases(count: int, rival: Callable[..., object]) -> Rivals:
    a, b, out = floats(count)

    def call() -> None:
        _, size, executor = aclnnLtTensorGetWorkspaceSize(a, b, out)
        aclnnLtTensor(None, size, executor)

    return call, runner(rival, a, b, out)


def second_phase(count: int) -> Rivals:
    a, b, out = floats(count)
    _, size, executor = aclnnLtTensorGetWorkspaceSize(a, b, out)
    aclnn.aclSetAclOpExecutorRepeatable(executor)
    return lambda: aclnnLtTensor(None, size, executor), runner(np.less, a, b, out)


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


def on_torch(count: int, dtype: str) -> Rivals:
    torch = pytest.importorskip("torch")
    tensors = [as_torch(array) for array in floats(count, dtype)]
    return runner(pyascend.lt, *tensors), runner(torch.lt, *tensors)


RACES: dict[str, Callable[[], Rivals]] = {
    "both aclnn phases on 8 f32; `np.less`": partial(both_phases, 8, np.less),
    "a repeatable second phase on 8 f32; `np.less`": partial(second_phase, 8),
    "both aclnn phases on 4M f32; `np.less`": partial(both_phases, 4 << 20, np.less),
    "both aclnn phases on 4M f32; `pyascend.lt`": partial(both_phases, 4 << 20, pyascend.lt),
    **{
        f"`Ors` on {n} i16; `np.bitwise_or`": partial(ors_count, n) for n in (512, 1 << 15, 1 << 20)
    },
    "`Ors`, 255 masked, strided repeats; fancy indexing": ors_masked,
    **{
        f"`lt` on torch tensors of {n} {dtype}; `torch.lt`": partial(on_torch, n, dtype)
        for n, dtype in [(8, "f32"), (1 << 15, "f32"), (1 << 15, "bf16"), (1 << 22, "f32")]
    },
}


@cache
def rivals(race: str) -> dict[str, Runner]:
    return dict(zip(("pyascend", "rival"), RACES[race](), strict=True))


@pytest.mark.parametrize("side", ["pyascend", "rival"])
@pytest.mark.parametrize("turn", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("race", RACES)
def test_doors(timed: Timer, race: str, turn: int, side: str) -> None:
    timed("doors", race, side, rivals(race)[side])
