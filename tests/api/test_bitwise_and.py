"""BitwiseAnd on every platform, in every form and through both Python interfaces."""

from itertools import product

import numpy as np
import pytest

import pyascend
from pyascend import aclnn
from reference import mask_model, model
from reference.model import DTYPE, FAMILY, INTEGERS, OUTPUTS
from reference.samples import assert_same, edge_values, values

DTYPES = ["bool", *INTEGERS]


def one_call(a, b, out):
    try:
        if out is a:
            pyascend.bitwise_and_(a, b)
        else:
            pyascend.bitwise_and(a, b, out=out)
    except pyascend.AclnnError as refusal:
        return refusal.status
    return 0


def two_phases(a, b, out):
    form, arguments = ("Inplace", (a, b)) if out is a else ("", (a, b, out))
    name = f"aclnn{form}BitwiseAnd{'Scalar' if model.is_scalar(b) else 'Tensor'}"
    status, size, executor = getattr(aclnn, f"{name}GetWorkspaceSize")(*arguments)
    return status or getattr(aclnn, name)(None, size, executor)


def assert_as_modelled(call, a, b, out, platform):
    rules = {"platform": platform, "library": "numpy" if call is one_call else None}
    try:
        status, expected = 0, mask_model.apply("bitwise_and", a, b, out=model.name_of(out), **rules)
    except model.Refused:
        status, expected = 161002, out.copy()
    with pyascend.use_platform(platform):
        assert call(a, b, out) == status, (a.dtype, b, out.dtype)
    assert_same(out, expected)


@pytest.mark.parametrize("call", [one_call, two_phases])
@pytest.mark.parametrize("platform", FAMILY)
def test_every_form(platform, call):
    for x, y in product(DTYPES, DTYPES):
        for b in (values(y, 67, start=5), np.array(edge_values(y)[1]), edge_values(y)[-2]):
            a = values(x, (3, 67))
            assert_as_modelled(call, a, b, np.full(a.shape, 7), platform)
            assert_as_modelled(call, a, b, a, platform)
    for name in OUTPUTS:
        a, out = values("i32", 67), np.ones(134, DTYPE[name])[::2]
        assert_as_modelled(call, a, values("i16", 67), out, platform)


@pytest.mark.parametrize(
    ("platform", "dtype"), [("Host", "i4"), ("Ascend950", "i4"), ("Ascend910B", "i8")]
)
def test_a_python_int_widens_the_result_before_the_950(platform, dtype):
    x = np.array([0b1100, -1], "i4")
    for a, b in [(x, 0b1010), (0b1010, x)]:
        assert_same(
            pyascend.bitwise_and(a, b, platform=platform), np.array([0b1000, 0b1010], dtype)
        )


def test_on_bool_it_is_logical():
    a, b = (np.array(row, np.uint8).view(bool) for row in ([0, 1, 2, 2], [1, 2, 4, 0]))
    assert_same(pyascend.bitwise_and(a, b), np.array([False, True, True, False]))
