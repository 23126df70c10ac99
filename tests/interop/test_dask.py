"""Dask operands give lazy results."""

import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import pyascend
from reference import model
from reference.samples import assert_same, run_python, values

da = pytest.importorskip("dask.array")
cloudpickle = pytest.importorskip("cloudpickle")


def never_computed(shape, dtype):
    return da.zeros(shape, dtype=dtype).map_blocks(lambda _: 1 / 0, meta=np.empty(0, dtype))


@pytest.mark.parametrize("op", model.OPERATORS)
def test_broadcasting_across_chunks(op):
    a, b, call = values("u8", (7, 1, 50)), values("i8", (9, 50)), getattr(pyascend, op)
    lazy_a, lazy_b = da.from_array(a, (3, 1, 20)), da.from_array(b, (4, 15))
    for x, y in ((lazy_a, lazy_b), (a, lazy_b), (lazy_a, b)):
        result, wanted = call(x, y), model.apply(op, a, b)
        assert (type(result), result.shape, result.dtype) == (da.Array, wanted.shape, wanted.dtype)
        assert_same(result.compute(), wanted)
    assert_same(call(5, lazy_b, dtype="f2").compute(), model.apply(op, 5, b, "f16"))


REDUCTIONS = ["any", "all", "count_nonzero"]
MASK_CALLS = {
    "where": lambda a, b, mask: pyascend.where(mask, a, b),
    "where, scalars": lambda a, b, mask: pyascend.where(mask, 1, -0.0),
    "masked_fill": lambda a, b, mask: pyascend.masked_fill(a, mask, -1),
    "masked_fill, 0-d": lambda a, b, mask: pyascend.masked_fill(a, mask, b[1, 2, ...]),
    "logical_and": lambda a, b, mask: pyascend.logical_and(a, b, dtype="f4"),
    "logical_or": lambda a, b, mask: pyascend.logical_or(a, b),
    "logical_xor": lambda a, b, mask: pyascend.logical_xor(mask, a),
    "logical_not": lambda a, b, mask: pyascend.logical_not(a),
    "bitwise_xor": lambda a, b, mask: pyascend.bitwise_xor(b, mask),
    "bitwise_not": lambda a, b, mask: pyascend.bitwise_not(b),
}


