"""The other ways in: aclnn and torch tensors, each beside the call that it replaces."""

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
def test_front_ends(timed: Timer, race: str, turn: int, side: str) -> None:
    timed("front ends", race, side, rivals(race)[side])
