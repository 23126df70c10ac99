"""xarray matches axes by name and elements by label, where pyascend matches both by position."""

import numpy as np
import pytest
from entry_points import assert_pair_refused, assert_unreadable, assert_unwritable, raises

import pyascend
from pyascend import aclnn
from reference.samples import assert_same, failed

xr = pytest.importorskip("xarray")


@pytest.fixture
def grid():
    return xr.DataArray(np.arange(9).reshape(3, 3), dims=("y", "x"), coords={"x": [10, 20, 30]})


def test_axes_that_do_not_line_up_are_refused(grid):
    for other in (grid.T, grid.T.variable, grid.isel(x=0), grid.rename(y="z")):
        assert_pair_refused(grid, other, "named axes .* transpose")
    raises("named axes", pyascend.eq_, grid, grid.T)
    raises("named axes", pyascend.lt, grid, 4, out=grid.T.copy())
    raises("named axes", pyascend.lt, [grid, grid.T], 4)
    assert_same(grid, np.arange(9).reshape(3, 3))


def test_coordinates_must_agree(grid):
    for other in (grid[:, ::-1], grid.assign_coords(x=[20, 30, 40]), grid[:, :1]):
        assert_pair_refused(grid, other, "different labels on axis 'x'")


def test_stacked_axes_must_agree():
    square = xr.DataArray(np.arange(4).reshape(2, 2), dims=("y", "x"))
    stacked = square.stack(z=("y", "x"))
    assert_pair_refused(stacked, square.stack(z=("x", "y")), "different labels")
    assert pyascend.eq(stacked, stacked.copy()).all()


def test_axes_that_line_up_give_xarrays_answer(grid):
    for other in (4, grid[1], grid[1, 1], grid[::-1], grid.variable, grid.values.T, grid.x / 5):
        assert_same(pyascend.lt(grid, other), (grid < other).values)
    assert pyascend.lt_(grid, 2) is grid
    assert grid.values.sum() == 2


def test_an_index_is_not_written(grid):
    assert_unwritable(grid.x, "read-only|immutable")
    assert grid.x.values.tolist() == [10, 20, 30]


def test_the_wrapped_arrays_rules_still_apply():
    pandas, units = pytest.importorskip("pandas"), pytest.importorskip("astropy.units")
    assert_unreadable(xr.DataArray(pandas.array([1, None]), dims="x"), "null")
    km, m = (xr.DataArray(units.Quantity([1], unit), dims="x") for unit in ("km", "m"))
    assert_pair_refused(km, m, "unit")


def test_beside_a_dask_operand(grid):
    pytest.importorskip("dask.array")
    lazy = grid.chunk(2)
    assert_pair_refused(lazy, grid.T, "named axes")
    assert_same(pyascend.lt(lazy, 4), grid.values < 4)
    assert pyascend.eq(lazy.data, grid).compute().all()


def test_the_second_phase_reads_the_array_as_it_is_by_then(grid):
    other, out = grid.copy(), np.zeros((3, 3), bool)
    executor = aclnn.aclnnLtTensorGetWorkspaceSize(grid, other, out)[2]
    aclnn.aclSetAclOpExecutorRepeatable(executor)
    other.values = other.values + 1
    assert (aclnn.aclnnLtTensor(None, 0, executor), out.all()) == (0, True)
    other["x"] = [1, 2, 3]
    assert failed(aclnn.aclnnLtTensor(None, 0, executor), 161002, "different labels")
