"""Refusals by the one-call functions: the status, the message, and that nothing is written."""

import pickle
import re

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import pyascend
from reference.model import FAMILY, OPERATORS

X = np.arange(6, dtype=np.int32)
HUGE = np.broadcast_to(X[:1], (2**40, 1))


def read_only():
    return np.frombuffer(bytes(24), np.int32)


REFUSALS = [
    (None, X, {}, 161001, "a is None"),
    (X.astype("c8"), None, {}, 161001, "b is None"),
    (X.astype("c8"), X, {}, 161002, "a has dtype complex64, but on Host .* takes bool, int8"),
    (X, X.astype("M8[s]"), {}, 161002, "b has dtype datetime64"),
    (X, X.astype(np.longdouble), {}, 161002, "b has dtype float128"),
    (X, 1j, {}, 161002, "b has dtype complex128, but on Host a scalar may be"),
    (X, "5", {}, 161002, "b has dtype <U1"),
    (X, object(), {}, 161002, "b has dtype object"),
    (X, [[1], [2, 3]], {}, 161002, "b is a list that cannot be read as an array"),
    (
        X,
        2**64,
        {"platform": "Ascend950"},
        161002,
        "b is an int of 65 bits, but it must fit int64 or uint64",
    ),
    (X, -(2**63) - 1, {"platform": "Ascend910B"}, 161002, "b is an int of 65 bits"),
    (X, X, {"out": None, "dtype": "i4,("}, 161002, "the result has dtype 'i4,"),
    (X, X.astype("u8"), {}, 161002, "int32 and b has dtype uint64, which have no compute dtype"),
    (X.reshape((1,) * 8 + (6,)), X, {}, 161002, "a has rank 9; at most 8"),
    (X, X[:4], {}, 161002, r"shape \(6,\) and b has shape \(4,\), which do not broadcast"),
    (X[:0], X[:4], {}, 161002, "do not broadcast"),
    (
        X[:1],
        X[:1],
        {},
        161002,
        r"out has shape \(6,\), but it must have the broadcast shape \(1,\)",
    ),
    (HUGE, HUGE.T, {}, 161002, r"at most 2\*\*56 elements"),
    (np.ma.array(X), X, {}, 161002, "a is a masked array"),
    (X, X, {"dtype": "f4"}, 161002, "dtype is float32 but out has dtype int32"),
    (X, X, {"out": None, "dtype": "U3"}, 161002, "the result has dtype <U3"),
    (X, X, {"out": None, "dtype": "no such"}, 161002, "the result has dtype 'no such'"),
    (X, X, {"out": np.zeros(6, object)}, 161002, "out has dtype object"),
    (X, X, {"out": [0] * 6}, 161002, "out is a list, which has no memory"),
    (X, X, {"out": read_only()}, 161002, "out is read-only"),
    (1, 2, {"out": 0}, 161002, "out is a scalar"),
    (X, X, {"out": as_strided(X.copy(), (6,), (0,))}, 161002, "out overlaps itself"),
]


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize(
    ("a", "b", "options", "status", "message"), REFUSALS, ids=[row[-1] for row in REFUSALS]
)
def test_refusal(op, a, b, options, status, message):
    out = np.full(6, 77, np.int32)
    for call in (getattr(pyascend, op), lambda *x, **y: pyascend.explain(op, *x, **y)):
        with pytest.raises(pyascend.AclnnError, match=message) as refusal:
            call(a, b, **{"out": out, **options})
        assert refusal.value.status == status
        assert str(refusal.value).startswith(f"{op}: ")
        assert f"{status} ACLNN_ERR_PARAM_" in str(refusal.value)
    assert (out == 77).all()


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([1, 2], 1, "a is a list"),
        (1, X, r"a has shape \(\)"),
        (np.int32(1), 2, "a is a scalar"),
        (read_only(), 1, "a is read-only"),
        (X.copy(), X[:, None], r"a has shape \(6,\), but it must have the broadcast shape"),
    ],
)
def test_in_place_refusal(op, a, b, message):
    with pytest.raises(pyascend.AclnnError, match=message):
        getattr(pyascend, op + "_")(a, b)


def test_bitwise_or_has_refusals_of_its_own():
    for b, options, message in [
        (1.5, {}, "takes no floats"),
        (2**32, {}, "does not fit the width of int32"),
        (1, {"dtype": bool}, "but for BitwiseOr's int32 result"),
    ]:
        with pytest.raises(pyascend.AclnnError, match=message):
            pyascend.bitwise_or(X, b, **options)


def test_a_scalar_on_the_left_explains_its_mirror():
    with pytest.raises(
        pyascend.AclnnError,
        match=r"Gt for .*Ascend910 .*scalar on the left",
    ):
        pyascend.lt(1, X, platform="Ascend310B")


@pytest.mark.parametrize("platform", ["Ascend310B", "Ascend310P"])
@pytest.mark.parametrize("op", OPERATORS)
def test_an_unlisted_operator_names_a_platform_of_the_family_that_computes_it(op, platform):
    function = getattr(pyascend, op)
    if (op == "lt") == (platform == "Ascend310B"):
        assert function(X, X, platform=platform).shape == X.shape
        return
    with pytest.raises(
        pyascend.AclnnError, match=f"documents do not list .* {platform};"
    ) as refusal:
        function(X, X, platform=platform)
    relative = re.search(r"use the platform (\w+)", str(refusal.value))[1]
    assert FAMILY[relative] == "old"
    assert function(X, X, platform=relative).shape == X.shape


def test_an_absurd_broadcast_fails_at_once():
    column = np.broadcast_to(X[:1], (2**27, 1))
    with pytest.raises(MemoryError):
        pyascend.lt(column, column.T)


def test_errors_and_functions_pickle():
    with pytest.raises(ValueError, match="is None") as refusal:
        pyascend.lt(None, 1)
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (type(copy), copy.status, str(copy)) == (pyascend.AclnnError, 161001, str(refusal.value))
    for function in (pyascend.ge_, pyascend.aclnn.aclnnLtTensor, pyascend.ascendc.Ors):
        assert pickle.loads(pickle.dumps(function)) is function
