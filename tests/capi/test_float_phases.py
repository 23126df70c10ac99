"""Both phases of the tests of floats, in Python and in C, against NumPy."""

import random

import numpy as np
import pytest
from front_ends import placed

import pyascend
from reference import model
from reference.samples import assert_same, values


@pytest.mark.parametrize("name", model.INPUTS)
def test_isfinite_and_isinf(front, name):
    a = placed(random.Random(name), values(name, (9, 70)))
    for entry_point, function in [("IsFinite", np.isfinite), ("IsInf", np.isinf)]:
        with np.errstate(invalid="ignore"):
            expected = function(a.astype(np.float64))
        front.run(entry_point, a, out := ~expected)
        assert_same(out, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("rtol", "atol", "equal_nan"), [(0.0, 0.0, True), (0.25, 0.0, False), (0.0, 0.25, False)]
)
def test_isclose(front, dtype, rtol, atol, equal_nan):
    row = np.array([0, 0.125, 1, 1.25, 8, 10, -8, np.inf, -np.inf, np.nan], dtype)
    a, b = placed(random.Random(0), row[:, None]), placed(random.Random(1), row)
    expected = np.isclose(a, b, rtol, atol, equal_nan)
    front.run("IsClose", a, b, rtol, atol, equal_nan, out := ~expected)
    assert_same(out, expected)


def test_a_moved_isclose_keeps_its_tolerances(front):
    a, later, out = np.zeros(2), np.array([0.5, 1.5]), np.zeros(2, bool)
    executor, (tensor, *_) = front.plan("IsClose", a, a, 0.0, 1.0, False, out)
    assert front.api.aclSetInputTensorAddr(executor, 0, tensor, later) == 0
    assert (front.launch("IsClose", executor), out.tolist()) == (0, [True, False])


def test_isclose_on_a_chip(front, choose_platform):
    """It computes i32 in f32, and casts neither input."""
    assert choose_platform("Ascend950") == 0
    pyascend.set_platform("Ascend950")
    a, b, out = np.array([2**24 + 1, 3], np.int32), np.array([2**24], np.int32), np.zeros(2, bool)
    front.run("IsClose", a, b, 0.0, 0.0, False, out)
    assert out.tolist() == [True, False]
    for other, rtol, cause in [(b.astype("f4"), 0.0, "casts nothing"), (b, -1.0, "rtol is -1")]:
        arguments = (front.tensor(a), front.tensor(other), rtol, 0.0, False, front.tensor(out))
        assert front.api.aclnnIsCloseGetWorkspaceSize(*arguments)[0] == 161002
        assert front.says(cause)
