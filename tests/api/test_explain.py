import numpy as np
import pytest

import pyascend
from reference.model import BITWISE, OPERATORS


def test_explain_shows_why_a_cast_surprises():
    a, b = np.zeros((4, 5, 300), "i8"), np.zeros(300, "f2")
    explanation = pyascend.explain("lt", a, b, platform="Ascend910B")
    assert explanation.shape == (4, 5, 300)
    assert (explanation.compute_dtype, explanation.workspace_size) == (np.float16, 0)
    text = str(explanation)
    assert "int64 (4, 5, 300) -> float16, which rounds integers beyond 2048" in text
    for part in ("(20, 300)", "less, vector-vector", pyascend.get_isa(), "threads"):
        assert part in text


def test_explain_computes_and_allocates_nothing():
    out = np.full(3, 7)
    pyascend.explain("lt_", out, 9)
    assert out.tolist() == [7, 7, 7]
    with pytest.raises(pyascend.AclnnError, match="neither out nor dtype"):
        pyascend.explain("lt_", out, 9, out=out)
    column = np.broadcast_to(0.0, (2**27, 1))
    assert pyascend.explain("lt", column, column.T).shape == (2**27, 2**27)


def test_explain_follows_the_thread_limit():
    large = np.zeros(1 << 20)
    assert pyascend.explain("lt", large, large).threads == 3
    assert pyascend.explain("lt", large[:8], 1).threads == 1
    pyascend.set_num_threads(1)
    assert pyascend.explain("lt", large, large).threads == 1


def test_explain_follows_torchs_thread_limit_for_tensors(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    large = np.zeros(1 << 22, bool)
    for op in ("lt", "masked_index"):
        assert pyascend.explain(op, large, large).threads == 3
        assert pyascend.explain(op, torch.from_numpy(large), large).threads == 2


def test_explain_counts_a_filters_hits_and_writes_nothing():
    a, rows = np.eye(3, dtype="f4"), np.array([True, False, True])
    for op, operands, shape, hits in [
        ("masked_index", (a, rows), (2, 3), 2),
        ("masked_select", (a, rows), (6,), 6),
        ("argwhere", (a,), (3, 2), 3),
        ("nonzero", (a,), (2, 3), 3),
        ("masked_assign_", (a, rows, a[1]), (3, 3), 2),
        ("masked_scatter_", (a, rows, np.ones(6, "f4")), (3, 3), 6),
    ]:
        explanation = pyascend.explain(op, *operands, platform="Ascend910B")
        assert (explanation.shape, explanation.strategy) == (shape, "filter")
        assert f"hits         {hits}\n" in str(explanation)
        assert ("chip waits" in str(explanation)) == (op != "masked_scatter_")
    assert (a == np.eye(3)).all()
    with pytest.raises(pyascend.AclnnError, match="has 3 elements, but the mask picks 6"):
        pyascend.explain("masked_scatter", a, rows, a[0])


def test_routes_stay_with_their_operands_when_the_kernel_swaps_them():
    for op in ("lt", "gt"):
        routes = pyascend.explain(op, np.zeros(200, "i4"), np.zeros(400)[::2]).routes
        assert routes == (("cast",), ("step",), ())


def test_a_call_that_needs_no_plan_shows_no_tiles():
    row = np.zeros((40, 5000), "f4")
    for other in (row, 1.0):
        assert "(200000,), with no tiles" in str(pyascend.explain("lt", row, other))
    assert "in tiles of" in str(pyascend.explain("lt", row, row[::-1]))


def test_a_result_that_passes_through_the_workspace_shows_that_and_its_cast():
    row = np.zeros(1001, "f4")
    explanation = pyascend.explain("lt", row[:-1], 1.0, out=row[1:])
    steps = explanation.routes[2]
    assert explanation.workspace_size == 1000
    assert "cast" in steps[steps.index("workspace") :]
    assert "out: direct" not in str(explanation)


def test_only_values_that_fit_are_said_to_be_narrowed():
    positions = np.arange(2000)
    assert pyascend.explain("lt", positions[:, None], positions).strategy == "narrowed"
    positions[-1] = 2**40
    explanation = pyascend.explain("lt", positions[:, None], positions)
    assert "narrowed" not in str(explanation)
    assert "int16" not in str(explanation)


@pytest.mark.parametrize("platform", ["Host", "Ascend950", "Ascend910B", "Ascend910"])
def test_bool_compares_as_uint8_but_stays_bool_for_bitwise_operators(platform):
    flags = np.array([0, 1, 2, 255], np.uint8).view(bool)
    for op in OPERATORS:
        explanation = pyascend.explain(op, flags, flags, platform=platform)
        assert explanation.compute_dtype == (bool if op in BITWISE else np.uint8)
        assert explanation.routes == ((), (), ())  # with no pass to make the bytes 0 or 1
    assert pyascend.eq(flags, flags[1:2], platform=platform).tolist() == [False, True, True, True]


def test_explain_lists_the_operators():
    with pytest.raises(ValueError, match="unknown operator 'less'; use one of lt, lt_, le"):
        pyascend.explain("less", 1, 2)


@pytest.mark.parametrize(
    ("a", "b", "shape"),
    [
        ((), (), ()),
        ((2, 1), [3], (2, 3)),
        ((-2,), (2, 3), (-2,)),
        ((-1, -1, -1, -1), (-1, 1, 5, 0), (-1, -1, 5, 0)),
        ((-1,), (), (-1,)),
        ((0,), (1,), (0,)),
    ],
)
def test_infer_shape(a, b, shape):
    assert pyascend.infer_shape(a, b) == pyascend.infer_shape(b, a) == shape


@pytest.mark.parametrize(
    ("a", "status"),
    [((2,), 161002), ((-2, 3), 161002), ((1.5,), 161002), (3, 161002), (None, 161001)],
)
def test_infer_shape_refuses(a, status):
    with pytest.raises(pyascend.AclnnError, match="shape_a") as refusal:
        pyascend.infer_shape(a, (3,))
    assert refusal.value.status == status


@pytest.mark.parametrize("platform", ["Host", "Ascend910B"])
def test_an_xarray_over_dask_is_not_computed(platform):
    da, xr = pytest.importorskip("dask.array"), pytest.importorskip("xarray")
    fails = da.zeros((2, 3)).map_blocks(lambda block: 1 / 0, meta=np.zeros((0, 0), "f4"))
    named = xr.DataArray(fails, dims=("x", "y"))
    assert pyascend.explain("lt", named, named, platform=platform).shape == (2, 3)


def test_the_operands_may_be_named():
    x = np.arange(4.0)
    expected = pyascend.explain("lt", x, 2)
    assert pyascend.explain("lt", x, b=2) == pyascend.explain(op="lt", a=x, b=2) == expected
    with pytest.raises(TypeError, match="missing a required argument: 'b'"):
        pyascend.explain("lt", x)


@pytest.mark.parametrize(
    ("axis", "form", "route"),
    [
        (None, "any, along the rows", ("accumulated",)),
        (0, "any, down the columns", ("accumulated",)),
        ((), "copy, as a cast to bool", ()),
    ],
)
def test_a_reduction_names_the_form_that_runs(axis, form, route):
    explanation = pyascend.explain("any", np.ones((400, 500), "f4"), axis)
    assert f"{form}\n" in str(explanation)
    assert explanation.routes[-1] == route
