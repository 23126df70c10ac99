"""Dask operands give lazy results."""

import numpy as np
import pytest

import pyascend
from reference import model
from reference.samples import assert_same, values

da = pytest.importorskip("dask.array")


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
        (never_computed(6, "u4"), {}, "no compute dtype"),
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
def test_the_platform_travels_to_worker_processes():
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
