"""The operators that use a mask, beside the peers."""

from __future__ import annotations

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import pyascend
from bench.conftest import Timer
from bench.mask_workloads import MaskWork, mask_workloads
from bench.peers import Runner, as_torch

SHARED_NAMES = "where any all count_nonzero logical_or logical_xor logical_not bitwise_not"
SHARED_NAMES += " isnan isinf isfinite isclose"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.function is test_masks:
        works = mask_workloads(metafunc.config.getoption("--seed"))
        metafunc.parametrize("work", works, ids=lambda work: f"{work.kind}: {work}")
        metafunc.parametrize("turn", [1, 2])
        metafunc.parametrize("library", ["pyascend", "NumPy", "PyTorch", "XLA"])


def like_numpy(module: Any) -> SimpleNamespace:
    return SimpleNamespace(
        **{name: getattr(module, name) for name in SHARED_NAMES.split()},
        masked_fill=lambda a, mask, value: module.where(mask, a.dtype.type(value), a),
    )


def views(work: MaskWork, dense: list[Any]) -> list[Any]:
    return [tensor.view(array) for tensor, array in zip(work.tensors.values(), dense, strict=True)]


def make_runner(work: MaskWork, library: str, dense: list[np.ndarray]) -> Runner:
    function, arrays = work.function(), views(work, dense)
    if library == "XLA":
        jax = pytest.importorskip("jax")
        jax.config.update("jax_enable_x64", True)
        compiled = jax.jit(lambda inputs: function(like_numpy(jax.numpy), *views(work, inputs)))
        on_device = [jax.device_put(array) for array in dense]
        return lambda: compiled(on_device).block_until_ready()
    if library == "PyTorch":
        torch = pytest.importorskip("torch")
        if any(stride < 0 for array in arrays for stride in array.strides):
            pytest.skip("PyTorch has no reversed views")
        return partial(function, torch, *map(as_torch, arrays))
    return partial(function, pyascend if library == "pyascend" else like_numpy(np), *arrays)


def test_masks(timed: Timer, work: MaskWork, turn: int, library: str) -> None:
    dense = work.dense_arrays()
    call = make_runner(work, library, dense)
    timed("masks", f"{work.kind}: {work}", library, call)
    if library == "pyascend":
        assert np.array_equal(call(), make_runner(work, "NumPy", dense)())
