"""MindSpore. Run by .ci/frameworks: pytest collects this file only when it is named."""

import warnings

import ml_dtypes
import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # its own, at import
    import mindspore as ms

FLOATS = [ms.float16, ms.bfloat16, ms.float32, ms.float64]
SIGNED = [*FLOATS, ms.int8, ms.int16, ms.int32, ms.int64]


@pytest.mark.parametrize("dtype", SIGNED, ids=str)
@pytest.mark.parametrize("form", [lambda x: x, ms.Parameter, ms.Tensor.asnumpy])
def test_tensors_parameters_and_their_arrays_are_read(dtype, form):
    x = form(ms.Tensor([-1, 1, 5], dtype))
    assert pyascend.lt(x, 3).tolist() == pyascend.gt(3, x).tolist() == [True, True, False]
    assert pyascend.eq(x, x).all()


def test_its_bfloat16_is_ours():
    x, ours = ms.Tensor([-1, 1, 5], ms.bfloat16), np.array([0, 2, 4], ml_dtypes.bfloat16)
    assert pyascend.explain("lt", x, ours).compute_dtype == ours.dtype
    assert pyascend.lt(x, ours).tolist() == [True, True, False]
    assert pyascend.lt(ours, x.asnumpy()[1]).tolist() == [True, False, False]
    assert pyascend.lt([x, x], 3).tolist() == [[True, True, False]] * 2
    assert pyascend.lt(ours, 1, dtype=x.asnumpy().dtype).tolist() == [1, 0, 0]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_in_place(dtype):
    x = ms.Tensor([-1, 1, 5], dtype)
    assert pyascend.lt_(x, 3) is x
    assert x.float().asnumpy().tolist() == [1, 1, 0]


def test_both_phases():
    x, out = ms.Tensor([-1, 1, 5], ms.bfloat16), np.zeros(3, bool)
    described = acl.aclCreateTensor([3], acl.ACL_BF16, None, 0, acl.ACL_FORMAT_ND, None, x)
    for tensor in (x, described):
        out[:] = False
        executor = aclnn.aclnnLtScalarGetWorkspaceSize(tensor, 3, out)[2]
        assert (aclnn.aclnnLtScalar(None, 0, executor), out.tolist()) == (0, [True, True, False])


def test_a_view_that_converts_by_copying_is_an_input_only():
    column = ms.Tensor([[1.0, 5], [5, 1]]).T[0]
    assert pyascend.lt(column, 3).tolist() == [True, False]
    with pytest.raises(pyascend.AclnnError, match="no memory to use in place"):
        pyascend.lt_(column, 3)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_mask_is_used(dtype):
    x, mask = ms.Tensor([0, 1, 5], dtype), ms.Tensor([True, False, True])
    assert pyascend.where(mask, x, 2).tolist() == [0, 2, 5]
    assert pyascend.logical_and(x, mask).tolist() == [False, False, True]
    assert (pyascend.any(mask), pyascend.all(mask), pyascend.count_nonzero(x)) == (True, False, 2)
    assert pyascend.masked_fill_(x, mask, 7) is x
    assert x.float().asnumpy().tolist() == [7, 1, 7]
