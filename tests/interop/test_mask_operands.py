"""What the operators that use a mask make of other libraries' arrays, and of what they mean."""

import sys
from unittest.mock import MagicMock

import numpy as np
import pytest
from entry_points import KINDS, raises

import pyascend
from reference.samples import run_python

MASK = np.array([True, False])


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_array_serves_as_every_operand(kind):
    module, make = KINDS[kind]
    library = pytest.importorskip(module)
    mask, a, b = np.array([True, False, True]), np.int32([0, -3, 5]), np.int32([7, 0, 6])
    calls = {
        "where": (mask, a, b),
        "masked_fill": (a, mask, 9),
        **dict.fromkeys(("logical_and", "logical_or", "logical_xor", "bitwise_xor"), (a, b)),
        **dict.fromkeys(("logical_not", "bitwise_not", "any", "all", "count_nonzero"), (a,)),
    }
    for name, operands in calls.items():
        found = getattr(pyascend, name)(*(make(library, x) if np.ndim(x) else x for x in operands))
        wanted = np.where(mask, 9, a) if name == "masked_fill" else getattr(np, name)(*operands)
        assert found.tolist() == np.asarray(wanted).tolist(), name


def test_hidden_elements_are_refused_in_every_operand():
    hidden = np.ma.array(MASK, mask=MASK)
    raises("condition is a masked array", pyascend.where, hidden, 1, 0)
    raises("value is a masked array", pyascend.masked_fill, MASK, MASK, np.ma.masked)
    raises("a has null", pyascend.all, pytest.importorskip("pyarrow").array([True, None]))


def test_a_series_that_pandas_would_match_with_the_rows_is_refused_as_a_mask():
    pd = pytest.importorskip("pandas")
    square, rows = pd.DataFrame(np.ones((2, 2))), pd.Series(MASK)
    raises("mask is a column", pyascend.masked_fill, square, rows, 0)
    raises("condition is a column", pyascend.where, rows, 0, square)
    by_row = pyascend.masked_fill(square, rows.to_numpy()[:, None], 0)
    assert by_row.tolist() == square.mask(rows, 0).to_numpy().tolist()
    named = square.set_axis(["x", "y"], axis=1)
    assert pyascend.masked_fill(named, rows.set_axis(["x", "y"]), 0).tolist() == [[0, 1]] * 2


def test_a_value_with_a_unit_is_refused_but_has_a_truth():
    units = pytest.importorskip("pint").UnitRegistry()
    km = units.Quantity(np.array([0.0, 2.0]), "km")
    raises("a has the unit 'kilometer', which the result", pyascend.where, MASK, km, km)
    raises("value has the unit", pyascend.masked_fill, np.ones(2), MASK, km[1])
    assert pyascend.logical_or(km, MASK).all()
    raises("no truth value", pyascend.any, units.Quantity(np.zeros(2), "degC"))


def test_named_axes_hold_for_every_operand():
    xarray = pytest.importorskip("xarray")
    grid = xarray.DataArray(np.eye(2, dtype=bool), dims=("x", "y"))
    raises("condition has the named axes .* and b has", pyascend.where, grid, 0, grid.T)
    along_x = xarray.DataArray(np.zeros(2, bool), dims="x")
    assert pyascend.any(grid, 1, out=along_x).all()
    raises("the reduced a has the named axes", lambda: pyascend.any(grid, 0, out=along_x))


@pytest.mark.subprocess
def test_a_gradient_is_never_lost_in_silence():
    pytest.importorskip("torch")
    run_python("""
        import pytest, torch, pyascend
        from pyascend import acl, aclnn
        x, mask = torch.ones(2, requires_grad=True), torch.tensor([True, False])
        with pytest.raises(pyascend.AclnnError, match="b requires grad.*import pyascend.torch"):
            pyascend.where(mask, 0, x)
        with pytest.raises(pyascend.AclnnError, match="value requires grad"):
            pyascend.masked_fill_(torch.ones(2), mask, x[0])
        with pytest.raises(pyascend.AclnnError, match="a requires grad.*import pyascend.torch"):
            pyascend.masked_fill_(x * 2, mask, 0)
        assert aclnn.aclnnSWhereGetWorkspaceSize(mask, x, x, torch.ones(2))[0] == 161002
        assert "self requires grad" in acl.aclGetRecentErrMsg()
        assert pyascend.any(x)
        with torch.no_grad():
            assert pyascend.where(mask, 0, x).tolist() == [0, 1]
    """)


@pytest.mark.subprocess
def test_explain_and_verdict_treat_a_gradient_as_the_function_does():
    pytest.importorskip("torch")
    run_python("""
        import pytest, torch, pyascend
        x, mask = torch.ones(2, requires_grad=True), torch.tensor([True, False])
        with pytest.raises(pyascend.AclnnError, match="b requires grad.*import pyascend.torch"):
            pyascend.explain("where", mask, 0, x)
        import pyascend.torch
        assert pyascend.explain("where", mask, 0, x).shape == (2,)
        assert pyascend.explain("masked_fill_", x * 2, mask, 0).shape == (2,)
        assert pyascend.verdict("masked_fill_", x * 2, mask, 0, platform="Ascend910B").status == 0
    """)


def test_a_list_keeps_its_subnormals():
    torch = pytest.importorskip("torch")
    tiny = np.float32(1e-40)
    assert torch.set_flush_denormal(True)
    try:
        answers = [*pyascend.gt([tiny, 1.0], 0), *pyascend.logical_and([1], tiny)]
    finally:
        torch.set_flush_denormal(False)
    assert answers == [True, True, True]


def test_a_mock_of_dask_is_no_dask(monkeypatch):
    for name in ("dask", "dask.array"):
        monkeypatch.setitem(sys.modules, name, MagicMock())
    assert pyascend.lt(np.arange(2).view(np.recarray), [1]).tolist() == [True, False]
