"""What pyascend.torch costs: an audit of a real model, and its import on small eager calls."""

from __future__ import annotations

import json
import subprocess
import sys
from contextlib import nullcontext
from typing import Any

import pytest

from bench.conftest import Timer
from bench.peers import Runner

SMALL_CALLS = ["pyascend.lt(x, 2)", "pyascend.lt(x, x, out=mask)", "pyascend.lt(x, [2.0])"]

# An import cannot be undone, so one fresh process times the calls before it and after it.
BEFORE_AND_AFTER = """
import json, sys, timeit
import torch
import pyascend

x, mask = torch.rand(8), torch.empty(8, dtype=torch.bool)

def microseconds(call):
    return min(timeit.repeat(call, number=1000, repeat=50, globals=globals())) * 1000

times = {call: {"without": microseconds(call)} for call in sys.argv[1:]}
import pyascend.torch
for call, row in times.items():
    row["with"] = microseconds(call)
print(json.dumps(times))
"""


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


@pytest.mark.parametrize("column", ["without", "with"])
@pytest.mark.parametrize("turn", [1, 2])
def test_audit(timed: Timer, generate: Runner, turn: int, column: str) -> None:
    from pyascend.torch import audit

    def run() -> None:
        with audit("Ascend910B", "Ascend950") if column == "with" else nullcontext():
            generate()

    timed("torch", "20 tokens from distilgpt2, with an audit of two chips", column, run)


@pytest.fixture(scope="module")
def small_call_times() -> Any:
    pytest.importorskip("torch")
    command = [sys.executable, "-c", BEFORE_AND_AFTER, *SMALL_CALLS]
    return json.loads(subprocess.check_output(command))


@pytest.mark.parametrize("call", SMALL_CALLS)
def test_small_calls(benchmark: Any, small_call_times: Any, call: str) -> None:
    values = benchmark.pedantic(small_call_times.get, (call,))
    row = f"`{call}` on 8 f32, with pyascend.torch imported"
    benchmark.extra_info.update(table="torch", row=row, values=values)
