"""pandas and Arrow: nulls, labels, categories and immutable data."""

import numpy as np
import pytest
from entry_points import assert_pair_refused, assert_unreadable, assert_unwritable, raises

import pyascend
from pyascend import aclnn
from reference.samples import failed

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

BIG = 2**53 + 1  # the first integer that a float64 cannot hold
NULLABLE = ["Int8", "UInt32", "Int64", "Float32", "Float64", "boolean", "category"]
NULLABLE += ["int64[pyarrow]", "double[pyarrow]", "bool[pyarrow]"]
BITWISE_AND_LOGICAL = [
    f"{kind}_{op}" for kind in ("bitwise", "logical") for op in ("and", "or", "xor")
]


def column(values, dtype):
    return pd.Series(values, dtype="Int64").astype(dtype)


@pytest.mark.parametrize("dtype", NULLABLE)
@pytest.mark.parametrize(
    "form", [pd.Series, pd.Index, pd.DataFrame, lambda series: series.array], ids=lambda f: ""
)
def test_pandas_nulls_are_refused(dtype, form):
    assert_unreadable(form(column([1, 0, None], dtype)), r"null .*fillna")


@pytest.mark.parametrize(
    "make",
    [
        lambda: pa.array([BIG, BIG - 1, None]),
        lambda: pa.array([1.5, None, 2]),
        lambda: pa.array([True, None, False]),
        lambda: pa.chunked_array([[1], [2, None]]),
        lambda: pa.array([1, None, 1]).dictionary_encode(),
        lambda: pa.array([1, None, 1]).dictionary_encode(null_encoding="encode"),
        lambda: pa.table({"x": [1, 2, None]}),
        lambda: pa.FixedShapeTensorArray.from_storage(
            pa.fixed_shape_tensor(pa.int8(), [2]), pa.array([[1, None]], pa.list_(pa.int8(), 2))
        ),
        lambda: pa.record_batch({"x": [1, 2, None]}),
    ],
)
def test_arrow_nulls_are_refused(make):
    assert_unreadable(make(), r"null .*fill_null")


def test_nulls_inside_other_containers_are_refused():
    nullable = column([BIG, BIG - 1, None], "Int64")
    raises("a part of a has null", pyascend.eq, [nullable, nullable], BIG)
    raises("a part of b has null", pyascend.eq, BIG, [[pa.array([1, None])]])
    for null in (pd.NA, pa.scalar(None, pa.int64())):
        raises("dtype object", pyascend.eq, np.ones(3), null)


def test_columns_without_nulls_are_exact():
    values = [BIG, BIG - 1]
    for exact in (
        *(column(values, dtype) for dtype in ("int64", "Int64", "UInt64", "int64[pyarrow]")),
        column(values, "category"),
        column([*values, None], "Int64")[:2],
        pd.Index(values),
        pd.array(values),
        pd.DataFrame({"x": values}),
        pa.array(values),
        pa.array([None, *values])[1:],
        pa.array(values).dictionary_encode(),
        pa.chunked_array([[BIG], [BIG - 1]]),
        pa.table({"x": values}),
    ):
        assert pyascend.eq(exact, BIG).ravel().tolist() == [True, False]
    for flags in (pa.array([True, False]), column([1, 0], "boolean")):
        assert pyascend.eq(flags, True).tolist() == [True, False]


def test_nan_is_a_value():
    for floats in (
        pd.Series,
        pa.array,
        pd.arrays.SparseArray,
        pytest.importorskip("polars").Series,
    ):
        column = floats([0.0, np.nan])
        assert pyascend.ne(column, column).tolist() == [False, True]
        assert pyascend.ge(column, 0).tolist() == [True, False]
        assert pyascend.any(column)


def test_a_null_that_comes_between_the_phases_is_refused():
    values, out = pd.array([1, 2]), np.full(2, 7)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(values, 5, out)[2]
    values[0] = None
    assert failed(aclnn.aclnnLtScalar(None, 0, executor), 161002, "self has null")
    values[0] = 9
    assert (aclnn.aclnnLtScalar(None, 0, executor), out.tolist()) == (0, [0, 1])


def test_the_second_phase_follows_a_series_that_was_copied_on_write():
    series, out = pd.Series([1, 2]), np.zeros(2, bool)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(series, 5, out)[2]
    shallow = series.copy(deep=False)
    series.iloc[0] = 9
    assert (aclnn.aclnnLtScalar(None, 0, executor), out.tolist()) == (0, [False, True])
    assert shallow[1] == 2


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table])
def test_joining_columns_may_not_round_them(table):
    raises("part of dtype int64, whose values", pyascend.eq, table({"n": [BIG], "x": [0.5]}), BIG)
    assert pyascend.gt(table({"n": [2**60], "x": [0.5]}), 1).tolist() == [[True, False]]


