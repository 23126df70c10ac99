"""An audit sees every form of a call, reports it by line, and leaves the program as it was."""

import contextlib
import gc
import itertools
import operator
import re
import sys
import weakref

import pytest

import pyascend
from pyascend._verdict.examination import examine
from reference import model

torch = pytest.importorskip("torch")
audit = pytest.importorskip("pyascend.torch").audit

pytestmark = pytest.mark.native

A2, A950, P310 = "Ascend910B", "Ascend950", "Ascend310P"
DTYPES = [getattr(torch, model.DTYPE[name].name) for name in model.INPUTS]


def findings(function, *chips):
    with audit(*chips) as report:
        function()
    return report.findings


def kinds(function, *chips):
    return {finding.kind for finding in findings(function, *chips)}


ALIASES = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "ne": "not_equal",
}


def forms(op):
    yield getattr(operator, {"bitwise_or": "or_", "bitwise_and": "and_"}.get(op, op))
    if op.startswith("bitwise"):
        yield getattr(operator, "i" + op.removeprefix("bitwise_"))
        yield lambda a, b: getattr(torch, op)(b, a)
        yield lambda a, b: getattr(torch.ops.aten, op)(b, a, out=a)
    for name in {op, ALIASES.get(op, op)}:
        yield getattr(torch, name)
        yield getattr(torch.Tensor, name)
        yield getattr(torch.Tensor, f"{name}_")
        yield lambda a, b, name=name: getattr(torch, name)(a, b, out=a.new_empty(0))


@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode])
@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("op", model.OPERATORS)
def test_every_form_is_seen_once(op, device, context):
    dtype = torch.int8 if op.startswith("bitwise") else torch.int16
    for form, other in itertools.product(forms(op), (2, torch.tensor([2], dtype=dtype))):
        wanted = form(torch.arange(4, dtype=dtype), other)
        other = other.to(device) if torch.is_tensor(other) else other
        with context(), audit("Ascend910") as report:
            result = form(torch.arange(4, dtype=dtype, device=device), other)
        assert report.calls == 1
        assert device == "meta" or torch.equal(result, wanted)
        if torch.is_tensor(other):
            assert [(f.kind, f.op, f.file) for f in report.findings] == [("aicpu", op, __file__)]


def test_findings_are_by_kind_chip_operator_and_line():
    x = torch.tensor([7, 200], dtype=torch.uint8)
    with audit() as report:
        for bound in (300, 301, 100):
            line, _, _ = sys._getframe().f_lineno, x < bound, bound < x
    assert (report.calls, report.platforms) == (6, (A2, A950))
    assert [finding[:6] for finding in report.findings] == [
        ("differs", A2, op, __file__, line, 2) for op in ("lt", "gt")
    ]
    assert re.search("2 elements.* 200 < 300 torch gives False.* True", report.findings[0].message)


def test_an_example_has_the_values_from_before_a_write():
    x = torch.tensor([[7], [200]], dtype=torch.uint8)
    (finding,) = findings(lambda: x.lt_(300), A2)
    assert "for 200 < 300 torch gives 0" in finding.message
    assert x.tolist() == [[1], [0]]


def test_an_unlisted_call_is_checked_under_its_familys_rules():
    x = torch.tensor([7, 200], dtype=torch.uint8)
    assert kinds(lambda: x < 300, P310) == {"unlisted", "differs"}
    assert kinds(lambda: x > 300, P310) == {"differs"}


def test_scalars_are_as_torch_npu_passes_them():
    x = torch.ones(2, dtype=torch.float16)
    assert kinds(lambda: x > model.DTYPE["f32"].type(0.1), A2) == {"aicpu"}  # widened to f64
    (finding,) = findings(lambda: x > torch.tensor(0.5, dtype=torch.float64), A2)
    assert "One left on the CPU goes as a scalar" in finding.message
    (finding,) = findings(lambda: x.double() > torch.tensor(0.5, dtype=torch.float64), A950)
    assert "One left on the CPU is copied there from CANN 9.1" in finding.message


