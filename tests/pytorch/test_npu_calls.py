"""An audit reports the calls that torch_npu makes, and none that only the CPU makes."""

import contextlib
import re

import numpy as np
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
        lambda x: x.logsumexp(0),
        lambda x: torch.multinomial(x, 1),
        lambda x: torch.isin(x, 1),
        lambda x: x.repeat_interleave(torch.tensor([1, 2]), 0, output_size=3),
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
    assert found(lambda: x.softmax(0, dtype=torch.float32)) == []
    assert found(lambda: x.float().softmax(0)) == [("aicpu", "cast")]


MASK = torch.tensor([True, False])
MANY = torch.ones(101, dtype=torch.bool)


def assign(x, mask, value):
    """A number goes as a 0-d tensor, as torch itself passes it before 2.15."""
    x[mask] = torch.as_tensor(value, dtype=x.dtype)


indexes_u16 = pytest.mark.skipif(torch.__version__ < "2.13", reason="this torch may not index u16")


@in_each_grad_mode
@pytest.mark.parametrize(
    ("function", "dtype", "kind", "op"),
    [
        (torch.isfinite, torch.float64, "aicpu", "isfinite"),
        (torch.isfinite, torch.uint16, "refused", "isfinite"),
        (lambda x: x.isclose(x, atol=1), torch.int64, "aicpu", "isclose"),
        (lambda x: x.allclose(x), torch.int64, "aicpu", "isclose"),
        (lambda x: x.equal(x), torch.int64, "aicpu", "equal"),
        (torch.nonzero, torch.int64, "aicpu", "nonzero"),
        (torch.where, torch.int32, "aicpu", "nonzero"),
        (lambda x: x[MASK], torch.int16, "aicpu", "masked_index"),
        (lambda x: x[None][:, MASK], torch.float64, "aicpu", "masked_index"),
        pytest.param(lambda x: x[MASK], torch.uint16, "refused", "masked_index", marks=indexes_u16),
        (lambda x: assign(x, MASK, 0), torch.int16, "aicpu", "masked_assign"),
        (lambda x: x.masked_select(MASK[:1]), torch.int16, "aicpu", "masked_select"),
        (lambda x: x.masked_scatter(MASK, x), torch.float64, "aicpu", "masked_scatter"),
        (lambda x: x.masked_scatter_(MASK, ~x), torch.bool, "aicpu", "masked_scatter"),
    ],
)
def test_filters_and_tests_of_floats_are_judged_whole(function, dtype, kind, op, context):
    with context():
        report = audited(function, ones(dtype))
    assert [(f.kind, f.op) for f in report.findings if f.kind != "waits"] == [(kind, op)]
    assert (report.calls - (dtype == torch.bool), report.unchecked) == (1, [])
    refusal = pytest.raises(pyascend.AclnnError, match=f"on {A2}")
    with refusal if kind == "refused" else contextlib.nullcontext(), checks.emulate(A2):
        emulated = function(ones(dtype))
    if kind != "refused":
        torch.testing.assert_close(emulated, function(ones(dtype)))


def test_the_hits_can_choose_the_unit():
    x = ones(torch.int64, 101)
    assert found(assign, x, ~MANY, 0) == [("waits", "masked_assign")]
    aicpu, _ = audited(assign, x, MANY, 0).findings
    assert "above 100 hits, and the mask has 101" in aicpu.message
    assert "above 100 hits" in audited(assign, x.to("meta"), MANY.to("meta"), 0).unchecked[0]


def test_the_crash_of_a_310p_is_named_for_a_tensor_only():
    x = ones(torch.float32)
    for value, crashes in ((x[:1] + 1, True), (0, False)):
        findings = audited(assign, x, MASK, value, chip="Ascend310P").findings
        assert [("507018" in finding.message) for finding in findings] == [crashes] * 2


def test_only_masked_scatter_in_place_keeps_a_smaller_mask():
    x = ones(torch.float32, 2, 2)
    assert found(lambda: x.masked_scatter(MASK, x)) == []
    assert found(lambda: x.masked_scatter_(MASK, x + 1)) == [("aicpu", "masked_scatter")]


def test_a_chip_tests_closeness_in_float32():
    a = torch.tensor([2**24], dtype=torch.int32)
    assert found(torch.isclose, a, a + 1, 0, 0, chip=A950) == [("differs", "isclose")]
    with checks.emulate(A950):
        assert a.isclose(a + 1, 0, 0)
        assert torch.tensor(torch.nan).isclose(torch.tensor(torch.nan), equal_nan=True)


