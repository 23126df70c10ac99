"""The filters, on other libraries' arrays: the library's own answer, or a refusal."""

import numpy as np
import pytest
from entry_points import KINDS, raises

import pyascend

MASK = np.array([True, False, True])
COLUMNS = {"a": [1, 2, 3], "b": [4, 5, 6], "c": [7, 8, 9]}  # square, so a mask fits either way
CHOSEN_ROWS = [[1, 4, 7], [3, 6, 9]]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_array_serves_as_every_input(kind):
    module, make = KINDS[kind]
    library = pytest.importorskip(module)
    a, mask, source = (make(library, x) for x in (np.int32([4, 0, 6]), MASK, np.int32([7, 8])))
    assert pyascend.masked_index(a, mask).tolist() == [4, 6]
    assert pyascend.masked_select(a, mask).tolist() == [4, 6]
    assert pyascend.masked_scatter(a, mask, source).tolist() == [7, 0, 8]
    assert [axis.tolist() for axis in pyascend.nonzero(a)] == [[0, 2]]
    assert pyascend.argwhere(a).tolist() == [[0], [2]]
    for write in (pyascend.masked_assign_, pyascend.masked_scatter_):
        assert write(np.zeros(3, "i4"), mask, source).tolist() == [7, 0, 8]


@pytest.mark.parametrize("write", [pyascend.masked_assign_, pyascend.masked_scatter_])
@pytest.mark.parametrize("kind", KINDS)
def test_an_array_is_written_in_place_or_not_at_all(kind, write):
    module, make = KINDS[kind]
    target = make(pytest.importorskip(module), np.int32([4, 0, 6]))
    try:
        assert write(target, MASK, np.int32([7, 8])) is target
        wanted = [7, 0, 8]
        assert kind not in ("list", "JAX", "Polars", "Arrow")
    except pyascend.AclnnError:
        wanted = [4, 0, 6]
        assert kind not in ("buffer", "DLPack", "torch", "xarray")
    assert pyascend.masked_index(target, np.ones(3, bool)).tolist() == wanted


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_column_picks_a_tables_rows_but_does_not_broadcast_across_it(library):
    module = pytest.importorskip(library)
    if library == "pyarrow":
        table, mask = module.table(COLUMNS), module.array(MASK)
    else:
        table, mask = module.DataFrame(COLUMNS), module.Series(MASK)
    assert pyascend.masked_index(table, mask).tolist() == CHOSEN_ROWS
    assert pyascend.explain("masked_index", table, mask).shape[1:] == (3,)
    raises("mask is a column", pyascend.masked_select, table, mask)
    raises("mask is a column", pyascend.masked_scatter, table, mask, np.zeros(9, int))


def test_a_mask_must_have_the_index_of_the_rows():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(COLUMNS, index=["p", "q", "r"])
    mask = frame["a"] != 2
    assert pyascend.masked_index(frame, mask).tolist() == frame[mask].to_numpy().tolist()
    assert pyascend.masked_index(frame, frame > 7).tolist() == [8, 9]
    for wrong in (mask[::-1], mask.reset_index(drop=True), frame.loc["p"] > 1, (frame > 7).T):
        raises("a and mask have different labels", pyascend.masked_index, frame, wrong)
    raises("different labels", pyascend.masked_select, frame["b"], mask[::-1])
    assert pyascend.nonzero(mask)[0].tolist() == [0, 2]


def test_a_leading_mask_meets_the_first_named_axes():
    xr = pytest.importorskip("xarray")
    grid = xr.DataArray(np.arange(9).reshape(3, 3), dims=("x", "y"))
    along_x, along_y = (xr.DataArray(MASK, dims=dim) for dim in "xy")
    assert pyascend.masked_index(grid, along_x).tolist() == grid[along_x].values.tolist()
    assert pyascend.masked_select(grid, along_y).tolist() == [0, 2, 3, 5, 6, 8]
    raises("named axes", pyascend.masked_index, grid, along_y)
    raises("named axes", pyascend.masked_select, grid, along_x)
    raises("named axes", pyascend.masked_assign_, grid, along_y, 0)
    raises("named axes", pyascend.masked_index, grid, (grid > 4).T)
    assert grid.values.tolist() == np.arange(9).reshape(3, 3).tolist()


def test_assigned_values_must_have_the_labels_of_the_chosen_part():
    xr = pytest.importorskip("xarray")
    grid = xr.DataArray(np.zeros((3, 2), int), coords={"x": [10, 20, 30], "y": ["u", "v"]})
    values = grid.copy(data=[[1, 2], [3, 4], [5, 6]])
    for wrong in (values[MASK][::-1], values[:2], values[MASK].T, values[MASK, 0]):
        raises("the chosen part of a .*(labels|named)", pyascend.masked_assign_, grid, MASK, wrong)
    assert not grid.any()
    pyascend.masked_assign_(grid, MASK, values[MASK])
    assert grid.values.tolist() == [[1, 2], [0, 0], [5, 6]]
    pyascend.masked_scatter_(grid, grid == 0, values.T)  # which takes a source in order
    assert grid.values.tolist() == [[1, 2], [1, 3], [5, 6]]


def test_hidden_elements_are_refused_in_every_input():
    pa = pytest.importorskip("pyarrow")
    for hidden in (np.ma.array(MASK, mask=[0, 0, 1]), pa.array([True, False, None])):
        target, cause = MASK.copy(), "(is a masked array|has null)"
        for function in (pyascend.nonzero, pyascend.argwhere):
            raises(f"a {cause}", function, hidden)
        for function in (pyascend.masked_index, pyascend.masked_select):
            raises(f"a {cause}", function, hidden, MASK)
            raises(f"mask {cause}", function, MASK, hidden)
        for function in (pyascend.masked_assign_, pyascend.masked_scatter_):
            raises(f"mask {cause}", function, target, hidden, ~MASK[:1])
            raises(f"(values|source) {cause}", function, target, np.ones(3, bool), hidden)
        assert target.tolist() == MASK.tolist()


@pytest.mark.parametrize("library", ["pint", "astropy.units"])
def test_a_filter_never_drops_a_unit(library):
    module = pytest.importorskip(library)
    km, plain = module.Quantity(np.array([0.0, 2.0, 3.0]), "km"), np.zeros(3)
    for function in (pyascend.masked_index, pyascend.masked_select):
        raises("a has the unit", function, km, MASK)
    for function in (pyascend.masked_assign_, pyascend.masked_scatter_):
        raises("a has the unit", function, km, MASK, plain[:2])
        raises("(values|source) has the unit", function, plain, MASK, km[:2])
    raises("values has the unit", pyascend.masked_assign_, plain, MASK, km[1])
    assert pyascend.nonzero(km)[0].tolist() == [1, 2]
    if library == "pint":
        raises("no truth value", pyascend.nonzero, module.Quantity(plain, "degC"))


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_a_column_can_mask_a_tensor_that_has_a_gradient(library):
    torch = pytest.importorskip("torch")
    pytest.importorskip("pyascend.torch")
    module, x = pytest.importorskip(library), torch.ones(3, requires_grad=True)
    mask = module.array(MASK) if library == "pyarrow" else module.Series(MASK)
    pyascend.where(mask, x, 0).sum().backward()
    assert x.grad.tolist() == [1, 0, 1]
