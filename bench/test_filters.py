"""Filtering by a mask beside the peers, and how its time and memory grow with size."""

from __future__ import annotations

from functools import partial
from operator import getitem
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import pyascend
from bench.conftest import Timer
from bench.mask_workloads import MaskWork, N
from bench.peers import Runner, as_torch
from bench.report import EXTRA
from bench.test_masks import views
from bench.test_scaling import MILLIONS, peak_growth_kib
from bench.workloads import T, Tensor


def index(kind: str, a: Tensor, mask: Tensor, truths: float | str = 0.5) -> MaskWork:
    return MaskWork(kind, "x.masked_index(a, m)", {"a": a, "m": mask}, truths)


def assign(dtype: str, shape: tuple[int, ...], truths: float | str = 0.5) -> MaskWork:
    """`v` is cut to the number of hits beforehand."""
    tensors = {"a": T(dtype, *shape), "m": T("bool", shape[0]), "v": T(dtype, *shape)}
    return MaskWork("assign", "x.masked_assign_(a, m, v)", tensors, truths)


def find(name: str, mask: Tensor, truths: float | str = 0.5) -> MaskWork:
    return MaskWork("coordinates", f"x.{name}(m)", {"m": mask}, truths)


FILTERS = [
    *(index("elements", T("f32", count), T("bool", count)) for count in (50, 20_000, N)),
    *(index("elements", T(dtype, N), T("bool", N)) for dtype in ("u8", "f16", "i64")),
    *(index("elements", T("f32", N), T("bool", N), truths) for truths in (0.005, 0.98, "runs")),
    index("rows", T("u8", 600, 800, 3), T("bool", 600, 800), 0.3),
    index("rows", T("f32", 200_000, 6), T("bool", 200_000), 0.8),
    index("rows", T("f16", 1500, 3072), T("bool", 1500), 0.2),
    index("strided", T("f32", 900, 1100, axes=(1, 0)), T("bool", 1100, 900)),
    index("strided", T("f32", 200_000, 6, index=":,1:2"), T("bool", 200_000), 0.1),
    index("strided", T("i16", N), T("bool", 2 * N, index="::2")),
    assign("f32", (N,)),
    assign("u8", (N,), "runs"),
    assign("i64", (N,), 0.02),
    assign("f16", (1500, 3072)),
    *(find("nonzero", T("bool", N), truths) for truths in (0.005, 0.5)),
    find("nonzero", T("bool", 50)),
    find("nonzero", T("bool", 500, 8), 0.05),
    find("argwhere", T("bool", 40, 150, 150), 0.2),
    MaskWork("step", "x.masked_index(a, x.gt(a, 0.4))", {"a": T("f32", N)}),
    MaskWork("step", "x.masked_index(a, x.gt(a[:, 4], 0.48))", {"a": T("f32", 20_000, 85)}),
]
GROWING = [
    work
    for n in MILLIONS
    for work in (
        index("", T("f32", n), T("bool", n)),
        assign("f32", (n,)),
        find("nonzero", T("bool", n), 0.1),
    )
]


def set_item(a: Any, mask: Any, values: Any) -> Any:
    a[mask] = values
    return a


def compress(a: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Often faster than a[mask]."""
    return np.compress(mask.ravel(), a.reshape(mask.size, *a.shape[mask.ndim :]), 0)


def peer(module: Any, masked_index: Any) -> SimpleNamespace:
    return SimpleNamespace(
        gt=module.greater,
        masked_index=masked_index,
        masked_assign_=set_item,
        nonzero=module.where,
        argwhere=module.argwhere,
    )


def operands(work: MaskWork) -> list[np.ndarray]:
    arrays = views(work, work.dense_arrays())
    if "v" in work.tensors:
        arrays[2] = arrays[2][: np.count_nonzero(arrays[1])]
    return arrays


def make_runner(work: MaskWork, library: str, arrays: list[np.ndarray]) -> Runner:
    if library == "PyTorch":
        torch = pytest.importorskip("torch")
        return partial(work.function(), peer(torch, getitem), *map(as_torch, arrays))
    libraries = {"pyascend": pyascend, "NumPy": peer(np, getitem), "compress": peer(np, compress)}
    return partial(work.function(), libraries[library], *arrays)


@pytest.mark.parametrize("library", ["pyascend", "NumPy", "compress", "PyTorch"])
@pytest.mark.parametrize("turn", [1, 2])
@pytest.mark.parametrize("work", FILTERS, ids=str)
def test_filters(timed: Timer, work: MaskWork, turn: int, library: str) -> None:
    if library == "compress" and "masked_index" not in work.formula:
        pytest.skip("np.compress only reads")
    arrays = operands(work)
    wanted = make_runner(work, "NumPy", [array.copy() for array in arrays])()
    call = make_runner(work, library, arrays)
    assert np.array_equal(call(), wanted)
    timed("filters", f"{work.kind}: {work}", library, call)


@pytest.mark.parametrize("library", ["pyascend", "NumPy"])
@pytest.mark.parametrize("work", GROWING, ids=str)
def test_filter_growth(timed: Timer, benchmark: Any, work: MaskWork, library: str) -> None:
    arrays = operands(work)
    call = make_runner(work, library, arrays)
    if library == "pyascend":
        grown, result = peak_growth_kib(call), call()
        new_kib = 0 if result is arrays[0] else np.asarray(result).nbytes // 1024
        benchmark.extra_info["values"] = {EXTRA: max(grown - new_kib, 0)}
    timed("growth", str(work), library, call)