def test_the_rewrite_of_equal_has_no_finding():
    a = ones(torch.int64)
    (finding,) = audited(torch.equal, a, a).findings
    rewrite = re.search("`(.*)`", finding.message)[1]
    for b in (a, a + 1, a[:1]):
        with checks.audit(A2) as report:
            assert eval(rewrite, {"a": a, "b": b}) == (b is a)
        assert report.findings == []
    assert found(torch.equal, a, a[:1]) == found(torch.equal, a, a, chip=A950) == []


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


@in_each_grad_mode
@pytest.mark.parametrize(
    ("function", "dtype", "kind", "op"),
    [
        (lambda x: x.masked_fill(MASK, -1), torch.int64, "aicpu", "masked_fill"),
        (lambda x: x.masked_fill_(MASK, x[0]), torch.int64, "aicpu", "masked_fill"),
        (lambda x: x.masked_fill(MASK, 0), torch.uint8, "refused", "masked_fill"),
        (lambda x: ~x, torch.int64, "aicpu", "bitwise_not"),
        (lambda x: x.bitwise_not_(), torch.int64, "aicpu", "bitwise_not"),
        (lambda x: x ^ x, torch.int8, "aicpu", "bitwise_xor"),
        (lambda x: torch.where(MASK, x, 0), torch.int16, "aicpu", "where"),
        (lambda x: torch.where(MASK, x, x, out=x), torch.int16, "aicpu", "where"),
        (lambda x: x.logical_and(MASK), torch.uint8, "aicpu", "logical_and"),
        (lambda x: x.logical_or_(MASK), torch.uint8, "aicpu", "logical_or"),
        (lambda x: x.logical_xor_(MASK), torch.uint8, "aicpu", "logical_xor"),
        (torch.logical_not, torch.uint8, "aicpu", "logical_not"),
        (torch.any, torch.uint8, "aicpu", "any"),
        (lambda x: x.all(-1, keepdim=True), torch.int16, "aicpu", "all"),
        (lambda x: x[None].any((0, 1)), torch.float64, "aicpu", "any"),
        (lambda x: x.bool(), torch.uint8, "aicpu", "cast"),
        (lambda x: MASK.clone().copy_(x), torch.uint8, "aicpu", "cast"),
        (lambda x: x.type_as(ones(torch.float64)), torch.float32, "aicpu", "cast"),
    ],
)
def test_the_mask_logic_is_seen(function, dtype, kind, op, context):
    with context():
        report = audited(function, ones(dtype))
    assert [(f.kind, f.op, f.elements) for f in report.findings] == [(kind, op, 2)]
    assert report.calls == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x * 0.5,
        lambda x: x.sum(dtype=torch.float64),
        lambda x: x.to("meta", torch.bool),
        lambda x: x.to(torch.uint8, copy=True),
        lambda x: torch.tensor(x.numpy(), dtype=torch.bool),
        lambda x: torch.as_tensor(x.numpy(), dtype=torch.bool),
        lambda x: torch.from_numpy(x.numpy()).to("cpu", torch.bool),  # as it moves to the NPU
        lambda x: MASK.clone().copy_(torch.from_numpy(x.numpy())),
        lambda x: x.float().double(),  # which gives float32 on an NPU
    ],
)
def test_a_conversion_that_only_the_cpu_makes_is_no_finding(function):
    assert found(function, ones(torch.uint8)) == []


def test_a_conversion_of_a_new_tensor_is_one():
    assert found(lambda: torch.tensor([1], dtype=torch.uint8).bool()) == [("aicpu", "cast")]


def test_numpys_data_may_be_converted_before_or_after_it_moves():
    (finding,) = audited(lambda: torch.from_numpy(np.ones(2)).float()).findings
    assert "before it moves to the NPU, the CPU does that" in finding.message


def mask_calls(dtype):
    x = torch.tensor([[0, 3], [2, 0], [1, 1]]).to(dtype)
    functions = [torch.logical_not, torch.bitwise_not, torch.any, torch.all]
    functions += [
        lambda x: x.any(0),
        lambda x: x.all((-1,), keepdim=True),
        lambda x: x[0, 0].any(0),
        lambda x: x[:0].all(0),
        lambda x: torch.any(x, 1, out=torch.empty(0, dtype=torch.bool)),
        lambda x: x.logical_and(MASK),
        lambda x: x.clone().logical_xor_(MASK),
        lambda x: torch.logical_or(x, x, out=torch.empty(0)),
        lambda x: x ^ x[0],
        lambda x: torch.where(MASK, x, x.flip(0)),
        lambda x: torch.where(MASK, x, torch.nan),
        lambda x: x.masked_fill(MASK, 1),
        lambda x: x[0].masked_fill(x != 0, x[1, 0]),
        lambda x: x.T.clone().masked_fill_(MASK[:, None], 0),
    ]
    for function in functions:
        with contextlib.suppress(RuntimeError, TypeError):  # torch has its own refusals
            yield function, x, function(x)


