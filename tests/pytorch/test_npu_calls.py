"""An audit reports the calls that torch_npu makes, and none that only the CPU makes."""

import contextlib

import pytest

import pyascend

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")
functional = torch.nn.functional

pytestmark = pytest.mark.native

A2, A950 = "Ascend910B", "Ascend950"
in_each_grad_mode = pytest.mark.parametrize(
    "context", [contextlib.nullcontext, torch.no_grad, torch.inference_mode]
)


def ones(dtype, *shape):
    return torch.ones(shape or (2,), dtype=dtype)


def audited(function, *arguments, chip=A2):
    with checks.audit(chip) as report:
        function(*arguments)
    return report


def found(function, *arguments, chip=A2):
    return [(f.kind, f.op) for f in audited(function, *arguments, chip=chip).findings]


@in_each_grad_mode
@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.isclose(x, x),
        lambda x: torch.allclose(x, x),
        torch.isfinite,
        lambda x: x.logsumexp(0),
        lambda x: torch.multinomial(x, 1),
        lambda x: torch.isin(x, 1),
        lambda x: x.repeat_interleave(torch.tensor([1, 2]), 0),
        lambda x: x.softmax(0, dtype=torch.float32),
        lambda x: functional.scaled_dot_product_attention(x, x, x, ones(torch.bool, 2, 2)),
        lambda x: functional.one_hot(torch.zeros(2, dtype=torch.int64, device="meta"), 2),
    ],
)
def test_an_operator_with_a_kernel_of_its_own_makes_no_call(function, context):
    with context():
        report = audited(function, ones(torch.float64, 2, 2))
    assert (report.calls, report.findings) == (0, [])


def test_nor_does_its_derivative():
    x = ones(torch.float64).requires_grad_()
    assert audited(lambda: x.softmax(0, dtype=torch.float32)[0].backward()).calls == 0


def test_the_same_calls_count_when_the_program_makes_them():
    x = ones(torch.float64)
    assert found(lambda: (x.isfinite(), x.abs() != torch.inf, x.isfinite())) == [("aicpu", "ne")]


def test_emulation_leaves_such_an_operator_to_torch():
    x = ones(torch.bfloat16)
    with checks.emulate("Ascend910"):  # which refuses the comparisons that the CPU makes
        assert torch.isclose(x, x).tolist() == x.isfinite().tolist() == [True, True]


@in_each_grad_mode
@pytest.mark.parametrize(
    ("function", "name", "op", "elements"),
    [
        (torch.isnan, "isnan", "ne", 2),
        (torch.isinf, "isinf", "eq", 2),
        (torch.count_nonzero, "count_nonzero", "ne", 2),
        (lambda x: x.count_nonzero(0), "count_nonzero", "ne", 2),
        (lambda x: torch.isin(x, x), "isin", "eq", 4),
        (lambda x: torch.isin(x, x, invert=True), "isin", "ne", 4),
    ],
)
def test_an_operator_that_is_a_comparison_there(function, name, op, elements, context):
    x = ones(torch.float64)
    with context():
        (finding,) = audited(function, x).findings
    assert (finding.kind, finding.op, finding.elements) == ("aicpu", op, elements)
    assert f"which an NPU runs for {name}" in finding.message
    with checks.emulate(A2):
        emulated = function(x)
    assert torch.equal(emulated, function(x))


def test_isnan_is_refused_where_ne_is():
    x = ones(torch.uint16)
    with pytest.raises(pyascend.AclnnError, match="isnan"), checks.emulate(A2):
        x.isnan()
    assert audited(torch.isinf, x).calls == 0
