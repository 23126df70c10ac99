"""An audit names each line that makes the host wait, and each rewrite that it gives is right."""

import re

import pytest

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")

pytestmark = [pytest.mark.native, pytest.mark.filterwarnings("ignore:indexing with dtype")]

A2, A950, P310, B310 = "Ascend910B", "Ascend950", "Ascend310P", "Ascend310B"
ROWS = torch.tensor([True, False, True])
CELLS = torch.tensor([[0, 1, 1], [0, 0, 0], [1, 0, 0]]).bool()
in_each_grad_mode = pytest.mark.parametrize("context", [torch.enable_grad, torch.inference_mode])
FILLS_A_SCALAR = torch.__version__ >= "2.15"  # torch then makes `a[mask] = 0` a masked_fill_
indexes_for_a_scalar = pytest.mark.skipif(FILLS_A_SCALAR, reason="this torch makes it a fill")


def audited(line, chip=A2, capture=False, **names):
    names = {"a": torch.ones(3, 3), "mask": ROWS, "ids": torch.tensor([0, 2, 1])} | names
    with checks.audit(chip, capture=capture) as report:
        exec(compile(line, "line.py", "exec"), {"torch": torch}, names)
    return report


def waits(report):
    return [finding for finding in report.findings if finding.kind == "waits"]


@in_each_grad_mode
@pytest.mark.parametrize(
    ("line", "op"),
    [
        ("a.nonzero()", "nonzero"),
        ("a.nonzero(as_tuple=True)", "nonzero"),
        ("a.argwhere()", "nonzero"),
        ("torch.where(mask)", "nonzero"),
        ("a.masked_select(mask)", "masked_select"),
        ("a[mask]", "masked_index"),
        ("a[:, mask]", "masked_index"),
        ("a[mask, mask]", "masked_index"),
        ("a[ids[:2], mask]", "masked_index"),
        ("a[[True, False, True]]", "masked_index"),
        pytest.param("a[mask] = 0", "masked_assign", marks=indexes_for_a_scalar),
        ("a[mask] = a[:2] + 1", "masked_assign"),
        ("a.index_put((mask,), a[0], accumulate=True)", "masked_assign"),
        ("ids.bincount()", "bincount"),
        ("ids.unique()", "unique"),
        ("a.unique(dim=0)", "unique"),
        ("ids.unique_consecutive()", "unique_consecutive"),
        ("torch.nn.functional.one_hot(ids)", "one_hot"),
        ("a.repeat_interleave(ids, 0)", "repeat_interleave"),
        ("torch.isin(ids, torch.arange(99))", "isin"),
    ],
)
def test_a_wait_is_reported_once(line, op, context):
    for capture in (False, True):
        with context():
            report = audited(line, capture=capture)
        assert [finding[:6] for finding in waits(report)] == [("waits", A2, op, "line.py", 1, 1)]
        assert (report.calls, report.host_reads, report.unchecked) == (1, 0, [])
    assert re.search("must wait|Write it as", waits(report)[0].message)


@in_each_grad_mode
@pytest.mark.parametrize(
    "line",
    [
        "a[ids]",
        "a[ids] = 0",
        "a.masked_fill(mask, a[0, 0])",
        "a.masked_scatter(mask, a)",
        "torch.nn.functional.one_hot(ids, 3)",
        "a.repeat_interleave(2)",
        "a.repeat_interleave(ids, 0, output_size=3)",
        "torch.isin(ids, ids)",
        "list(torch.utils.data.DataLoader(ids, shuffle=True))",
    ],
)
def test_a_result_of_fixed_size_does_not_wait(line, context):
    with context():
        report = audited(line, capture=True)
    assert (waits(report), report.host_reads) == ([], 0)


@in_each_grad_mode
@pytest.mark.parametrize(
    "line",
    [
        *("a.sum().item()", "if mask.any(): pass", "int(ids[0])", "float(a[0, 0])"),
        *("a.tolist()", "a.numpy()", "torch.equal(a, a)", "torch.allclose(a, a)"),
    ],
)
def test_a_read_is_counted_and_is_a_finding_for_graph_capture(line, context):
    with context():
        counted, captured = audited(line), audited(line, capture=True)
    assert (waits(counted), counted.host_reads, captured.host_reads) == ([], 1, 1)
    assert "read a tensor's value 1 time" in str(counted)
    assert [(finding.file, finding.calls) for finding in waits(captured)] == [("line.py", 1)]


