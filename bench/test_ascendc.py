"""The Ascend C instructions, each beside the NumPy that gives the same result."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pytest

from bench.conftest import Timer
from bench.peers import Runner, runner
from bench.workloads import random
from pyascend.ascendc import CMPMODE, SELMODE, And, Compare, Compares, Duplicate, Not, Ors, Select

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


def random_bits(count: int) -> np.ndarray:
    return np.random.default_rng(count).integers(0, 256, count // 8, dtype=np.uint8)


def compare_count(count: int, dtype: str) -> Rivals:
    a, b, bits = random(dtype, (count,)), random(dtype, (count,)), random_bits(count)
    return (
        lambda: Compare(bits, a, b, CMPMODE.LT, count),
        lambda: np.packbits(a < b, bitorder="little"),
    )


def compares_count(count: int) -> Rivals:
    a, bits = random("f32", (count,)), random_bits(count)
    return (
        lambda: Compares(bits, a, 0.5, CMPMODE.GE, count),
        lambda: np.packbits(a >= 0.5, bitorder="little"),
    )


def compare_masked() -> Rivals:
    a, b, bits = random("f32", (255, 8, 2, 8)), random("f32", (255, 8, 8)), random_bits(255 * 64)
    flat_a, flat_b, enabled = a.ravel(), b.ravel(), (np.arange(64) < 50).reshape(8, 8)
    return (
        lambda: Compare(bits, flat_a, flat_b, CMPMODE.LT, 50, 255, (1, 2, 1, 8, 16, 8)),
        lambda: np.packbits((a[:, :, 0] < b) & enabled, bitorder="little"),
    )


def select_count(count: int, dtype: str) -> Rivals:
    a, b, dst = (random(dtype, (count,)) for _ in range(3))
    bits = random_bits(count)
    return (
        lambda: Select(dst, bits, a, b, SELMODE.VSEL_TENSOR_TENSOR_MODE, count),
        lambda: np.where(np.unpackbits(bits, bitorder="little"), a, b),
    )


def and_count(count: int) -> Rivals:
    a, b, dst = (random("i16", (count,)) for _ in range(3))
    return lambda: And(dst, a, b, count), lambda: np.bitwise_and(a, b, out=dst)


def not_count(count: int) -> Rivals:
    a, dst = random("i16", (count,)), random("i16", (count,))
    return lambda: Not(dst, a, count), lambda: np.invert(a, out=dst)


def duplicate_count(count: int) -> Rivals:
    dst = random("f32", (count,))
    return lambda: Duplicate(dst, 1.5, count), lambda: dst.fill(1.5)


SIZES = [(1 << 15, "f32"), (1 << 20, "f32"), (1 << 15, "f16"), (1 << 15, "u8")]
RACES: dict[str, Callable[[], Rivals]] = {
    **{
        f"`Compare` on {n} {dtype}; `np.packbits(a < b)`": partial(compare_count, n, dtype)
        for n, dtype in SIZES
    },
    "`Compares` on 32768 f32; `np.packbits(a >= s)`": partial(compares_count, 1 << 15),
    "`Compare`, 255 masked, strided repeats; slicing": compare_masked,
    **{
        f"`Select` on {n} {dtype}; `np.where(np.unpackbits)`": partial(select_count, n, dtype)
        for n, dtype in SIZES
    },
    "`And` on 32768 i16; `np.bitwise_and`": partial(and_count, 1 << 15),
    "`Not` on 32768 i16; `np.invert`": partial(not_count, 1 << 15),
    "`Duplicate` on 32768 f32; `fill`": partial(duplicate_count, 1 << 15),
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
