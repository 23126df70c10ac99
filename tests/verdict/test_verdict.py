"""What a verdict takes, and what it says beyond dtypes."""

import pickle

import numpy as np
import pytest

import pyascend
from pyascend import acl, verdict
from reference.model import DTYPE

A2, A950 = "Ascend910B", "Ascend950"
X = np.zeros((4, 2), np.int32)


def statuses(*arguments, platform=A2, **options):
    found = verdict(*arguments, platform=platform, **options)
    return found.status, found.device_status


def notes(*arguments, platform=A2, **options):
    return "\n".join(verdict(*arguments, platform=platform, **options).notes)


def described(shape, data_type, strides=None, format=acl.ACL_FORMAT_ND, data=None):
    return acl.aclCreateTensor(shape, data_type, strides, 0, format, None, data)


def test_greater_falls_to_the_aicpu_where_less_does_not():
    x = X.astype("f2")
    greater, less = (
        verdict("gt", x, 0.1, platform="ascend910b3"),
        verdict("lt", x, 0.1, platform=A2),
    )
    assert greater[:5] == (A2, 0, 0, np.float64, "AICPU")
    assert [stage.name for stage in greater.stages] == ["Cast", "Greater"]
    assert "Cast of a from float16 to float64, on the AICPU" in str(greater)
    assert less[:5] == (A2, 0, 0, np.float16, "AI Core")
    assert (less.uses_aicpu, less.notes, less.advice) == (False, (), None)
    assert pickle.loads(pickle.dumps(greater)) == greater


def test_it_is_about_the_current_chip_and_never_about_host():
    with pyascend.use_platform(A950):
        assert verdict("lt", X, 1).platform == A950
    for a in (X, None):
        with pytest.raises(ValueError, match=r"Host .* Ascend950, Ascend910_93, .* Ascend310P$"):
            verdict("lt", a, 1)
    with pytest.raises(ValueError, match="unknown operator 'less'"):
        verdict("less", X, 1, platform=A2)


def test_acl_handles():
    scalar = acl.aclCreateScalar(0.1, acl.ACL_DOUBLE)
    expected = verdict("gt", X.astype("f2").T, 0.1, platform=A2)
    assert (
        verdict("gt", described((2, 4), acl.ACL_FLOAT16, (1, 2)), scalar, platform=A2) == expected
    )
    huge = described((2**20, 2**20), acl.ACL_INT16)
    assert statuses("lt", huge, huge, out=described((2**20, 2**20), acl.ACL_BOOL)) == (0, 0)
    acl.aclDestroyScalar(scalar)
    assert "destroyed" in notes("lt", X, scalar)


def test_freed_memory_is_refused_by_pyascend_alone(device):
    _, memory = acl.aclrtMalloc(16, acl.ACL_MEM_MALLOC_HUGE_FIRST)
    tensor = described((4,), acl.ACL_FLOAT, data=memory)
    assert statuses("lt", tensor, 1) == (0, 0)
    acl.aclrtFree(memory)
    assert statuses("lt", tensor, 1) == (161002, 0)


def test_private_formats_pass_except_in_bitwise_and():
    tensor = described((4, 2), acl.ACL_INT32, format=acl.ACL_FORMAT_FRACTAL_NZ)
    found = verdict("bitwise_or", tensor, X, platform=A2)
    assert (found.status, found.device_status, len(found.stages)) == (161002, 0, 1)
    assert statuses("bitwise_and", tensor, X) == (161002, 161002)
    assert statuses("bitwise_and", X, 1, out=tensor) == (161002, 161002)


def test_torch_tensors_on_the_meta_device():
    torch = pytest.importorskip("torch")
    real = torch.zeros(2, 4, dtype=torch.bfloat16).T
    meta = torch.empty_like(real, device="meta")
    assert verdict("ge_", meta, 0.1, platform=A2) == verdict("ge_", real, 0.1, platform=A2)
    vast = torch.empty(2**20, 2**20, device="meta")
    assert statuses("lt", vast, vast.T, dtype=torch.int32) == (0, 0)
    assert statuses("lt", vast.to(torch.float8_e4m3fn), 1) == (161002, 161002)


def test_dask_arrays_are_not_computed():
    da = pytest.importorskip("dask.array")
    lazy = da.zeros((2**20, 2**20), dtype="f2", chunks=2**19)
    assert verdict("gt", lazy, 0.1, platform=A2).unit == "AICPU"
    assert pyascend.explain("gt", lazy, 0.1, platform=A2).device.unit == "AICPU"
    assert statuses("gt_", lazy, 0.1)[0] == 161002


