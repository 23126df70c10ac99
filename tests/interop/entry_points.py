"""Every way in which an array can reach an operator."""

import re

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn
from reference.samples import failed


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


KINDS = {  # the module that each kind of array needs, and how to make one of one axis
    "list": ("builtins", lambda _, x: x.tolist()),
    "buffer": ("builtins", lambda _, x: memoryview(x)),
    "DLPack": ("builtins", lambda _, x: OnlyDLPack(x)),
    "torch": ("torch", lambda torch, x: torch.from_numpy(x)),
    "JAX": ("jax.numpy", lambda jnp, x: jnp.asarray(x)),
    "pandas": ("pandas", lambda pd, x: pd.Series(x)),
    "nullable pandas": ("pandas", lambda pd, x: pd.Series(x).convert_dtypes()),
    "Polars": ("polars", lambda pl, x: pl.Series(x)),
    "Arrow": ("pyarrow", lambda pa, x: pa.chunked_array([x[:1], x[1:]])),
    "xarray": ("xarray", lambda xr, x: xr.DataArray(x, dims="x")),
}


def described(data):
    """An aclTensor for the first byte of `data`."""
    return acl.aclCreateTensor([1], acl.ACL_UINT8, None, 0, acl.ACL_FORMAT_ND, None, data)


def raises(cause, function, *arguments, **options):
    with pytest.raises(pyascend.AclnnError) as caught:
        function(*arguments, **options)
    assert caught.value.status == 161002
    assert re.search(cause, str(caught.value)), caught.value


def assert_pair_refused(a, b, cause):
    out = np.full(np.broadcast_shapes(np.shape(a), np.shape(b)), 7)
    for x, y in ((a, b), (b, a)):
        for function in (pyascend.lt, pyascend.eq, pyascend.bitwise_or):
            raises(cause, function, x, y)
        raises(cause, pyascend.ge, x, y, out=out)
        raises(cause, pyascend.explain, "lt", x, y)
        assert aclnn.aclnnLtTensorGetWorkspaceSize(x, y, out)[0] == 161002
    assert (out == 7).all()


def assert_unwritable(value, cause):
    """It may be refused as having no memory to lend, before anyone asks if that is writable."""
    cause += "|no memory to use"
    plain = np.zeros(tuple(value.shape) if hasattr(value, "shape") else len(value), np.uint8)
    raises(cause, pyascend.lt_, value, 3)
    raises(cause, pyascend.lt, plain, 3, out=value)
    raises(cause, pyascend.explain, "lt_", value, 3)
    for target in (value, described(value)):
        assert failed(aclnn.aclnnInplaceLtScalarGetWorkspaceSize(target, 3), 161002, cause)
    assert failed(acl.aclrtMemcpy(value, 1, b"\1", 1, acl.ACL_MEMCPY_DEFAULT), 100000, cause)
    out = described(None)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(np.zeros(1), 3, out)[2]
    assert failed(aclnn.aclSetOutputTensorAddr(executor, 0, out, value), 161002, cause)


def assert_unreadable(value, cause):
    for a, b in ((value, 3), (3, value), (value, value)):
        raises(cause, pyascend.eq, a, b)
        raises(cause, pyascend.explain, "eq", a, b)
    raises(cause, pyascend.lt_, np.zeros(3), value)
    cause += "|no memory to use"
    for tensor in (value, described(value)):
        assert failed(aclnn.aclnnEqScalarGetWorkspaceSize(tensor, 3, np.zeros(1)), 161002, cause)
    assert_unwritable(value, cause)