def test_a_derivative_is_reported_only_if_its_forward_call_does_not_wait():
    a = torch.ones(3, 3, requires_grad=True)
    (finding,) = waits(audited("b = a[mask]\nb.exp().sum().backward()", a=a))
    assert (finding.line, finding.calls) == (1, 1)
    (finding,) = waits(audited("b = a.masked_scatter(mask, a)\nb.sum().backward()", a=a))
    assert (finding.line, finding.origin) == (2, ("masked_scatter", "line.py", 1))


def run(code, line, dtype, mask, value, chip):
    """On square tensors, with NaN outside the mask. Returns the report, results and gradients."""
    is_float = dtype.is_floating_point
    numbers = torch.arange(9).reshape(3, 3) + (2**60 + 1) * (dtype == torch.int64)
    outside = (mask == 0) if mask.ndim == 2 or ":," in line else (mask == 0)[:, None]
    leaves = {"a": numbers.to(dtype), "b": numbers.flip(0).to(dtype)}
    if is_float:
        leaves = {name: x.masked_fill(outside, torch.nan) for name, x in leaves.items()}
    if isinstance(value, tuple):
        leaves["value"] = torch.arange(10, 30).to(dtype)[: torch.Size(value).numel()].reshape(value)
    leaves = {name: x.clone().requires_grad_(is_float) for name, x in leaves.items()}
    names = {"mask": mask, "value": value, **{name: x.clone() for name, x in leaves.items()}}
    with checks.audit(chip) as report:
        exec(code, {"torch": torch}, names)
        result = names.get("total", names["a"])
        if result.requires_grad:
            result.backward(torch.arange(1.0, result.numel() + 1, dtype=dtype).view_as(result))
    return report, [result, *(x.grad for x in leaves.values())]


REWRITTEN = [
    pytest.param("a[mask] = value", ROWS, 2.75, marks=indexes_for_a_scalar),
    pytest.param("a[mask] = value", CELLS, -1, marks=indexes_for_a_scalar),
    ("a[mask] = value", ROWS.to(torch.uint8), (3,)),
    pytest.param("a[:, mask] = value", ROWS, True, marks=indexes_for_a_scalar),
    ("a[mask] = value", ROWS, ()),
    ("a[mask] = value", ROWS, (3,)),
    ("a[mask] = value", ROWS, (1, 3)),
    ("a[mask] = b[mask]", ROWS, None),
    ("a[mask] = b[mask]", torch.tensor([False, True, False]), None),
    ("a[:, mask] = b[:, mask]", ROWS, None),
    ("total = a[mask].sum()", ROWS, None),
    ("total = a[mask].sum()", CELLS, None),
]