@pytest.mark.parametrize(
    ("a", "b", "options", "cause"),
    [
        (X, np.zeros(3, "i4"), {}, "do not broadcast"),
        (X.reshape((1,) * 7 + X.shape), 1, {}, "rank 9"),
        (X, 1, {"out": np.zeros(8, bool)}, r"has shape (8,)"),
        (1, 2, {"out": 0}, "is a scalar"),
        (X, 2**64, {}, "65 bits"),
        (X, "5", {}, "<U1"),
        (X, [[1], [2, 3]], {}, "cannot be read"),
        (X, 1, {"dtype": "no such"}, "no such"),
    ],
)
def test_a_refusal_is_an_answer(a, b, options, cause):
    found = verdict("ge", a, b, platform=A2, **options)
    assert found[1:7] == (161002, 161002, None, None, (), False)
    assert any(cause in note for note in found.notes)


@pytest.mark.parametrize(
    ("a", "b", "out"),
    [(X.astype("u2"), X, None), (X, X[:, 0], None), (X, 1, np.zeros(8, bool))],
    ids=["promotion", "broadcast", "out"],
)
def test_a_fault_that_the_call_shares_is_given_once_in_the_calls_words(a, b, out):
    with pytest.raises(pyascend.AclnnError) as raised:
        pyascend.ge(a, b, out=out, platform=A2)
    (note,) = verdict("ge", a, b, out=out, platform=A2).notes
    assert note.partition("refuses it: ")[2].rstrip(".") in str(raised.value)


def test_an_in_place_call_takes_no_out_and_cannot_grow():
    assert statuses("lt_", X, 1, out=X) == (161002, 161002)
    assert statuses("lt_", X[0], X) == (161002, 161002)
    assert statuses("lt_", 1, X) == (161002, 161002)


def test_none():
    assert statuses("lt_", [1], None) == (161001, 161001)  # before the other fault
    assert statuses("lt", None, X) == statuses("gt", None, 1) == (161001, 161001)
    assert statuses("lt", None, 1) == statuses("gt", 1, None) == (161001, 561103)
    assert statuses("lt", None, 1, platform=A950) == (161001, 161001)


def test_complex_inputs_are_not_modelled():
    for a, b in [(X.astype("c8"), X), (X, 1j)]:
        assert verdict("eq", a, b, platform=A2)[1:7] == (161002, None, None, None, (), False)


def test_an_empty_call_launches_nothing():
    assert verdict("lt", np.zeros((0, 2)), X[0], platform=A2)[1:7] == (
        0,
        0,
        "f8",
        "AICPU",
        (),
        False,
    )
    empty, unfit = np.zeros(0, "u4"), np.zeros(3, "i4")
    for op in ("le", "ne", "le_"):
        assert statuses(op, empty, unfit) == (161002, 0)
        assert "before any other check" in notes(op, unfit, empty)
    assert statuses("le", empty, 1) == statuses("lt", empty, unfit) == (161002, 161002)


def test_axes_of_size_one_do_not_spoil_contiguity():
    assert len(verdict("lt", np.zeros((5, 3), "f4")[::8], 1, platform=A2).stages) == 1


@pytest.mark.parametrize(
    ("arguments", "options", "expected", "cause"),
    [
        (("lt", X, X), {"platform": "Ascend310P"}, (161002, 0), "documents do not list Lt"),
        (("lt", X, X), {"dtype": "c8"}, (0, 161002), "the result's dtype is complex64"),
        (("le", X * 1.0, np.uint32(1)), {}, (0, 161002), "the scalar is uint32"),
        (("lt_", np.broadcast_to(X, X.shape), 1), {}, (161002, 0), "read-only"),
        (
            ("ge", X.astype(DTYPE["bf16"]), X.astype("f4")),
            {"platform": "Ascend910"},
            (161002, 0),
            "more than the documents list",
        ),
    ],
)
def test_a_note_says_why_the_statuses_differ(arguments, options, expected, cause):
    assert statuses(*arguments, **options) == expected
    assert cause in notes(*arguments, **options)


def test_an_infinite_scalar_is_close_for_pyascend_alone():
    x = np.zeros(3, "f2")
    explanation = pyascend.explain("gt", x, -np.inf, platform=A2)
    assert (explanation.compute_dtype, explanation.device.compute_dtype) == ("f2", "f8")
    assert "stays in float16" in explanation.device.notes[0]


@pytest.mark.parametrize(
    ("data_type", "shape", "strides", "stage"),
    [
        (acl.ACL_FLOAT, (3, 4), (1, 3), "Transpose into out, on the AI Core"),
        (acl.ACL_FLOAT, (8,), (2,), "ViewCopy into out, on the AI Core"),
        (acl.ACL_BOOL, (4, 3, 5), (128, 16, 1), "ViewCopy into out, on the AICPU"),
        (acl.ACL_BOOL, (4, 3, 32), (512, 64, 1), "ViewCopy into out, on the AI Core"),
        (acl.ACL_FLOAT, (1, 8, 3), (1, 1, 9), "ViewCopy into out, on the AI Core"),
        (acl.ACL_UINT16, (4, 3), (6, 2), "ViewCopy into out, on the AI Core"),
    ],
)
def test_a_strided_out(data_type, shape, strides, stage):
    a, out = described(shape, acl.ACL_INT32), described(shape, data_type, strides)
    found = verdict("lt", a, 1, out=out, platform=A2)
    assert (found.device_status, str(found.stages[-1])) == (0, stage)


