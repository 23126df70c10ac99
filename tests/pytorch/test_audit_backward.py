"""A finding in a backward pass names the forward call, and advises what to change there."""

import gc
import re
import sys

import pytest

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")
checkpoint = pytest.importorskip("torch.utils.checkpoint").checkpoint

pytestmark = pytest.mark.native

A2 = "Ascend910B"
BOUND, NEAREST = -87.3365447505531, -87.3365478515625


def line_of(function):
    return function.__code__.co_firstlineno


def differentiate(function, bound, dtype=torch.float32):
    """The result and the gradient, at the bound and at its neighbours."""
    at = torch.tensor(bound, dtype=dtype)
    x = torch.stack([at.nextafter(at - 1), at, at.nextafter(at + 1)]).requires_grad_()
    result = function(x, bound)
    result.sum().backward()
    return result.tolist(), x.grad.tolist()


def in_a_view(x, bound):
    return (y := x * 1)[:].clamp_min_(bound).sum() + y


def checkpointed(function, use_reentrant):
    return lambda x, bound: checkpoint(function, x, bound, use_reentrant=use_reentrant)


def floor(x, bound):
    return x.clamp_min(bound)


@pytest.mark.parametrize(
    ("function", "operator", "line"),
    [
        (floor, "clamp_min", line_of(floor) + 1),
        (checkpointed(floor, False), "clamp_min", line_of(floor) + 1),
        (checkpointed(floor, True), "clamp_min", line_of(floor) + 1),
        (in_a_view, "clamp_min", line_of(in_a_view) + 1),
        (lambda x, bound: x.clamp(bound, 0), "clamp", None),
        (lambda x, bound: torch.clip(x, min=bound), "clamp", None),
        (lambda x, bound: torch._foreach_clamp_min([x], bound)[0], "_foreach_clamp_min", None),
        (lambda x, bound: torch._foreach_clamp_min([x], [bound])[0], "_foreach_clamp_min", None),
    ],
)
def test_the_advice_gives_back_the_result_and_the_gradient(function, operator, line):
    with checks.audit(A2) as report:
        wanted = differentiate(function, BOUND)
    (finding,) = [finding for finding in report.findings if finding.kind == "aicpu"]
    assert finding.origin == (operator, __file__, line or line_of(function))
    assert f"In the forward call, pass {NEAREST} in place of {BOUND}." in finding.message
    assert f"in the backward pass of {operator} at {__file__}:" in str(report)
    with checks.emulate(A2):
        assert differentiate(function, NEAREST) == wanted
        if finding.op == "ge":  # a later torch has `gt` here, which that bound does not upset
            assert differentiate(function, BOUND) != wanted


@pytest.mark.parametrize("op", ["lt", "le", "gt", "ge", "eq", "ne"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_advice_on_a_threshold_gives_torchs_answers(op, dtype):
    x = torch.arange(2**14, dtype=torch.int16).view(dtype)  # every value from 0 to 2
    for threshold in (n / 100 for n in range(1, 100, 7)):
        with checks.audit(A2) as report:
            wanted = getattr(torch, op)(x, threshold)
        for finding in report.findings:
            advice = re.search(r"scalar as (\S+)\. That gives torch's answers", finding.message)
            with checks.emulate(A2):
                assert torch.equal(getattr(torch, op)(x, float(advice[1])), wanted)
        if not report.findings:
            with checks.emulate(A2):
                assert torch.equal(getattr(torch, op)(x, threshold), wanted)


def test_a_bound_that_must_be_a_tensor_keeps_the_gradient_at_a_tie():
    def gradient(function):
        x = torch.tensor([-torch.inf, 0, torch.nan], requires_grad=True)
        (result := function(x)).sum().backward()
        return result, x.grad

    with checks.audit(A2) as report:
        wanted = gradient(lambda x: x.clamp_min(-torch.inf))
    (finding,) = report.findings
    rewrite = re.search("`(.*)`.* 0-d float32 tensor.*gives torch's answers", finding.message)[1]
    names = {"torch": torch, "bound": torch.tensor(-torch.inf)}
    with checks.audit(A2) as report, checks.emulate(A2):
        given = gradient(lambda x: eval(rewrite, names, {"x": x, "y": x.clamp_min(-torch.inf)}))
    torch.testing.assert_close(given, wanted, rtol=0, atol=0, equal_nan=True)
    assert report.findings == []


def test_the_gradient_of_a_conversion():
    x = torch.ones(2, requires_grad=True)
    with checks.audit(A2) as report:
        x.double().sum().backward()  # which gives float32 on an NPU
        assert report.findings == []
        x.to("cpu", torch.float64).sum().backward()
    assert {finding.origin and finding.origin[0] for finding in report.findings} == {None, "to"}


def test_two_forward_lines_give_two_findings_at_the_backward_call():
    x = torch.ones(2, dtype=torch.float16, requires_grad=True)
    with checks.audit(A2) as report:
        first = sys._getframe().f_lineno + 1
        y = x.clamp_min(0.1)
        y = y.clamp_min(0.3)
        y.sum().backward()
    found = sorted((finding.origin[2], finding.line) for finding in report.findings)
    assert found == [(first, first + 2), (first + 1, first + 2)]


def test_a_forward_pass_before_the_block_has_no_line():
    loss = torch.ones(2, requires_grad=True).clamp_min(BOUND).sum()
    with checks.audit(A2) as report:
        loss.backward()
    (finding,) = report.findings
    assert finding.origin is None
    assert re.search(f"ClampMinBackward.*forward call, pass {NEAREST}", finding.message)


@pytest.mark.parametrize("transform", [torch.func.grad, torch.func.jacrev, torch.func.hessian])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torch_func_keeps_the_origin(transform):
    with checks.audit(A2) as report:
        transform(lambda x: floor(x * 2, BOUND).exp())(torch.tensor(1.0))
    in_backward = [finding for finding in report.findings if "forward call" in finding.message]
    assert {f.origin for f in in_backward} == {("clamp_min", __file__, line_of(floor) + 1)}


def test_no_answers_are_promised_where_the_forward_call_computes_with_the_scalar():
    x = torch.ones(2, dtype=torch.float16, requires_grad=True)
    with checks.audit(A2) as report:
        torch.autograd.grad(x.logit(0.3).sum(), x, create_graph=True)
    (finding,) = report.findings
    assert "in place of 0.3. Answers can differ from torch's" in finding.message


def test_the_users_own_derivative_gets_plain_advice():
    class Step(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x.round()

        @staticmethod
        def backward(context, gradient):
            return gradient * (gradient > 0.1)

    with checks.audit(A2) as report:
        Step.apply(torch.ones(2, dtype=torch.float16, requires_grad=True)).sum().backward()
    (finding,) = report.findings
    assert finding.origin == ("Step", __file__, line_of(Step.forward) + 2)
    assert "Pass the scalar as" in finding.message


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_repeated_forward_pass_is_no_derivative(use_reentrant):
    x = torch.ones(2, dtype=torch.float16, requires_grad=True)
    with checks.audit(A2) as report:
        checkpoint(lambda x: x * (x > 0.1), x, use_reentrant=use_reentrant).sum().backward()
    assert [(finding.calls, finding.origin) for finding in report.findings] == [(2, None)]


def test_memory_does_not_grow_with_training_steps():
    def blocks_after(steps):
        for _ in range(steps):
            differentiate(floor, BOUND)
        gc.collect()
        return sys.getallocatedblocks()

    with checks.audit(A2):
        before = blocks_after(1000)  # Python's own caches fill meanwhile
        assert blocks_after(1000) - before < 500