@pytest.mark.parametrize(("line", "mask", "value"), REWRITTEN)
@pytest.mark.parametrize("chip", [A2, A950, P310])
def test_a_rewrite_keeps_values_and_gradients_and_has_no_finding(line, mask, value, chip):
    for name in ("float32", "float16", "int64", "int32", "uint8", "bool"):
        dtype = getattr(torch, name)
        report, wanted = run(line, line, dtype, mask, value, chip)
        rewrites = re.findall("as `(.*?)`", " ".join(f.message for f in waits(report)))
        (rewrite,) = rewrites
        rewrite = f"total = {rewrite}" if "total" in line else rewrite
        report, given = run(rewrite, line, dtype, mask, value, chip)
        assert report.findings == [], rewrite
        torch.testing.assert_close(given, wanted, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("chip", [A2, A950])
@pytest.mark.parametrize(
    ("line", "mask", "shape"),
    [
        ("a[mask] = value", ROWS, (2, 3)),
        ("a[mask] = value", CELLS, (3,)),
        ("a[:, mask] = value", ROWS, (3, 2)),
    ],
)
def test_a_value_for_each_hit_is_scattered_unless_it_has_a_gradient(line, mask, shape, chip):
    def run(code, value):
        leaf = torch.where(CELLS, torch.nan, 1.0).requires_grad_()
        names = {"a": leaf.clone().T, "mask": mask, "value": value}
        report = audited(f"{code}; (a * torch.arange(3)).sum().backward()", chip, **names)
        return report, (names["a"], leaf.grad)

    value = torch.arange(6.0)[: torch.Size(shape).numel()].reshape(shape)
    report, wanted = run(line, value)
    (finding,) = report.findings
    report, given = run(re.search("`(a.masked_scatter_.*)`", finding.message)[1], value)
    assert report.findings == []
    torch.testing.assert_close(given, wanted, rtol=0, atol=0, equal_nan=True)
    (finding,) = run(line, value.requires_grad_())[0].findings
    assert "move the wait to the backward pass" in finding.message


def message(line, chip=A2, **names):
    return " ".join(finding.message for finding in waits(audited(line, chip, **names)))


def test_a_scalar_is_judged_by_the_call_that_torch_makes_of_it():
    found = [(f.kind, f.op) for f in audited("ids[mask] = 0").findings]
    assert found == [("aicpu", "masked_fill") if FILLS_A_SCALAR else ("waits", "masked_assign")]


@indexes_for_a_scalar
def test_the_rewrite_suits_the_chip():
    ids = torch.ones(3, dtype=torch.int64)
    assert "`a.masked_fill_(mask, value)`" in message("a[mask] = 0", A950, a=ids)
    assert "torch.where(" in message("a[mask] = 0", A2, a=ids)  # whose fill is on the AICPU


stores_an_overflow = pytest.mark.skipif(
    torch.__version__ < "2.13" or FILLS_A_SCALAR, reason="this torch may refuse such a value"
)


@stores_an_overflow
def test_the_rewrite_of_a_value_that_overflows_names_infinity():
    assert '(mask, float("-inf"))' in message("a[mask] = -1e9", a=torch.ones(3).half())


@stores_an_overflow
@pytest.mark.parametrize("values", ["-1e9, 0.5", "0.5, -1e9"])
def test_an_infinity_is_advised_only_for_the_value_that_overflows(values):
    text = message(f"for v in {values}: a[mask] = v", a=torch.ones(3).half())
    assert 'that is -inf in float16, as `a.masked_fill_(mask, float("-inf"))`' in text
    assert "it as `a.masked_fill_(mask, value)`" in text


def test_a_chip_that_refuses_the_dtype_gets_no_rewrite_of_a_sum():
    report = audited("a[mask].sum()", P310, a=torch.ones(3, dtype=torch.bfloat16))
    assert [finding.kind for finding in report.findings] == ["refused"]


@indexes_for_a_scalar
def test_a_scalar_is_known_beside_a_mask_that_is_no_tensor():
    assert "masked_fill_" in message("a[mask] = 0.5", mask=ROWS.numpy())


@pytest.mark.parametrize(
    ("line", "chip"),
    [
        ("a[mask].log().sum()", A2),
        ("b = a[mask]\nb.sum()", A2),
        ("a[mask][:1].sum()", A2),
        ("a[mask].sum(0)", A2),
        ("a.half()[mask].sum(dtype=torch.float32)", A2),
        ("a[mask].view(torch.int32).sum()", A2),
        ("a.requires_grad_()[mask].detach().sum()", A2),
        ("ids[mask] = torch.tensor(2.5)", A2),  # `where` would round the other integers
        ("a[mask] = a[:2, :1] + 1", A2),
        ("a[ids[:2], mask] = 0", A2),
        ("a.index_put_((mask,), a[0] + 1, accumulate=True)", A2),
        ("a[ids == 0] = a[ids == 1]", A2),  # one row, which looks like a row for every hit
        pytest.param("a.to(torch.int16)[mask] = 0", A2, marks=indexes_for_a_scalar),
        pytest.param("a[mask] = 0", B310, marks=indexes_for_a_scalar),
    ],
)
def test_any_other_line_is_told_why_it_must_wait(line, chip):
    text = message(line, chip)
    assert "must wait" in text
    assert "Write" not in text


@pytest.mark.parametrize(
    "line",
    [
        "a[mask] += 1",
        "a[mask] = a.clone().requires_grad_()[mask].detach()",
        "a[mask] = a[mask].flip(0)",
        "a[mask] = a[mask.flip(0)]",
        "a[ids >= 0] = a[ids >= 0].T",
        "m = ids >= 0; a[m] = a[m].T",
        "a[mask] = a[:, :1][mask]",
    ],
)
def test_only_a_plain_copy_is_taken_for_one(line):
    assert "where(" not in message(line)
