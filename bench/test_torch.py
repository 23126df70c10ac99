"""What pyascend.torch costs: an audit of a real model, and its import on small eager calls."""

from __future__ import annotations

import multiprocessing
import statistics
import time
import timeit
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from typing import Any

import pytest

from bench.peers import Runner

SMALL_CALLS = ["pyascend.lt(x, 2)", "pyascend.lt(x, x, out=mask)", "pyascend.lt(x, [2.0])"]
SETUP = "import torch, pyascend; x, mask = torch.rand(8), torch.empty(8, dtype=torch.bool)"
SETUPS = {"without": SETUP, "with": f"{SETUP}; import pyascend.torch"}


@pytest.fixture(scope="module")
def generate() -> Runner:
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    name = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    prompt = transformers.AutoTokenizer.from_pretrained(name)("The house is", return_tensors="pt")

    def sample() -> None:
        torch.manual_seed(0)
        model.generate(
            **prompt, min_new_tokens=20, max_new_tokens=20, do_sample=True, top_k=50, top_p=0.9
        )

    return sample


def test_audit(benchmark: Any, generate: Runner) -> None:
    """In CPU time on one thread, which other work on the machine disturbs least."""
    import torch

    from pyascend.torch import audit

    times: dict[str, list[float]] = {"without": [], "with": []}

    def take_turns() -> None:
        for column, samples in times.items():
            start = time.process_time()
            with audit("Ascend910B", "Ascend950") if column == "with" else nullcontext():
                generate()
            samples.append((time.process_time() - start) * 1e6)

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        benchmark.pedantic(take_turns, rounds=9)
    finally:
        torch.set_num_threads(threads)
    values = {column: statistics.median(samples) for column, samples in times.items()}
    row = "20 tokens from distilgpt2, with an audit of two chips (CPU time)"
    benchmark.extra_info.update(table="torch", row=row, values=values)


@pytest.fixture(scope="module")
def processes() -> Iterator[dict[str, ProcessPoolExecutor]]:
    """An import cannot be undone, so each column has a fresh process."""
    pytest.importorskip("torch")
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as plain, ProcessPoolExecutor(1, spawn) as imported:
        yield {"without": plain, "with": imported}


@pytest.mark.parametrize("call", SMALL_CALLS)
def test_small_calls(benchmark: Any, processes: dict[str, ProcessPoolExecutor], call: str) -> None:
    times: dict[str, list[float]] = {column: [] for column in processes}

    def take_turns() -> None:
        for column, process in processes.items():
            timing = process.submit(timeit.timeit, call, SETUPS[column], number=1000)
            times[column].append(timing.result() * 1000)

    benchmark.pedantic(take_turns, rounds=200)
    values = {column: min(samples) for column, samples in times.items()}
    row = f"`{call}` on 8 f32, with pyascend.torch imported"
    benchmark.extra_info.update(table="torch", row=row, values=values)
