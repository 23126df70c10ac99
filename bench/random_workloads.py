"""Workloads drawn from a seed, so that the figures also cover layouts that nobody tuned for."""

from __future__ import annotations

import math
import random

from bench.workloads import DTYPES, Tensor, Workload

# Pairs that every peer promotes as Host does.
MIXED_DTYPES = [("i32", "i64"), ("i16", "f32"), ("f16", "f32"), ("bf16", "f32"), ("f32", "f64")]
STEPS = [-1, 2, 3, 4, 6, 9]


def draw_shape(rng: random.Random) -> list[int]:
    """50 thousand to 3 million elements. Every axis but one is drawn, and most are short."""
    remaining, shape = 50_000 * 60 ** rng.random(), []
    for _ in range(rng.randint(0, 4)):
        extent = round(2 * math.sqrt(remaining / 4) ** rng.random() ** 2)
        shape.append(extent)
        remaining /= extent
    shape.append(max(2, round(remaining)))
    rng.shuffle(shape)
    return shape


def draw_view(rng: random.Random, dtype: str, shape: list[int]) -> Tensor:
    """A tensor of this shape. A third are permuted, and a quarter have a step along one axis."""
    rank = len(shape)
    stored = rng.sample(range(rank), rank) if rng.random() < 1 / 3 else list(range(rank))
    steps = [1] * rank
    if rng.random() < 1 / 4:
        steps[rng.randrange(rank)] = rng.choice(STEPS)
    dense = tuple(shape[axis] * abs(step) for axis, step in zip(stored, steps, strict=True))
    index = ",".join(":" if step == 1 else f"::{step}" for step in steps)
    axes = tuple(stored.index(axis) for axis in range(rank))
    return Tensor(
        dtype, dense, index if set(steps) != {1} else "", axes if stored != sorted(stored) else ()
    )


def draw_workload(rng: random.Random) -> Workload:
    shape = draw_shape(rng)
    x, y = rng.choice(MIXED_DTYPES) if rng.random() < 0.2 else [rng.choice(list(DTYPES))] * 2
    a = draw_view(rng, x, shape)
    relation = rng.choice(["same layout", "another layout", "broadcast", "broadcast"])
    if relation == "same layout":
        return Workload("random", a, a._replace(dtype=y))
    if relation == "broadcast":
        shape = [rng.choice([1, extent]) for extent in shape]
    return Workload("random", a, draw_view(rng, y, shape))


def random_workloads(seed: int, count: int = 40) -> list[Workload]:
    rng = random.Random(seed)
    return [draw_workload(rng) for _ in range(count)]