def test_labels_must_agree():
    series = pd.Series([1, 2], index=["p", "q"])
    frame = pd.DataFrame([[1, 2], [3, 4]], columns=["p", "q"])
    for a, b in [
        (series, series[::-1]),
        (frame, frame[["q", "p"]]),
        (frame, frame[::-1]),
        (pa.table({"p": [1], "q": [2]}), pa.table({"q": [2], "p": [1]})),
    ]:
        assert_pair_refused(a, b, "different labels|no memory to use")
    assert pyascend.eq(series, series.copy()).all()
    assert pyascend.eq(series[::-1], np.array([2, 1])).all()
    assert pyascend.eq(frame, series).tolist() == [[True, True], [False, False]]


def table_and_column(library):
    columns = {"a": [1, 2], "b": [3, 4]}
    if library == "Arrow":
        return pa.table(columns), pa.chunked_array([[0], [1]])
    if library == "Arrow batch":
        return pa.record_batch(columns), pa.array([0, 1])
    module = pytest.importorskip(library.split()[0])
    table = module.DataFrame(columns)
    return table.to_struct() if "struct" in library else table, module.Series([0, 1])


@pytest.mark.parametrize("library", ["pandas", "polars", "Arrow", "Arrow batch"])
@pytest.mark.parametrize("holder", ["pandas", "polars", "polars struct", "Arrow", "Arrow batch"])
def test_a_column_is_not_laid_across_a_table(holder, library):
    (table, _), (_, column) = table_and_column(holder), table_and_column(library)
    cause, everywhere = r"is a column, but .*\[:, None\]", np.ones((2, 2), bool)
    for name in ("lt", "le", "gt", "ge", "eq", "ne", *BITWISE_AND_LOGICAL):
        raises(cause, getattr(pyascend, name), table, column)
        raises(cause, getattr(pyascend, name), column, table)
    raises(cause, pyascend.explain, "lt", table, column)
    raises(cause, pyascend.where, everywhere, table, column)
    mask = pa.array([False, True]) if "Arrow" in library else column > 0
    raises(cause, pyascend.where, mask, 0, table)
    raises(cause, pyascend.masked_fill, table, mask, 0)
    assert pyascend.masked_fill(table, np.asarray(mask)[:, None], 0).tolist() == [[1, 3], [0, 0]]
    assert pyascend.masked_fill(table, np.asarray(mask), 0).tolist() == [[1, 0], [2, 0]]
    assert pyascend.masked_fill(everywhere, mask, 0).tolist() == [[True, False]] * 2


@pytest.mark.parametrize("library", ["pandas", "polars", "Arrow"])
def test_a_column_is_not_inverted_in_a_wider_dtype(library):
    table = pa.table if library == "Arrow" else pytest.importorskip(library).DataFrame
    for narrow in (np.array([True, False]), np.uint8([1, 0])):
        frame = table({"narrow": narrow, "wide": np.int16([1, 2])})
        raises("pass the columns one by one", pyascend.bitwise_not, frame)
        assert pyascend.count_nonzero(frame, 0).tolist() == [1, 2]
    signed = table({"narrow": np.int8([1, -2]), "wide": np.int16([1, 2])})
    assert pyascend.bitwise_not(signed).tolist() == [[-2, -2], [1, -3]]


def test_labels_are_not_taken_for_attributes():
    series = pd.Series([1, 2, 3, 4], index=["unit", "mask", "dims", "null_count"])
    assert pyascend.lt(series, 3).tolist() == [True, True, False, False]


def test_categories_with_an_order_of_their_own_only_compare_for_equality():
    ranks = pd.Categorical([1, 2, 3], categories=[3, 2, 1], ordered=True)
    raises("ordered categories", pyascend.lt, ranks, 2)
    assert pyascend.eq(ranks, 2).tolist() == [False, True, False]
    assert pyascend.lt(ranks.reorder_categories([1, 2, 3]), 2).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "make", [pa.array, pd.Index, lambda values: pa.chunked_array([values]), pd.Categorical]
)
def test_immutable_columns_are_not_written(make):
    values = make([5, 1])
    assert_unwritable(values, "read-only|immutable")
    assert np.asarray(values).tolist() == [5, 1]


def test_polars():
    pl = pytest.importorskip("polars")
    for nulls in (
        pl.Series([BIG, None]),
        pl.DataFrame({"x": [BIG, None]}),
        pl.Series([[BIG, None]], dtype=pl.Array(pl.Int64, 2)),
        pl.Series([{"x": BIG, "y": None}, {"x": 1, "y": 1}]),
    ):
        assert_unreadable(nulls, r"null .*fill_null")
    exact = pl.Series([BIG, BIG - 1])
    assert pyascend.eq(exact, BIG).tolist() == [True, False]
    assert_unwritable(exact, "read-only")


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", "category", "int64"])
def test_a_frame_of_several_columns_without_nulls_is_exact(dtype):
    frame = pd.DataFrame({"x": column([BIG, BIG - 1], dtype), "flag": [True, False]})
    assert pyascend.eq(frame, BIG).tolist() == [[True, False], [False, False]]
    assert pyascend.eq(frame, 1).tolist() == [[False, True], [False, False]]
    raises("whose values change", pyascend.eq, frame.assign(y=0.5), BIG)
    raises("dtype object", pyascend.eq, frame.assign(y="text"), BIG)
    raises("no memory to use", pyascend.eq_, frame, BIG)
