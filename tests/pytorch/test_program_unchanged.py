"""Compiled functions, higher-order operators and other backends work in and after both modes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")
flex_attention = pytest.importorskip("torch.nn.attention.flex_attention").flex_attention
TRACES_UNDER_MODES = pytest.importorskip("pyascend.torch._audit.block").TRACES_UNDER_MODES

pytestmark = [
    pytest.mark.native,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:flex_attention called"),
]

A2 = "Ascend910B"
both_modes = pytest.mark.parametrize("mode", [checks.audit, checks.emulate])


@pytest.fixture(autouse=True)
def nothing_compiled_yet():
    torch.compiler.reset()


def compiled_to_false():
    """A function whose compiled form is told from its eager form by its answer."""

    def backend(graph, inputs):
        return lambda x: (torch.tensor(False),)

    return torch.compile(lambda x: x < 300, backend=backend, fullgraph=True)


@both_modes
def test_a_function_first_called_inside_is_compiled_afterwards(mode):
    function, x = compiled_to_false(), torch.tensor(7, dtype=torch.uint8)
    with mode(A2):
        function(x)
    assert not function(x)


def test_a_function_that_was_compiled_before_is_emulated():
    function, x = compiled_to_false(), torch.tensor(200, dtype=torch.uint8)
    assert not function(x)
    for _ in range(12):  # more often than torch would compile one function
        with checks.emulate(A2):
            assert function(x)
    assert not function(x)


def test_the_blocks_of_two_threads_may_end_in_any_order():
    function, x = compiled_to_false(), torch.tensor(200, dtype=torch.uint8)
    first = checks.emulate(A2)
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(first.__enter__).result()
        with checks.emulate(A2):
            other_thread.submit(first.__exit__, None, None, None).result()
            assert function(x)
    assert not function(x - 193)


@both_modes
def test_flex_attention_works_inside_and_afterwards(mode):
    x = torch.linspace(-1, 1, 64).reshape(1, 1, 4, 16)

    def causal(score, batch, head, query, key):
        return torch.where(query >= key, score, -torch.inf)

    with mode(A2):
        inside = flex_attention(x, x, x, score_mod=causal)
    wanted = torch.nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True)
    torch.testing.assert_close([inside, flex_attention(x, x, x, score_mod=causal)], [wanted] * 2)


@pytest.mark.skipif(not TRACES_UNDER_MODES, reason="this torch cannot trace under a mode")
@both_modes
def test_a_tensor_that_a_branch_captures_gets_its_gradient(mode):
    x, weights = torch.ones(2), torch.ones(2, requires_grad=True)
    with mode(A2):
        torch.cond(x[0] > 0, lambda x: 2 * x * weights, lambda x: x * weights, [x]).sum().backward()
    assert weights.grad.tolist() == [2, 2]


class Masking(torch.nn.Module):
    def forward(self, x):
        with torch.autocast("cpu", enabled=False):
            return (x > 0) & x.isfinite()


@pytest.mark.skipif(not TRACES_UNDER_MODES, reason="this torch cannot trace under a mode")
def test_export_and_lazy_modules_still_work():
    x = torch.tensor([1, torch.inf])
    with checks.audit(A2):
        assert torch.export.export(Masking(), (x,), strict=True).module()(x).tolist() == [1, 0]
        assert torch.nn.LazyLinear(3)(x).shape == (3,)


OWN_BACKEND = """
import atexit, gc
gc.disable(), atexit.register(gc.freeze)  # which saves a quarter of the time
import torch
from pyascend.torch import audit, emulate

torch.utils.backend_registration._setup_privateuseone_for_python_backend("npu")
library = torch.library.Library("aten", "IMPL")
library.impl("square", lambda x: torch.tensor(42), "PrivateUse1")
x = torch._C._acc.create_empty_tensor((2,), torch.float32)
for mode in (audit, emulate):
    with torch.inference_mode(), mode("Ascend910B"):
        print(torch.square(x).item(), torch.square(torch.tensor(3)).item())
"""


@pytest.mark.subprocess  # a backend cannot be unregistered
@pytest.mark.skipif(not hasattr(torch._C, "_acc"), reason="this torch has no Python backends")
def test_a_backends_own_kernel_for_a_composite_runs():
    done = subprocess.run([sys.executable, "-c", OWN_BACKEND], capture_output=True, text=True)
    assert done.stdout == "42 9\n42 9\n", done.stderr
