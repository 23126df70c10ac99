"""What the operators that use a mask make of units, named axes, gradients and flush-to-zero."""

import sys
from unittest.mock import MagicMock

import numpy as np
import pytest
from entry_points import raises

import pyascend
from reference.samples import run_python

MASK = np.array([True, False])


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
        assert aclnn.aclnnSWhereGetWorkspaceSize(mask, x, x, torch.ones(2))[0] == 161002
        assert "self requires grad" in acl.aclGetRecentErrMsg()
        assert pyascend.any(x)
        with torch.no_grad():
            assert pyascend.where(mask, 0, x).tolist() == [0, 1]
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
