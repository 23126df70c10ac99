"""Under `emulate` torch gives a chip's answers, and keeps its own shapes, dtypes and checks."""

import itertools

import pytest

import pyascend
from pyascend._verdict.examination import examine
from reference import model

torch = pytest.importorskip("torch")
emulate = pytest.importorskip("pyascend.torch").emulate
audit = pytest.importorskip("pyascend.torch").audit

pytestmark = pytest.mark.native

A2, A950 = "Ascend910B", "Ascend950"
DTYPES = [getattr(torch, model.DTYPE[name].name) for name in model.INPUTS]


def pixels():
    return torch.tensor([7, 200], dtype=torch.uint8)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x < 300,
        lambda x: 300 > x,  # noqa: SIM300
        lambda x: x.less_(300),
        lambda x: torch.lt(x, 300, out=torch.empty(0)),
        lambda x: torch.lt(x, 300, out=torch.empty(4)[::2]),
        lambda x: x.expand(3, 2).T < 300,
        torch.inference_mode()(lambda x: torch.less(x, 300)),
        torch.vmap(lambda x: x < 300),
    ],
)
@pytest.mark.parametrize("chip", [A2, "Ascend310P"])
def test_only_the_answers_change(form, chip):
    theirs = form(pixels())
    with emulate(chip):
        ours = form(pixels())
    assert ours.all()
    assert not theirs.all()
    assert (ours.dtype, ours.shape, ours.stride()) == (theirs.dtype, theirs.shape, theirs.stride())


@pytest.mark.filterwarnings("ignore:.*wraps to")
@pytest.mark.parametrize("chip", [A2, A950, "Ascend910", "Ascend310B"])
@pytest.mark.parametrize("op", ["lt", "ge", "eq", "bitwise_or"])
def test_every_dtype_gives_our_answers_or_the_devices_refusal(op, chip):
    tensors = [torch.tensor([0, 44, 2049]).to(dtype) for dtype in DTYPES]
    others = [*(x[:, None] for x in tensors), *(x[2] for x in tensors), True, 300, 44.01]
    for a, b in itertools.product(tensors, others):
        try:
            dtype = torch.result_type(a, b)
        except RuntimeError:
            continue
        options = {"dtype": torch.bool if op in model.COMPARISONS else dtype, "platform": chip}
        verdict = examine(op, a, b, **options)  # which seeks no advice
        if verdict.device_status:
            with pytest.raises(pyascend.AclnnError, match=f"on {chip}"), emulate(chip):
                getattr(torch, op)(a, b)
            continue
        with emulate(chip):
            result = getattr(torch, op)(a, b)
        assert result.dtype == options["dtype"]
        if verdict.status == 0:
            assert torch.equal(result, getattr(pyascend, op)(a, b, **options))


def test_a_refused_call_writes_nothing():
    x = torch.ones(2, dtype=torch.bfloat16)
    with pytest.raises(pyascend.AclnnError, match="bfloat16") as raised, emulate("Ascend910"):
        x.lt_(0)
    assert (raised.value.status, x.tolist()) == (161002, [1, 1])
    with pytest.raises(pyascend.AclnnError), emulate("Ascend910"):
        x.to("meta").lt(0)


def test_dtypes_that_torch_cannot_compare_on_a_cpu_work():
    x, y = torch.tensor([1, 5], dtype=torch.uint32), torch.tensor([3], dtype=torch.uint32)
    with emulate(A2):
        assert (x < y).tolist() == [True, False]
        assert torch.lt(x, y, out=torch.empty(0)).tolist() == x.lt_(y).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x < torch.ones(3), "must match the size"),
        (lambda x: x.lt_(torch.ones(3, 2)), "doesn't match the broadcast shape"),
        (lambda x: x.expand(2, 2).lt_(1), "more than one element"),
        (lambda x: x.requires_grad_().lt_(1), "leaf Variable"),
    ],
)
def test_torchs_checks_stay(call, message):
    with pytest.raises(RuntimeError, match=message), emulate(A2):
        call(torch.ones(2))


def test_autograd_counts_a_write_once_and_uses_the_chips_masks():
    x, weights = torch.ones(2), torch.ones(2, requires_grad=True)
    with emulate(A2):
        x.lt_(2)
        (weights * (pixels() < 300)).sum().backward()
    assert (x._version, weights.grad.tolist()) == (1, [1, 1])


def test_the_innermost_chip_rules():
    x = torch.ones(2, dtype=torch.bfloat16)
    with emulate("Ascend910"):
        with emulate(A950):
            assert (x < 2).all()
            assert (pixels() < 300).tolist() == [True, False]
        assert (pixels() < 300).all()
    assert (pixels() < 300).tolist() == [True, False]


def test_a_decorated_function_is_emulated_in_every_call():
    @emulate(A2)
    def compare(depth):
        return [*(compare(depth - 1) if depth else ()), (pixels() < 300).tolist()]

    assert compare(0) + compare(1) == [[True, True]] * 3


def test_an_audit_around_it_sees_torchs_answers():
    with audit(A2) as report, emulate(A2):
        assert (pixels() < 300).tolist() == [True, True]
    assert (report.calls, [finding.kind for finding in report.findings]) == (1, ["differs"])


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("dtype", [torch.complex32, torch.complex64])
def test_complex_calls_stay_torchs(dtype):
    with emulate(A2):
        assert (torch.tensor([1j, 1]).to(dtype) == 1).tolist() == [False, True]
        assert (torch.tensor([1j, 1]).to(dtype) == 1j).tolist() == [True, False]