@pytest.mark.parametrize("name", ["u16", "u32", "u64"])
def test_no_kernel_writes_a_wide_unsigned_dtype_into_every_layout(name):
    a, out = np.zeros((4, 3), "i4"), np.zeros((4, 16), DTYPE[name])[:, :6:2]
    found = verdict("lt", a, 1, out=out, platform=A2)
    assert found[1:7] == (0, 561103, None, None, (), False)
    assert "strided layout" in found.notes[0]
    assert found.advice.startswith("Take a new bool result")
    assert statuses("bitwise_or_", out, out) == (0, 561103)
    assert statuses("where", a > 0, out, out, out=out) == (0, 561103)
    assert statuses("cast", a, out=out) == (561103, 561103)
    assert statuses("lt", a, 1, out=out, platform=A950) == (0, 0)
    assert statuses("lt", a[:0], 1, out=out[:0]) == (0, 0)


def test_hazards():
    assert "infinity is never true" in notes("eq", X.astype("f4"), -np.inf)
    assert not notes("ne", X.astype("f4"), np.inf)

    rows, columns = np.zeros((2, 1) * 3, "i2"), np.zeros((1, 2) * 3, "i2")
    assert "merge to 6 axes" in notes("lt", rows, columns)
    assert "may fail" in notes("le", rows, columns)
    assert not notes("le", rows, columns[..., :1])
    assert not notes("le", rows.astype("i4"), columns)

    half = X.astype("f2")
    assert "-0.5" in notes("lt", half, -(2**31))
    assert "-128" in notes("lt", half, np.int8(-128))
    assert not notes("lt", half, -128)
    assert "round b twice" in notes("lt", half, np.array(0.1), platform=A950)

    row = np.zeros(9, "i4")
    assert "overlaps an input" in notes("bitwise_or", row[:8], 1, out=row[1:])
    assert not notes("bitwise_or", row, 1, out=row)
    square, turned = (described((4, 4), acl.ACL_FLOAT, strides) for strides in ((4, 1), (1, 4)))
    assert not notes("lt_", square, turned)  # they have no memory to overlap in


def test_a_scalar_that_wraps_gets_a_note_and_no_warning():
    assert "300 wraps to 44" in notes("lt", X.astype("u1"), 300, platform=A950)


def test_explain_prints_the_stages_above_the_plan():
    x = X.astype("f2")
    explanation = pyascend.explain("gt", x, 0.1, platform=A2)
    assert explanation.device == verdict("gt", x, 0.1, platform=A2)
    text = str(explanation)
    assert text.index("Cast of a") < text.index("Greater in float64") < text.index("strategy")
    assert len(explanation) == 8
    assert pickle.loads(pickle.dumps(explanation)).device == explanation.device
    assert pyascend.explain("gt", x, 0.1).device is None


def test_sizes_at_the_limits():
    beyond = described((2**63,), acl.ACL_FLOAT)
    assert statuses("lt", beyond, 1, out=beyond) == (161002, 0)
    torch = pytest.importorskip("torch")
    largest = torch.empty(2, 2**55, device="meta")
    assert [stage.name for stage in verdict("lt", largest, 1, platform=A2).stages] == ["Less"]


def test_fake_tensors_and_negated_views_are_judged_as_they_lie():
    torch = pytest.importorskip("torch")
    negated = torch.zeros(4, dtype=torch.complex64).conj().imag
    expected = verdict("lt", torch.zeros(8)[::2], 1, platform=A2)
    assert verdict("lt", negated, 1, platform=A2) == expected
    assert statuses("lt_", negated, 1) == (161002, 0)
    with torch._subclasses.FakeTensorMode():
        assert verdict("lt", torch.empty(8)[::2], 1, platform=A2) == expected
    assert statuses("lt", torch.nn.UninitializedParameter(), 1) == (161002, 161002)


def test_an_xarray_over_dask_is_not_computed():
    da, xr = pytest.importorskip("dask.array"), pytest.importorskip("xarray")
    fails = da.zeros((2, 2)).map_blocks(lambda block: 1 / 0, meta=np.zeros((0, 0), "f4"))
    named = xr.DataArray(fails, dims=("x", "y"))
    assert statuses("lt", named, named, out=np.zeros((2, 2), bool)) == (0, 0)
    assert "named axes" in notes("lt", named, named.T)
