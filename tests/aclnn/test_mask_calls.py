"""Both phases of the operators that use a mask. tests/capi holds C to the same answers."""

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn
from reference.samples import assert_same, failed

MASK = np.array([[True, False, True], [False, False, True]])
X = np.array([[0, 1, 2], [3, 0, 5]], np.int32)
Y = np.array([6, 0, 3], np.int32)


def plan(name, *arguments):
    return getattr(aclnn, f"aclnn{name}GetWorkspaceSize")(*arguments)


def run(name, *arguments):
    status, size, executor = plan(name, *arguments)
    assert status == 0, acl.aclGetRecentErrMsg()
    return getattr(aclnn, f"aclnn{name}")(bytearray(size) or None, size, executor)


def described(array, format=acl.ACL_FORMAT_ND):
    return acl.aclCreateTensor(array.shape, acl.ACL_INT32, None, 0, format, None, array)


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("SWhere", (MASK, X, Y), np.where(MASK, X, Y)),
        ("LogicalAnd", (X, Y), np.logical_and(X, Y)),
        ("LogicalOr", (X, Y), np.logical_or(X, Y)),
        ("LogicalXor", (X, Y), np.logical_xor(X, Y)),
        ("LogicalNot", (X,), X == 0),
        ("BitwiseNot", (X,), ~X),
        ("BitwiseXorTensor", (X, Y), X ^ Y),
        ("BitwiseXorScalar", (X, 6), X ^ 6),
        ("BitwiseAndTensorOut", (X, Y), X & Y),
        ("Any", (X, [0], False), X.any(0)),
        ("All", (X, acl.aclCreateIntArray([-2]), True), X.all(0, keepdims=True)),
    ],
)
@pytest.mark.parametrize("platform", ["Host", "Ascend950", "Ascend310B"])
def test_each_form_with_an_out(platform, name, inputs, expected):
    out = ~expected
    with pyascend.use_platform(platform):
        assert run(name, *inputs, out) == 0
    assert_same(out, expected)


@pytest.mark.parametrize(
    ("name", "others", "expected"),
    [
        ("MaskedFillScalar", (MASK, -1.5), np.where(MASK, -1, X)),
        ("MaskedFillTensor", (MASK, np.array(9.5, np.float32)), np.where(MASK, 9, X)),
        ("LogicalAnd", (Y,), np.logical_and(X, Y)),
        ("LogicalOr", (Y,), np.logical_or(X, Y)),
        ("LogicalNot", (), X == 0),
        ("BitwiseXorTensor", (Y,), X ^ Y),
        ("BitwiseXorScalar", (6,), X ^ 6),
        ("BitwiseAndTensorOut", (Y,), X & Y),
    ],
)
def test_each_form_in_place(name, others, expected):
    x = X.copy()
    assert run(f"Inplace{name}", x, *others) == 0
    assert_same(x, expected.astype(X.dtype))


def test_dim():
    out, row = np.zeros((), bool), np.zeros(2, bool)
    for empty in ([], acl.aclCreateIntArray(None)):
        assert (run("Any", X, empty, False, out), out) == (0, True)
        assert (run("All", X, empty, False, out), out) == (0, False)
    assert run("Any", np.array(2.0), [-1], True, out) == 0
    assert run("Any", X, [1, -1] * 9, False, row) == 0
    assert row.all()
    assert failed(plan("All", X, [1, -1], False, row), 161002, "dim names axis 1 of self twice")
    assert failed(plan("Any", X, [2], False, row), 161002, "dim names axis 2")
    assert failed(plan("Any", X, None, False, row), 161001, "dim is None")
    assert failed(plan("Any", X, 1, False, row), 161002, "a sequence of integers")
    assert failed(plan("Any", X, acl.aclCreateIntArray([0.5]), False, row), 161002, "an integer")


def test_an_executor_outlives_its_dim():
    dim, out = acl.aclCreateIntArray([0]), np.zeros(3, np.uint8)
    _, size, executor = plan("All", described(X), dim, False, out)
    assert acl.aclDestroyIntArray(dim) == acl.aclDestroyIntArray(None) == 0
    assert failed(acl.aclDestroyIntArray(dim), 100000, "already destroyed")
    assert failed(plan("All", X, dim, False, out), 161002, "aclIntArray that was destroyed")
    assert aclnn.aclnnAll(None, size, executor) == 0
    assert out.tolist() == [0, 0, 1]


def test_an_empty_input_fills_out_which_needs_memory():
    empty, out = np.ones((0, 3)), np.zeros(3, bool)
    nowhere = acl.aclCreateTensor([3], acl.ACL_BOOL, None, 0, acl.ACL_FORMAT_ND, None, None)
    _, size, executor = plan("All", empty, [0], False, nowhere)
    assert failed(aclnn.aclnnAll(None, size, executor), 161001, "no data yet")
    assert aclnn.aclSetOutputTensorAddr(executor, 0, nowhere, out) == 0
    assert aclnn.aclnnAll(None, size, executor) == 0
    assert out.all()


def test_every_input_of_swhere_can_move():
    out = np.zeros_like(X)
    _, size, executor = plan("SWhere", MASK, X, Y, out)
    assert aclnn.aclSetAclOpExecutorRepeatable(executor) == 0
    now = [MASK, X, Y]
    for index, (tensor, addr) in enumerate([(MASK, ~MASK), (X, -X), (Y, Y + 1)]):
        assert aclnn.aclSetInputTensorAddr(executor, index, tensor, addr) == 0
        assert aclnn.aclnnSWhere(None, size, executor) == 0
        now[index] = addr
        assert_same(out, np.where(*now))
    assert failed(aclnn.aclSetInputTensorAddr(executor, 3, out, out), 161002, "last input is 2")


def test_a_fill_value_is_read_in_the_second_phase():
    x, value = X.copy(), np.array(np.nan, np.float32)
    status, size, executor = plan("InplaceMaskedFillTensor", x, MASK, value)
    assert status == 0
    launch = aclnn.aclnnInplaceMaskedFillTensor
    assert failed(launch(None, size, executor), 161002, "value is nan, which does not fit int32")
    assert_same(x, X)
    value[...] = 7
    assert launch(None, size, executor) == 0
    assert_same(x, np.where(MASK, 7, X).astype(X.dtype))


def test_tensor_out_needs_one_format():
    nchw, out = described(Y, acl.ACL_FORMAT_NCHW), described(X.copy())
    assert run("BitwiseAndTensor", described(X), nchw, out) == 0
    cause = "self has format ACL_FORMAT_ND and other has format ACL_FORMAT_NCHW"
    assert failed(plan("BitwiseAndTensorOut", described(X), nchw, out), 161002, cause)
