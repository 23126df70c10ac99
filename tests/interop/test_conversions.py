"""The general rules, on arrays from no library that pyascend knows."""

import collections

import ml_dtypes
import numpy as np
import pytest
from entry_points import assert_pair_refused, assert_unreadable, assert_unwritable, raises

import pyascend

BIG = 2**53 + 1


class Converts:
    def __init__(self, array, **attributes):
        self.array, self.shape = np.asarray(array), np.shape(array)
        vars(self).update(attributes)

    def __array__(self, dtype=None, copy=None):
        return self.array


@pytest.mark.parametrize("declared", ["Int64", "lib.bfloat16", np.int32, np.dtype("f4")])
def test_a_conversion_may_not_change_the_declared_dtype(declared):
    assert_unreadable(Converts(np.ones(3), dtype=declared), "hands over its data as float64")


@pytest.mark.parametrize("declared", ["Float64", "lib.float64", np.float64, "double", None])
def test_a_conversion_that_keeps_the_dtype_lends_its_memory(declared):
    value = Converts([1.0, 5.0], dtype=declared)
    assert pyascend.lt_(value, 3) is value
    assert value.array.tolist() == [1, 0]


def test_common_attributes_are_understood():
    ones = np.ones((3, 3))
    assert_unreadable(Converts(ones, null_count=1), "null")
    assert_unreadable(Converts(ones, mask=ones > 0), "mask")
    assert_pair_refused(Converts(ones, units="km"), Converts(ones, unit="m"), "one unit")
    assert_pair_refused(Converts(ones, dims=("x", "y")), Converts(ones, dims=("y", "x")), "axes")
    alike = Converts(ones, units="km", dims=("x", "y"), null_count=0, mask=None)
    assert pyascend.eq(alike, alike).all()


def test_a_conversion_that_copies_is_an_input_only():
    class Copies(Converts):
        def __array__(self, dtype=None, copy=None):
            return self.array.copy()

    assert pyascend.lt(Copies([1, 5]), 3).tolist() == [True, False]
    assert_unwritable(Copies([1, 5]), "no memory to use")


@pytest.mark.parametrize(
    "rounded",
    [
        [BIG, 0.5],
        [[0.5], [-BIG]],
        [2**63 + 1, -1],
        collections.deque([BIG, 0.5]),
        range(2**63 - 1, 2**63 + 1),
        [-1, 2**63 - 1, 2**63],
        (np.int64(BIG), np.uint64(1)),
        [np.array([BIG]), np.array([0.5])],
    ],
)
def test_joining_a_list_may_not_round_its_integers(rounded):
    raises("values change when the parts are joined as float64", pyascend.eq, rounded, BIG)


def test_a_list_that_contains_itself_is_refused():
    endless = []
    endless.append(endless)
    raises("cannot be read", pyascend.lt, endless, 1)


def test_lists_that_join_exactly():
    for exact in ([2**60, 0.5], [np.inf, 0], [1e300, 1], [BIG, 1], [np.float16(2048), np.int8(1)]):
        assert pyascend.gt(exact, 2).tolist() == [True, False]
    rows = [np.array([3, 1], ml_dtypes.bfloat16)] * 2
    assert pyascend.gt(rows, 2).tolist() == [[True, False]] * 2
    assert pyascend.gt([[], []], 2).shape == (2, 0)


def test_dims_may_be_a_list_and_sizes_are_no_names():
    ones = np.ones((3, 3))
    assert_pair_refused(Converts(ones, dims=["x", "y"]), Converts(ones, dims=["y", "x"]), "axes")
    assert pyascend.eq(Converts(ones, dims=(3, 3)), Converts(ones[:1], dims=(1, 3))).all()


@pytest.mark.filterwarnings("ignore::UserWarning")  # torch calls some of these prototypes
def test_torch_tensors_that_are_not_dense_get_a_way_out():
    torch = pytest.importorskip("torch")
    x = torch.arange(3.0)
    for tensor, way_out in (
        (x.to_sparse(), "to_dense"),
        (torch.nested.nested_tensor([x, x[:2]]), "unbind"),
        (torch.quantize_per_tensor(x, 0.5, 0, torch.qint8), "dequantize"),
        (torch.masked.masked_tensor(x, x > 0), "to_tensor"),
    ):
        raises(way_out, pyascend.lt, tensor, 1)
    raises("torch.ops.pyascend", torch.fx.symbolic_trace, lambda r: pyascend.lt(r, 2))
