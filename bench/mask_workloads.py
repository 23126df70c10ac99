"""The work of the operators that use a mask.

Each is written once, as a function of a library that has pyascend's names for the operators.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bench.random_workloads import draw_shape, draw_view
from bench.workloads import T, Tensor, random as random_values, rng


class MaskWork(NamedTuple):
    kind: str
    formula: str  # Python, of the library `x` and of the tensors, by their names
    tensors: dict[str, Tensor]
    # The share of a bool tensor's elements that are true, or "runs" for stretches of 5,000.
    truths: float | str = 0.5

    def __str__(self) -> str:
        shown = ", ".join(f"{name} {tensor}" for name, tensor in self.tensors.items())
        pattern = {0.5: "", "runs": ", in runs"}.get(self.truths, f", {self.truths} true")
        return f"{self.formula.replace('x.', '')}; {shown}{pattern}"

    def function(self) -> Callable[..., Any]:
        return eval(f"lambda x, {', '.join(self.tensors)}: {self.formula}")

    def dense_arrays(self) -> list[np.ndarray]:
        return [self._filled(tensor) for tensor in self.tensors.values()]

    def _filled(self, tensor: Tensor) -> np.ndarray:
        if tensor.dtype != "bool":
            return random_values(tensor.dtype, tensor.shape, tensor.below)
        if isinstance(self.truths, str):
            return (np.arange(np.prod(tensor.shape)) // 5000 % 2 == 0).reshape(tensor.shape)
        return rng.random(tensor.shape) < self.truths


def where(kind: str, dtype: str, count: int, truths: float | str = 0.5) -> MaskWork:
    tensors = {"m": T("bool", count), "a": T(dtype, count), "b": T(dtype, count)}
    return MaskWork(kind, "x.where(m, a, b)", tensors, truths)


def fill(kind: str, values: Tensor, mask: Tensor, truths: float | str = 0.5) -> MaskWork:
    return MaskWork(kind, "x.masked_fill(a, m, -1)", {"a": values, "m": mask}, truths)


def reduction(name: str, axis: int | None, *shape: int) -> MaskWork:
    """On masks in which few answers are decided early."""
    rare = 0.0 if axis is None else round(0.5 / shape[axis], 4)
    truths = {"any": rare, "all": 1 - rare, "count_nonzero": 0.5}[name]
    formula = f"x.{name}(m)" if axis is None else f"x.{name}(m, {axis})"
    return MaskWork("reduction", formula, {"m": T("bool", *shape)}, truths)


def random_work(rng: random.Random) -> MaskWork:
    shape = draw_shape(rng)
    dtype = rng.choice(["u8", "bf16", "f16", "f32", "i64"])
    mask = draw_view(rng, "bool", [rng.choice([1, extent, extent]) for extent in shape])
    if rng.random() < 0.5:
        a, b = (draw_view(rng, dtype, shape) for _ in range(2))
        return MaskWork("random layout", "x.where(m, a, b)", {"m": mask, "a": a, "b": b})
    formula = f"x.{rng.choice(['any', 'all', 'count_nonzero'])}(m, {rng.randrange(len(shape))})"
    return MaskWork("random layout", formula, {"m": draw_view(rng, "bool", shape)})


def mask_workloads(seed: int) -> list[MaskWork]:
    rng = random.Random(seed)
    return [*OPERATORS, *(random_work(rng) for _ in range(12))]


N = 900_001
MASKS = {"m": T("bool", N), "n": T("bool", N)}
OPERATORS = [
    *(where("select", dtype, count) for dtype, count in [("f32", 50), ("f32", N), ("f16", N)]),
    where("select", "f64", 8 * N),
    fill("select", T("bf16", 16, 50_257), T("bool", 16, 50_257)),
    fill("select", T("f32", 4, 8, 200, 200), T("bool", 4, 1, 1, 200)),
    where("select, predictable mask", "f32", N, "runs"),
    where("select, predictable mask", "i64", N, 1.0),
    fill("select, predictable mask", T("f32", N), T("bool", N), 0.001),
    MaskWork("logic", "x.logical_or(m, n)", MASKS),
    MaskWork("logic", "x.logical_xor(m, a)", {"m": T("bool", N), "a": T("f32", N)}),
    MaskWork("logic", "x.logical_not(m)", {"m": T("bool", 3000)}),
    MaskWork("logic", "x.bitwise_not(a)", {"a": T("i16", N)}),
    MaskWork("test of floats", "x.isnan(a)", {"a": T("f32", N)}),
    MaskWork("test of floats", "x.isinf(a)", {"a": T("f16", N)}),
    MaskWork("test of floats", "x.isfinite(a)", {"a": T("bf16", N)}),
    MaskWork("test of floats", "x.isfinite(a)", {"a": T("f64", 3000)}),
    MaskWork("test of floats", "x.isclose(a, b, 0.5)", {"a": T("f32", N), "b": T("f32", N)}),
    reduction("any", None, 5 * N),
    reduction("all", -1, 500_000, 4),
    reduction("all", -1, 200_000, 11),
    reduction("any", 0, 1500, 1500),
    reduction("count_nonzero", None, N),
    reduction("count_nonzero", 1, 40, 300, 90),
]
