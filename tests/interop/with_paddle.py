"""Paddle. Run by .ci/frameworks: pytest collects this file only when it is named."""

import numpy as np
import paddle
import pytest
from entry_points import assert_unwritable, described, raises

import pyascend
from pyascend import acl, aclnn, ascendc
from reference.samples import failed

FLOATS = ["float16", "bfloat16", "float32", "float64"]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("stop_gradient", [True, False])
def test_floats_are_read(dtype, stop_gradient):
    x = paddle.to_tensor([-1.0, 1, 5], dtype, stop_gradient=stop_gradient)
    assert pyascend.lt(x, 3).tolist() == pyascend.gt(3, x).tolist() == [True, True, False]
    assert pyascend.explain("lt", x, 3).compute_dtype.name == dtype
    out = np.zeros(3, bool)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(x, 3, out)[2]
    assert (aclnn.aclnnLtScalar(None, 0, executor), out.tolist()) == (0, [True, True, False])


@pytest.mark.parametrize("dtype", [*FLOATS, "int8", "uint8", "int32", "int64"])
def test_a_strided_view_is_written_in_place(dtype):
    x = paddle.to_tensor([[1, 5], [5, 1]]).astype(dtype)
    pyascend.lt_(x.T[0], 3)
    assert x.astype("int32").tolist() == [[1, 5], [0, 1]]


def test_a_tensor_that_needs_a_gradient_is_not_written():
    assert_unwritable(paddle.to_tensor([5.0], stop_gradient=False), "requires grad")
    out = paddle.full([1], 7.0)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(np.zeros(1), 3, out)[2]
    out.stop_gradient = False
    assert failed(aclnn.aclnnLtScalar(None, 0, executor), 161002, "requires grad")


def in_two_phases(target):
    executor = aclnn.aclnnInplaceLtScalarGetWorkspaceSize(target, 3)[2]
    assert aclnn.aclnnInplaceLtScalar(None, 0, executor) == 0


def as_workspace(target):
    x = np.arange(3)
    _, size, executor = aclnn.aclnnLtScalarGetWorkspaceSize(x[:-1], 1, x[1:])
    assert aclnn.aclnnLtScalar(target, size, executor) == 0


@pytest.mark.parametrize(
    "write",
    [
        lambda saved: pyascend.lt_(saved, 3),
        lambda saved: pyascend.lt(np.ones(2), 3, out=saved),
        in_two_phases,
        lambda saved: in_two_phases(described(saved)),
        as_workspace,
        lambda saved: acl.aclrtMemcpy(saved, 4, bytes(4), 4, acl.ACL_MEMCPY_DEFAULT),
        lambda saved: ascendc.Duplicate(saved, 1, 2),
        lambda saved: ascendc.Duplicate(ascendc.LocalTensor(saved)[0], 1, 2),
        lambda saved: ascendc.LocalTensor(saved).SetValue(0, 1),
    ],
)
def test_autograd_hears_of_a_write(write):
    weights, saved = paddle.to_tensor([1.0, 2.0], stop_gradient=False), paddle.full([2], 5.0)
    loss = (weights * saved).sum()
    write(saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_what_numpy_would_misread_is_refused():
    half = paddle.to_tensor([-1.0, 1], "bfloat16")
    raises("joined as uint16", pyascend.lt, [half, half], 3)
    sparse = paddle.to_tensor([[1.0, 0]]).to_sparse_coo(2)
    for value in (sparse, [sparse]):
        raises("sparse", pyascend.lt, value, 3)


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_mask_is_used(dtype):
    x, mask = paddle.to_tensor([0.0, 1, 5], dtype), paddle.to_tensor([True, False, True])
    assert pyascend.where(mask, x, 2).tolist() == [0, 2, 5]
    assert pyascend.logical_and(x, mask).tolist() == [False, False, True]
    assert (pyascend.any(mask), pyascend.all(mask), pyascend.count_nonzero(x)) == (True, False, 2)
    assert pyascend.masked_fill_(x, mask, 7) is x
    assert x.astype("float32").tolist() == [7, 1, 7]


def test_a_value_that_records_a_gradient_is_refused():
    x, mask = paddle.to_tensor([1.0, 5], stop_gradient=False), np.array([True, False])
    for value in (x, [x, x]):
        raises("would lose that gradient", pyascend.where, mask, value, 0)
    assert pyascend.count_nonzero(x) == 2
    with paddle.no_grad():
        assert pyascend.where(mask, x, 0).tolist() == [1, 0]