@pytest.mark.skipif(torch.__version__ < "2.8", reason="this torch hands no mode such an int")
def test_an_int_from_2_to_the_63_is_refused():
    assert kinds(lambda: torch.ones(2) < 2**63, A2) == {"refused"}


def test_out_keeps_its_dtype_and_its_strides_unless_it_is_resized():
    x, out = torch.ones(2), torch.empty(4, dtype=torch.float64)
    assert "ViewCopy" in findings(lambda: torch.lt(x, 1, out=out[::2]), A950)[0].message
    assert "ViewCopy" not in findings(lambda: torch.lt(x, 1, out=out[:0:2]), A950)[0].message


def calls_of_every_dtype(op):
    tensors = [torch.ones(2, dtype=dtype, device="meta") for dtype in DTYPES]
    others = [*tensors, *(tensor[0] for tensor in tensors), True, 3, 2**40, 0.1]
    for a, b in itertools.product(tensors, others):
        with contextlib.suppress(RuntimeError):  # torch has its own refusals
            yield a, b, torch.bool if op in model.COMPARISONS else torch.result_type(a, b)


def messages(op, a, b, chip):
    with audit(chip) as report, contextlib.suppress(RuntimeError):
        getattr(torch, op)(a, b)
    return {finding.kind: finding.message for finding in report.findings}


def as_advised(op, a, b, message):
    """The call that a reader of the message would write."""
    cast = r"(?i)(?:cast|create) (a and b|a|b) (?:to|in) (?:\w+ and then to )?(\w+)"
    casts = re.findall(cast, message)
    for names, dtype in casts:
        a = a if names == "b" else a.to(getattr(torch, dtype))
        b = b if names == "a" else b.to(getattr(torch, dtype))
    if scalar := re.search(r"scalar as (torch.tensor.*?device\)|\S+)[.,] ", message):
        b = eval(scalar[1])
    if swap := re.search(r"it as (\w+)\(b, a\)", message):
        return swap[1], b, a
    return op, a, b


@pytest.mark.parametrize("chip", [A2, A950, P310])
@pytest.mark.parametrize("op", ["gt", "eq", "bitwise_and"])
def test_findings_follow_the_verdict_and_their_advice_works(op, chip):
    for a, b, dtype in calls_of_every_dtype(op):
        found = messages(op, a, b, chip)
        verdict = examine(op, a, b, dtype=dtype, platform=chip)  # which seeks no advice
        if chip == P310 and torch.bfloat16 in (a.dtype, getattr(b, "dtype", None)):
            assert list(found) == ["refused"]
            continue
        assert ("refused" in found) == (verdict.device_status != 0)
        assert ("aicpu" in found) == verdict.uses_aicpu
        message = found.get("refused") or found.get("aicpu") or ""
        if "torch's" in message:
            assert not messages(*as_advised(op, a, b, message), chip), message


@pytest.mark.parametrize("default", [torch.float16, torch.float32, torch.float64])
def test_advice_heeds_torchs_default_dtype(default):
    x, bound = torch.tensor([2049, 2050, 2051, 2**24 + 1, 2**24 + 2]), 2**24 + 1.5
    bound = 2049.5 if default == torch.float16 else bound
    torch.set_default_dtype(default)
    try:
        message = messages("gt", x, bound, A2)["aicpu"]
        assert "That gives torch's answers" in message
        op, a, b = as_advised("gt", x, bound, message)
        with pyascend.torch.emulate(A2):
            followed = getattr(torch, op)(a, b)
        assert torch.equal(followed, x > bound)
    finally:
        torch.set_default_dtype(torch.float32)


def test_composites_are_taken_apart_under_inference_mode():
    x = torch.ones(2, dtype=torch.float64)
    with audit() as outside:
        torch.nanmean(x)
    with torch.inference_mode(), audit() as inside:
        torch.nanmean(x)
    assert inside.calls == outside.calls > 0


