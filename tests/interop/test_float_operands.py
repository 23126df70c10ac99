"""isnan, isinf, isfinite and isclose, on other libraries' arrays."""

import numpy as np
import pytest
from entry_points import KINDS, raises

import pyascend

UNARY = ("isnan", "isinf", "isfinite")
X = np.float32([1.5, np.nan, -np.inf, 3.5])
Y = np.float32([1.75, np.nan, -np.inf, 4.5])


# A nullable column takes NaN for a null.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "nullable pandas"])
def test_every_kind_of_array_gives_numpys_answer(kind):
    module, make = KINDS[kind]
    x, y = (make(pytest.importorskip(module), values) for values in (X, Y))
    for name in UNARY:
        assert getattr(pyascend, name)(x).tolist() == getattr(np, name)(X).tolist()
    assert pyascend.isclose(x, y, atol=0.5).tolist() == [True, False, True, False]
    assert pyascend.isclose(x, y, equal_nan=True).tolist() == [False, True, True, False]


def test_a_null_is_not_taken_for_nan():
    pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))
    columns = [make([1.5, None]) for make in (pd.array, pl.Series, pa.array)]
    for hidden in (*columns, np.ma.masked_invalid([1.5, np.nan])):
        for name in UNARY:
            raises("a (has null|is a masked array)", getattr(pyascend, name), hidden)
        raises("b (has null|is a masked array)", pyascend.isclose, 1.5, hidden, equal_nan=True)


def test_isclose_matches_axes_as_a_comparison_does():
    pd, pl, xr = map(pytest.importorskip, ("pandas", "polars", "xarray"))
    series, grid = pd.Series(X), xr.DataArray(np.eye(2), dims=("x", "y"))
    table = pl.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    raises("different labels", pyascend.isclose, series, series[::-1])
    raises("named axes", pyascend.isclose, grid, grid.T)
    raises("named axes", pyascend.isnan, grid, out=grid.T.copy())
    raises("b is a column", pyascend.isclose, table, table["a"])


@pytest.mark.parametrize("library", ["pint", "astropy.units"])
def test_quantities(library):
    quantity = pytest.importorskip(library).Quantity
    x, y = quantity(X, "km"), quantity(Y, "km")
    for name in UNARY:
        assert getattr(pyascend, name)(x).tolist() == getattr(np, name)(X).tolist()
    assert pyascend.isclose(x, y, atol=0.5).tolist() == np.isclose(x, y, atol=0.5).tolist()
    raises("values are not converted", pyascend.isclose, x, y.to("m"))
    raises("b has none", pyascend.isclose, x, Y)
    # As a plain number, one percent would be 0.01.
    for unit in ("km", "percent"):
        same = quantity(X, unit)
        raises(
            "atol has the unit", pyascend.isclose, same, same, atol=quantity(np.float64(1), unit)
        )


def test_a_unit_with_no_universal_zero_can_still_be_tested():
    celsius = pytest.importorskip("pint").Quantity(X, "degC")
    assert pyascend.isnan(celsius).tolist() == np.isnan(X).tolist()
    assert pyascend.isclose(celsius, celsius, equal_nan=True).all()