@pytest.mark.parametrize("chip", [A2, A950, "Ascend310B"])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int64", "float16", "float64"])
def test_emulation_refuses_what_the_audit_does_and_else_agrees_with_torch(dtype, chip):
    for function, x, wanted in list(mask_calls(getattr(torch, dtype))):
        kinds = {kind for kind, _ in found(function, x, chip=chip)}
        assert "differs" not in kinds
        refusal = pytest.raises(pyascend.AclnnError, match=f"on {chip}")
        with refusal if "refused" in kinds else contextlib.nullcontext(), checks.emulate(chip):
            result = function(x)
        if "refused" not in kinds:
            torch.testing.assert_close(result, wanted, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("line", "dtype"),
    [
        ("a.masked_fill(mask, value)", torch.int64),
        ("a.masked_fill(mask, value)", torch.uint8),
        ("a.masked_fill(mask, value)", torch.int16),
        ("a.masked_fill_(mask, value)", torch.int64),
        ("~a", torch.int64),
        ("~a", torch.uint8),
        ("a.bitwise_not_()", torch.int8),
        ("a.bool()", torch.uint8),
        ("a.any()", torch.int16),
        ("a.logical_not()", torch.int16),
        ("where(mask, a, value)", torch.int16),
        ("a.isnan()", torch.int16),
        ("a < 300", torch.uint8),
    ],
)
def test_advice_that_is_followed_gives_torchs_answers_and_no_finding(line, dtype):
    def run(line, a):
        functions = {name: getattr(torch, name) for name in ("where", "bitwise_xor")}
        functions["bitwise_xor_"] = torch.Tensor.bitwise_xor_
        return eval(line, functions, {"a": a.clone(), "mask": MASK, "value": 5})

    a = torch.tensor([0, 100], dtype=dtype)
    wanted = run(line, a)
    (finding,) = audited(run, line, a).findings
    assert "That gives torch's answers." in finding.message
    if cast := re.search(r"Cast a(?: and b)? to (\w+)", finding.message):
        a = a.to(getattr(torch, cast[1]))
    if "Replace a with a != 0" in finding.message:
        a = a != 0
    if rewrite := re.search(r"rite it as (.*?\))\. ", finding.message):
        line = rewrite[1]
    if scalar := re.search(r"Pass the scalar as (\d+)", finding.message):
        line = line.replace("300", scalar[1])

    assert found(run, line, a) == []
    with checks.emulate(A2):
        result = run(line, a)
    assert result.tolist() == wanted.tolist()
    back = re.search(r"cast the result back to (\w+)", finding.message)
    assert (getattr(torch, back[1]) if back else result.dtype) == wanted.dtype


def test_a_fill_that_overflows_is_infinite_on_a_chip():
    x = ones(torch.float16)
    with checks.emulate(A2):
        assert x.masked_fill(MASK, -1e9).tolist() == [-torch.inf, 1]
        assert x.masked_fill_(MASK, 1e9).tolist() == [torch.inf, 1]


def test_a_fill_that_cann_leaves_undefined_stays_torchs():
    with pytest.raises(RuntimeError, match="without overflow"), checks.emulate(A2):
        ones(torch.int32).masked_fill(MASK, torch.nan)


def test_emulated_selections_keep_their_gradients():
    x = ones(torch.float32).requires_grad_()
    with checks.emulate(A2):
        (torch.where(MASK, 2 * x, x) + x.masked_fill(MASK, 0)).sum().backward()
    assert x.grad.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("line", "rewrite", "advice"),
    [
        ("x.to(torch.uint8)", "x.int().to(torch.uint8)", "First cast a to int32"),
        (
            "pixels & 240",
            "(pixels.int() & torch.tensor(240, dtype=torch.int32)).to(torch.uint8)",
            "cast the result back to uint8",
        ),
    ],
)
def test_advice_for_images_on_a_310p_changes_no_pixel(line, rewrite, advice):
    x = torch.rand(12_288, generator=torch.Generator().manual_seed(0)) * 255
    names = {"torch": torch, "x": x, "pixels": x.to(torch.uint8)}
    (finding,) = audited(eval, line, names, chip="Ascend310P").findings
    assert re.search(f"{advice}.*gives torch's answers", finding.message)
    assert found(eval, rewrite, names, chip="Ascend310P") == []
    torch.testing.assert_close(eval(rewrite, names), eval(line, names), rtol=0, atol=0)


def test_a_float64_table_is_not_promised_its_answers_in_float32():
    (finding,) = audited(torch.Tensor.float, ones(torch.float64)).findings
    assert "gives torch's answers" not in finding.message
    assert "convert it on the CPU" in finding.message