@pytest.mark.parametrize("name", MASK_CALLS)
def test_a_mask_is_used_across_chunks(name):
    eager = values("f16", (7, 1, 50)), values("i8", (9, 50)), values("bool", (9, 1))
    lazy = list(map(da.from_array, eager, [(3, 1, 20), (4, 15), 5]))
    wanted, result = MASK_CALLS[name](*eager), MASK_CALLS[name](*lazy)
    assert (type(result), result.shape, result.dtype) == (da.Array, wanted.shape, wanted.dtype)
    assert_same(result.compute(), wanted)
    assert_same(MASK_CALLS[name](eager[0], lazy[1], eager[2]), wanted)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("axis", [None, 0, -1, (2, 0), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_a_reduction_across_chunks(name, axis, keepdims):
    is_rare = np.random.default_rng(0).random((11, 3, 9)) < 0.08
    array = np.where(is_rare ^ (name == "all"), np.nan, -0.0).astype(model.DTYPE["bf16"])
    lazy = da.from_array(array, (2, (2, 0, 1), 4))
    wanted = np.asarray(getattr(np, name)(array.astype("f4"), axis, keepdims=keepdims))
    result = getattr(pyascend, name)(lazy, axis, keepdims=keepdims)
    assert (type(result), result.shape, result.dtype) == (da.Array, wanted.shape, wanted.dtype)
    assert pyascend.explain(name, lazy, axis, keepdims=keepdims).shape == wanted.shape
    assert_same(result.compute(), wanted)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_reduction_of_0d_empty_and_unknown_sizes(name):
    x, reduce = da.arange(10, chunks=3), getattr(pyascend, name)
    for lazy in (x[3], x[:0], x[x > 5], x[x > 10], x[x < 5][:, None]):
        for axis in (None, -1):
            assert_same(reduce(lazy, axis).compute(), reduce(lazy.compute(), axis))


def test_a_reduction_is_checked_at_once_and_computed_later():
    x = never_computed((4, 6), "u4")
    assert pyascend.count_nonzero(x, 0).shape == (6,)
    for options, message in [
        ({"axis": 2}, "axis"),
        ({"axis": (0, -2)}, "axis"),
        ({"platform": "Ascend910B"}, "uint32"),
        ({"out": np.ones((), bool)}, "lazy result"),
    ]:
        with pytest.raises(pyascend.AclnnError, match=message):
            pyascend.any(x, **options)


def test_a_lazy_fill_value_is_checked_when_it_is_known():
    a, mask, total = np.zeros(2, "i1"), np.array([True, False]), da.full(2, 150).sum()
    refused = pyascend.masked_fill(a, mask, total)
    with pytest.raises(pyascend.AclnnError, match="300"):
        refused.compute()
    wrapped = pyascend.masked_fill(a, mask, total, platform="Ascend910B")
    with pytest.warns(RuntimeWarning, match="300 wraps to 44"):
        assert wrapped.compute().tolist() == [44, 0]


def test_fill_values_that_differ_only_in_their_bits_do_not_share_tasks():
    a, mask = da.ones(2), np.array([True, False])
    fills = [0.0, -0.0, np.nan, -np.nan]
    results = da.compute(*(pyascend.masked_fill(a, mask, fill) for fill in fills))
    assert_same(np.array(results)[:, 0], np.array(fills))


def test_0d_and_unknown_sizes():
    x = da.arange(10, chunks=3, dtype="u1")
    assert pyascend.lt(x[x > 5], 8).compute().tolist() == [True, True, False, False]
    assert np.isnan(pyascend.explain("lt", x[x > 5], 8).shape).all()
    total = da.full(2, 150, dtype="i8").sum()  # a 0-d tensor of 300, so not a scalar
    assert pyascend.lt(x + 100, total).compute().all()
    assert not pyascend.lt(x + 100, total, platform="Ascend950").compute().any()


def test_different_calls_do_not_share_tasks():
    x = da.from_array(np.array([7, 200], "u1"))
    with pytest.warns(RuntimeWarning, match="wraps"):
        wrapped = pyascend.lt(x, 300, platform="Ascend950")
    results = da.compute(wrapped, pyascend.lt(x, 300), pyascend.lt(300, x), pyascend.lt(x, 7))
    assert [result.sum() for result in results] == [1, 2, 0, 0]


def test_errors_come_at_once():
    x = never_computed(6, "i4")
    for b, options, message in [
        (never_computed(6, "u8"), {}, "no compute dtype"),
        (np.ones(5), {}, "do not broadcast"),
        (1, {"platform": "Ascend310P"}, "do not list Lt"),
        (1, {"out": np.ones(6)}, "lazy result"),
        (da.ma.masked_array(x), {}, "masked array"),
    ]:
        with pytest.raises(pyascend.AclnnError, match=message):
            pyascend.lt(x, b, **options)
    with pytest.raises(pyascend.AclnnError, match="no in-place"):
        pyascend.lt_(x, 1)


@pytest.mark.filterwarnings("ignore:Increasing number of chunks")  # as for any outer product
def test_data_beyond_memory_stays_lazy():
    column = da.arange(2**20, chunks=2**12)[:, None]
    result = pyascend.lt(column, column.T)
    assert result.nbytes == 2**40
    assert_same(result[-3:, -3:].compute(), ~np.tri(3, dtype=bool))


@pytest.mark.subprocess
@pytest.mark.filterwarnings("ignore")  # the cluster's own, such as unclosed sockets
def test_worker_processes_follow_the_callers_platform_and_reduce():
    distributed = pytest.importorskip("distributed")
    pixels = da.from_array(np.tile(np.array([7, 200], "u1"), 500), 100)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        with pyascend.use_platform("Ascend950"):
            on_950 = pyascend.lt(pixels, 300)
        assert list(client.run(pyascend.get_platform).values()) == ["Host", "Host"]
        assert da.compute(on_950.sum(), pyascend.lt(pixels, 300).sum()) == (500, 1000)
        bright = pyascend.logical_not(on_950)
        filled = pyascend.masked_fill(pyascend.where(bright, pixels, 1), bright, 0).reshape(-1, 2)
        counts, anything, everything = da.compute(
            pyascend.count_nonzero(filled, 0), pyascend.any(filled, 0), pyascend.all(filled)
        )
        assert (counts.tolist(), anything.tolist(), everything) == ([500, 0], [True, False], False)


@pytest.mark.subprocess
def test_a_worker_needs_no_torch_for_a_call_that_had_a_tensor():
    torch = pytest.importorskip("torch")
    lazy = pyascend.where(da.from_array(np.array([True, False])), torch.tensor([1, 2]), 0.5)
    run_python(f"""
        import pickle, sys
        result = pickle.loads({cloudpickle.dumps(lazy)!r}).compute()
        assert (result.dtype, result.tolist()) == ("f4", [1, 0.5])
        assert "torch" not in sys.modules
    """)


def repeating_views():
    row, side = np.arange(2**14, dtype="f4"), 2**14
    yield np.broadcast_to(row, (side, side))
    yield np.broadcast_to(row[::-1, None], (side, side))
    yield sliding_window_view(np.arange(2**13, dtype="f4"), 2**12)[:0:-1]


@pytest.mark.parametrize("view", [*repeating_views()], ids=["row", "column", "windows"])
def test_a_view_that_repeats_its_elements_is_not_expanded(view):
    lazy = da.full(view.shape, 3, dtype="f4", chunks=1024)
    tracemalloc.start()
    try:
        result = pyascend.lt(lazy, view)
        pickled = cloudpickle.dumps(result.__dask_graph__())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert max(peak, len(pickled)) < view.nbytes // 8
    for corner in (np.s_[:6, :6], np.s_[-6:, :6], np.s_[-6:, -6:]):
        assert_same(result[corner].compute(), view[corner] > 3)


def test_explain_copies_nothing():
    dense = np.zeros(1 << 24, "u1")
    lazy = da.zeros_like(dense)
    tracemalloc.start()
    try:
        assert pyascend.explain("lt", lazy, dense).shape == dense.shape
        assert tracemalloc.get_traced_memory()[1] < dense.nbytes // 8
    finally:
        tracemalloc.stop()


def test_an_array_counts_as_it_was_at_the_call():
    row = np.arange(4)
    views = (row, np.broadcast_to(row, (3, 4)), sliding_window_view(row, 2))
    wanted = [view < 2 for view in views]
    results = [pyascend.lt(view, da.full(1, 2)) for view in views]
    row[:] = 0
    for result, expected in zip(da.compute(*results), wanted, strict=True):
        assert_same(result, expected)


def test_chunks_of_unknown_size_must_line_up():
    x = da.arange(4, chunks=2)
    assert pyascend.eq(x[x > 0], x[x > 0]).compute().tolist() == [True] * 3
    with pytest.raises(pyascend.AclnnError, match="compute_chunk_sizes"):
        pyascend.eq(x[x > 0], x[x < 3]).compute()
    whole = x.rechunk(4)
    assert pyascend.lt(whole[whole == 1], x[x >= 0]).compute().tolist() == [0, 0, 1, 1]
    with pytest.raises(pyascend.AclnnError, match="compute_chunk_sizes"):
        pyascend.eq(whole[whole > 1], x[x >= 0]).compute()  # as large as each block of the other


def test_empty_chunks_do_not_repeat_a_lone_element():
    x = da.arange(6, chunks=2)
    lone = x[x == 3].compute_chunk_sizes()
    assert lone.chunks == ((0, 1, 0),)
    assert pyascend.lt(lone, 4).compute().tolist() == [True]
    assert pyascend.lt(lone, x).compute().tolist() == [0, 0, 0, 0, 1, 1]
    assert pyascend.masked_index(lone, pyascend.gt(lone, 0)).compute().tolist() == [3]
    assert pyascend.count_nonzero(lone).compute() == 1


def chunked_at_random(array, rng):
    """Some of the chunks are empty."""
    cuts = [sorted(rng.integers(0, size + 1, rng.integers(3))) for size in array.shape]
    chunks = [np.diff([0, *at, size]).tolist() for at, size in zip(cuts, array.shape, strict=True)]
    return da.from_array(array, tuple(map(tuple, chunks)))


@pytest.mark.parametrize(
    ("name", "shape", "mask_shape"),
    [
        *(("masked_index", (5, 1, 4), (5, 1, 4)[:rank]) for rank in range(4)),
        ("masked_index", (), ()),
        ("masked_index", (3, 0), (3,)),
        ("masked_select", (5, 4), (4,)),
        ("masked_select", (1, 4), (3, 5, 1)),
        ("masked_select", (), (1, 5)),
        ("masked_select", (0, 4), (1,)),
    ],
)
def test_a_filter_keeps_row_major_order_across_chunks(name, shape, mask_shape):
    rng, call = np.random.default_rng(0), getattr(pyascend, name)
    for _ in range(3):
        a, mask = np.asarray(rng.random(shape)), np.asarray(rng.random(mask_shape) < 0.7)
        wanted = a[mask] if name == "masked_index" else np.extract(*np.broadcast_arrays(mask, a))
        lazy_a, lazy_mask = chunked_at_random(a, rng), chunked_at_random(mask, rng)
        for operands in ((lazy_a, lazy_mask), (a, lazy_mask), (lazy_a, mask)):
            result = call(*operands)
            assert np.isnan(result.shape[0])
            assert (result.shape[1:], result.dtype) == (wanted.shape[1:], wanted.dtype)
            assert_same(result.compute(scheduler="sync"), wanted)


@pytest.mark.parametrize("shape", [(), (9,), (1, 5), (4, 3, 5), (3, 0)])
def test_coordinates_across_chunks(shape):
    rng = np.random.default_rng(1)
    a = np.asarray(rng.integers(3, size=shape))
    lazy = chunked_at_random(a, rng)
    assert_same(pyascend.argwhere(lazy).compute(), np.argwhere(a))
    if shape:
        assert_same(np.stack(da.compute(*pyascend.nonzero(lazy))), np.stack(np.nonzero(a)))


def test_a_filter_of_a_filters_result():
    x, whole = da.arange(12, chunks=4), da.arange(4, chunks=4)
    even, two = pyascend.masked_index(x, x % 2 == 0), whole[whole > 1]
    for call in (pyascend.masked_index, pyascend.masked_select):
        assert call(even, even > 5).compute().tolist() == [6, 8, 10]
        assert call(even, True).compute().size == 6
        for a, mask in ((two, even >= 0), (even, two >= 0)):  # every block has two elements
            with pytest.raises(pyascend.AclnnError, match="compute_chunk_sizes"):
                call(a, mask).compute()
    for size in (1, 6):
        with pytest.raises(pyascend.AclnnError, match="compute_chunk_sizes"):
            pyascend.masked_index(even, np.ones(size, bool))
    with pytest.raises(pyascend.AclnnError, match="compute_chunk_sizes"):
        pyascend.nonzero(even)


def test_a_filter_is_checked_at_once_and_computed_later():
    a, mask = never_computed((4,), "f4"), never_computed((4,), bool)
    assert np.isnan(pyascend.masked_index(a, mask).shape).all()
    assert "unknown without the data" in str(pyascend.explain("masked_select", a, mask))
    for call, operands, message in [
        (pyascend.masked_index, (a, mask[:3]), "leading axes"),
        (pyascend.masked_index, (a, None), "mask is None"),
        (pyascend.masked_select, (a, a), "mask has dtype float32"),
        (pyascend.masked_scatter, (a, mask, a), "compute the operand first"),
        (pyascend.masked_scatter_, (np.ones(4), mask, a), "no in-place form"),
        (pyascend.masked_assign_, (a, mask, 0), "no in-place form"),
    ]:
        with pytest.raises(pyascend.AclnnError, match=message):
            call(*operands)


@pytest.mark.subprocess
def test_query_planning():
    script = """
        import dask
        dask.config.set({"array.query-planning": True})
        import dask.array as da, numpy as np, pyascend

        x, row = da.arange(6, chunks=4), np.full(6, 2)
        for other in (2, row, da.from_array(row, 3), np.broadcast_to(row, (2, 6)), np.array(2)):
            shape = pyascend.explain("lt", x, other).shape
            result = pyascend.lt(x, other).compute()
            assert result.shape == shape and (result == (np.arange(6) < 2)).all()
        assert not pyascend.lt(x, 0).compute().any()
        grid = pyascend.where(pyascend.lt(x[:, None], x), x, 0)
        assert pyascend.count_nonzero(grid, 0).compute().tolist() == [0, 1, 2, 3, 4, 5]
        assert pyascend.any(grid).compute() and not pyascend.all(grid, keepdims=True).compute()
        assert pyascend.masked_index(x, x > 3).sum().compute() == 9
        assert pyascend.argwhere(x > 3).sum().compute() == 9
        lone = da.from_array(np.array([3]), ((0, 1),))
        assert pyascend.lt(lone, 4).compute().tolist() == [True]
    """
    run_python(script)