@pytest.mark.parametrize("context", [contextlib.nullcontext, torch.inference_mode])
def test_results_and_random_state_are_unchanged(context):
    def program():
        torch.manual_seed(0)
        x = torch.nn.functional.dropout(torch.randn(4, 4))
        with torch.autocast("cpu"):
            product = torch.inner(x, x)
        conjugated = torch.fft.hfft(torch.complex(x, x))
        z = torch.complex(x, x.T).conj()
        conjugated = conjugated, z @ z.mH, torch.addmm(z, z.T, z), torch.cat([z, z.mH])
        return x > 0, product, conjugated, torch.get_rng_state()

    with context():
        wanted = program()
        with audit():
            results = program()
    torch.testing.assert_close(results, wanted, rtol=0, atol=0)


def test_a_write_under_inference_mode_still_reaches_autograd():
    saved = torch.ones(2)
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    with torch.inference_mode(), audit():
        saved.less_(0)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_checked_tensors_can_still_be_resized():
    x = torch.ones(2)
    with audit():
        mask = x < 1
    assert x.resize_(1000).numel() == mask.resize_(1000).numel()


def test_torchs_exceptions_pass_through():
    with pytest.raises(RuntimeError, match="must match the size"), audit() as report:
        torch.ones(2).lt(torch.ones(3))
    torch.ones(2).lt(1)
    assert (report.calls, report.findings) == (1, [])
    with pytest.raises(RuntimeError, match="not implemented"), audit(A2) as report:
        torch.ones(2, dtype=torch.uint32).lt(1)
    assert [finding.kind for finding in report.findings] == ["refused"]


def test_a_refusal_with_an_inner_status_is_a_finding():
    mask, wide = torch.tensor([True]), torch.ones(1, dtype=torch.uint16)
    with contextlib.suppress(RuntimeError), audit(A2) as report:  # torch may refuse it too
        torch.where(mask, wide, torch.ones(1))
    assert [finding.kind for finding in report.findings] == ["refused"]
    with pytest.raises(pyascend.AclnnError, match="561103"), pyascend.torch.emulate(A2):
        torch.where(mask, wide, torch.ones(1))


def test_a_call_that_pyascend_would_refuse_keeps_no_tensor_alive():
    def compare():
        x = torch.ones(12_345)  # a size that no other test has had judged
        x.lt(1)
        return weakref.ref(x)

    with audit(P310) as report:
        assert compare()() is None
    assert [finding.kind for finding in report.findings] == ["unlisted"]


def test_nested_audits_do_not_see_each_others_work():
    x = torch.tensor([7, 200], dtype=torch.uint8)
    with audit(A2) as outer:
        with audit(A2, "ascend910b3") as inner:
            x.lt_(300)
        x.lt(1)
    assert (inner.calls, outer.calls) == (1, 2)
    assert inner.findings == outer.findings != []


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_compile_cond_and_vmap_still_work():
    x, yes = torch.arange(3, dtype=torch.int16), torch.tensor(True)
    with audit(A2) as report:
        assert torch.compile(lambda x: x + 1, fullgraph=True, backend="eager")(x)[0] == 1
        before = report.calls
        assert torch.cond(yes, lambda x: x < x, lambda x: x > x, (x,)).sum().item() == 0
        assert torch.vmap(torch.le)(x, x).tolist() == [True] * 3
    assert report.calls == before + 2
    assert {(f.op, f.file) for f in report.findings} >= {("lt", __file__), ("le", __file__)}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_code_that_torch_generates_is_not_the_source_line():
    function = torch.compile(lambda x: x < x, backend="aot_eager")
    found = findings(lambda: function(torch.arange(3, dtype=torch.int16)), A2)
    assert [finding.file for finding in found] == [__file__]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_bodies_of_map_and_scan_are_seen():
    from torch._higher_order_ops.map import map as map_rows
    from torch._higher_order_ops.scan import scan

    x = torch.tensor([7, 200], dtype=torch.uint8)
    assert kinds(lambda: map_rows(lambda x: x < 300, x), A2) == {"differs"}
    assert kinds(lambda: scan(lambda n, x: (n + 1, x < 300), x[0] * 0, x), A2) == {"differs"}


def test_a_chip_with_an_older_default_path_gets_a_note():
    with audit(A2) as newer, audit(A2, P310) as older:
        assert "jit_compile" not in str(newer)
        assert f"For {P310} this models" in str(older)


