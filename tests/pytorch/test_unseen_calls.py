"""Calls that torch cannot see are refused wherever that would make its answer wrong."""

import io

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn, ascendc
from pyascend._interop import torch as interop
from reference.samples import failed

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
FlopCounterMode = pytest.importorskip("torch.utils.flop_counter").FlopCounterMode
forward_ad = torch.autograd.forward_ad

pytestmark = [
    pytest.mark.native,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
]


@pytest.fixture(autouse=True)
def without_the_operators(monkeypatch):
    """As before pyascend.torch is imported, which another test may have done."""
    monkeypatch.setattr(interop, "_hook", None)


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


TRACERS = {
    "make_fx": lambda f, x: make_fx(f)(x),
    "make_fx, fake": lambda f, x: make_fx(f, tracing_mode="fake")(x),
    "make_fx, pre-dispatch": lambda f, x: make_fx(f, pre_dispatch=True)(x),
    "jit.trace": lambda f, x: torch.jit.trace(f, x),
    "export": lambda f, x: torch.export.export(Module(f), (x,), strict=False),
    "onnx": lambda f, x: torch.onnx.export(Module(f), (x,), io.BytesIO(), dynamo=False),
    "vmap": lambda f, x: torch.vmap(f)(x[None]),
}


@pytest.mark.parametrize("tracer", TRACERS)
@pytest.mark.parametrize(
    "call",
    [
        lambda x: pyascend.lt(x, 2),
        lambda x: pyascend.lt_(x, 2),
        lambda x: pyascend.lt(np.arange(16), 2, out=x),
        lambda x: ascendc.Ors(x, x, 1, 16) or x,
    ],
)
def test_a_trace_is_refused(tracer, call):
    if tracer in ("jit.trace", "onnx") and not hasattr(torch.jit, "trace"):
        pytest.skip("this torch has no TorchScript tracer")
    pyascend.lt(torch.ones(1), 2)  # after which the compiled functions read tensors themselves
    with pytest.raises(ValueError, match=r"import pyascend\.torch"):
        TRACERS[tracer](call, torch.arange(16, dtype=torch.int16))


@pytest.mark.parametrize("transform", [torch.func.grad, torch.func.functionalize])
def test_a_transform_that_would_wrap_the_result_is_refused(transform):
    outside = torch.arange(4)
    with pytest.raises(pyascend.AclnnError, match=r"import pyascend\.torch"):
        transform(lambda x: (x * pyascend.lt(outside, 2)).sum())(torch.ones(4))


@pytest.mark.parametrize("start", [0, 1])
def test_a_tensor_that_only_pretends_to_have_memory_is_refused(start):
    with pytest.raises(pyascend.AclnnError, match="no memory"):
        torch.func.functionalize(lambda x: pyascend.lt(x[start:], 2))(torch.arange(4.0))


def test_a_traced_two_phase_call_is_refused():
    x = torch.arange(4)
    executor = aclnn.aclnnInplaceLtScalarGetWorkspaceSize(x, 2)[2]

    def phases(x):
        assert failed(aclnn.aclnnInplaceLtScalarGetWorkspaceSize(x, 2), 161002, "is tracing")
        assert failed(aclnn.aclnnInplaceLtScalar(None, 0, executor), 161002, "is tracing")
        return x

    make_fx(phases)(x)
    assert x.tolist() == [0, 1, 2, 3]


def test_a_mode_that_only_watches_changes_nothing():
    x = torch.arange(4.0)
    with FlopCounterMode(display=False):
        assert pyascend.lt(x, 2).tolist() == [True, True, False, False]
        assert pyascend.lt_(x, 1).tolist() == [1, 0, 0, 0]


def test_a_forward_mode_dual_is_read_but_not_written():
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.tensor([1.0, 3.0]), torch.ones(2))
        assert pyascend.lt(dual, 2).tolist() == [True, False]
        for target in (dual, dual[:1]):
            with pytest.raises(pyascend.AclnnError, match="forward-mode tangent"):
                pyascend.lt_(target, 2)
        assert failed(aclnn.aclnnInplaceLtScalarGetWorkspaceSize(dual, 2), 161002, "tangent")
        assert acl.aclrtMemcpy(dual, 8, bytes(8), 8, acl.ACL_MEMCPY_DEFAULT) != 0
        assert dual.tolist() == [1, 3]
        assert pyascend.lt_(torch.tensor([1.0, 3.0]), 2).tolist() == [1, 0]


def test_a_workspace_counts_as_written():
    data = np.arange(65, dtype=np.uint8)
    _, size, executor = aclnn.aclnnLtScalarGetWorkspaceSize(data[:-1], 9, data[1:])
    weights, saved = torch.ones(size, requires_grad=True), torch.ones(size)
    loss = (weights * saved).sum()
    assert aclnn.aclnnLtScalar(weights, size, executor) != 0
    assert aclnn.aclnnLtScalar(saved, size, executor) == 0
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