def test_each_scalar_of_a_line_gets_its_own_advice():
    x = torch.ones(2, dtype=torch.float16)
    (finding,) = findings(lambda: [x > bound for bound in (0.001, 0.01, 0.001)], A2)
    advice = re.findall(r"> (\S+): the AICPU.*?scalar as (\S+)\. ", finding.message)
    assert advice == [(str(n), str(x.new_tensor(n).item())) for n in (0.001, 0.01)]
    assert finding.calls == 3
    for bounds in ([0.5, 0.01], [n / 1000 for n in range(1, 99)]):  # 0.5 has no finding
        (finding,) = findings(lambda bounds=bounds: [x > bound for bound in bounds], A2)
        assert "gets several scalars" in finding.message
        assert ("also has this finding with other operands" in finding.message) == (len(bounds) > 2)
    assert "several" not in findings(lambda: [x > 0.01 for _ in range(2)], A2)[0].message


def test_a_hazard_is_kept_though_the_call_has_no_finding():
    with audit() as report:
        line, _ = sys._getframe().f_lineno, torch.ones(2, dtype=torch.float16) < -(2**31)
    assert (report.findings, report.unchecked) == ([], [])
    assert report.notes[0].startswith(f"Hazard on {A2}, {A950}, at {__file__}:{line}: ")
    assert "turn the scalar -2**31" in str(report)


def test_the_report_is_short_and_worst_first():
    half, wide = torch.ones(2, dtype=torch.float16), torch.ones(2, dtype=torch.uint32)
    lines = ["half > 0.1"] * 50 + [f"half > {n}.1" for n in range(1, 51)] + ["wide == 1"]
    with audit(A2, "Ascend910_93") as report:
        exec(compile("\n".join(lines), "odd\nname.py", "exec"), {"half": half, "wide": wide})
    text = str(report)
    assert len(report.findings) == 202
    assert len(text.splitlines()) < 60
    assert text.index("refused on Ascend910B, Ascend910_93") < text.index("aicpu on")
    for part in (r"'odd\nname.py':101: eq, 1 call", "and 45 more lines", "on 43 more lines"):
        assert part in text


def test_memory_does_not_grow_with_calls():
    def blocks_after(sizes):
        for size in sizes:
            x = torch.full((size,), 200, dtype=torch.uint8)
            x.lt(256 + size % 200)
        last = weakref.ref(x)
        del x
        gc.collect()
        assert last() is None
        return sys.getallocatedblocks()

    with audit() as report:
        before = blocks_after(range(300, 1300))  # bounded caches fill during these
        assert blocks_after(range(1300, 2300)) - before < 500
    assert [finding.calls for finding in report.findings] == [2000]


@pytest.mark.parametrize(("name", "message"), [("Host", "no chip"), ("A100", "unknown platform")])
def test_it_takes_only_chips(name, message):
    with pytest.raises(ValueError, match=message):
        audit(name)


@pytest.mark.parametrize("chip", [A2, A950])
@pytest.mark.parametrize("op", ["lt", "eq", "bitwise_and"])
def test_differs_is_found_exactly_where_emulation_differs(op, chip):
    """An audit skips the answers of a call in which nothing can round."""
    edges = torch.tensor([0, 1, -1, 44, 200, 2049, 65505, 2**24 + 1, 2**31, 2**53 + 1])
    tensors = [edges.to(dtype) for dtype in DTYPES]
    others = [
        *(x[:, None] for x in tensors),
        True,
        -1,
        2,
        300,
        2049,
        2**24 + 1,
        0.5,
        2048.5,
        2.0**24,
    ]
    differing = 0
    for a, b in itertools.product(tensors, others):
        try:
            wanted = getattr(torch, op)(a, b)
            with pyascend.torch.emulate(chip):
                differs = not torch.equal(getattr(torch, op)(a, b), wanted)
        except (RuntimeError, pyascend.AclnnError):
            continue
        with audit(chip) as report:
            getattr(torch, op)(a, b)
        assert ("differs" in [finding.kind for finding in report.findings]) == differs, (a, b)
        differing += differs
    assert differing or op == "bitwise_and" or chip == A950  # which promotes as torch does
