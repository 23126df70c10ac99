"""On Host, integer scalars compare by value, however large. No message chokes on a huge int."""

import itertools
import operator

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn
from reference.model import DTYPE, FLOATS, INPUTS
from reference.samples import edge_values, failed

COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
INTEGERS = [name for name in INPUTS if name not in FLOATS]
UNPRINTABLE = 10**5000  # str() refuses it
HUGE = [2**64, -(2**63) - 1, 10**30, -(10**30), UNPRINTABLE, -UNPRINTABLE]

each_comparison = pytest.mark.parametrize("op", COMPARISONS)


def extremes(name):
    if name == "bool":
        return [np.False_, np.True_]
    info = np.iinfo(DTYPE[name])
    return [DTYPE[name].type(value) for value in (info.min, 3, info.max)]


@each_comparison
def test_two_integer_scalars_compare_by_value(op):
    scalars = [scalar for name in INTEGERS for scalar in extremes(name)]
    scalars += [True, -1, 3, 5, 2**63, 2**64 - 1, *HUGE]
    for a, b in itertools.product(scalars, repeat=2):
        result = getattr(pyascend, op)(a, b)
        assert (result.shape, bool(result)) == ((), getattr(operator, op)(int(a), int(b)))


@each_comparison
@pytest.mark.parametrize("name", INTEGERS)
def test_an_integer_tensor_against_a_huge_int(op, name):
    function, exact, x = getattr(pyascend, op), getattr(operator, op), np.array(extremes(name))
    for huge in HUGE:
        wanted = [exact(int(value), huge) for value in x]
        assert function(x, huge).tolist() == wanted
        assert function(huge, x).tolist() == [exact(huge, int(value)) for value in x]
        assert function(x[::-1], huge, out=np.full(len(x), 7.0)).tolist() == wanted[::-1]
        assert getattr(pyascend, f"{op}_")(x.copy(), huge).tolist() == wanted
        assert pyascend.explain(op, x, huge).strategy == "constant"


@each_comparison
@pytest.mark.parametrize("name", sorted(FLOATS))
def test_a_huge_int_is_rounded_to_a_float_tensors_dtype(op, name):
    function = getattr(pyascend, op)
    with np.errstate(over="ignore"):
        x = np.append(edge_values(name), np.array([2.0**100, -(2.0**100)]).astype(DTYPE[name]))
    for sign in (1, -1):
        for huge, rounded in ((2**100 + 1, 2.0**100), (UNPRINTABLE, np.inf)):
            assert function(x, sign * huge).tolist() == function(x, sign * rounded).tolist()
            assert function(sign * huge, x).tolist() == function(sign * rounded, x).tolist()


def test_elsewhere_a_huge_int_is_refused():
    x = np.array([4])
    for call in (
        lambda: pyascend.lt(x, UNPRINTABLE, platform="Ascend910B"),
        lambda: pyascend.bitwise_or(x, 10**30),
        lambda: pyascend.lt([UNPRINTABLE], 1),
    ):
        with pytest.raises(pyascend.AclnnError, match="bits, but it must fit"):
            call()
    assert failed(aclnn.aclnnLtScalarGetWorkspaceSize(x, 10**30, x.copy()), 161002, "must fit")
    with pytest.raises(pyascend.AclnnError, match="no compute dtype"):
        pyascend.lt(np.uint32(3), 5, platform="Ascend910B")


UNPRINTABLES = [UNPRINTABLE, -UNPRINTABLE, [UNPRINTABLE], (2, -UNPRINTABLE), [[UNPRINTABLE], None]]
each_unprintable = pytest.mark.parametrize("bad", UNPRINTABLES, ids=range(len(UNPRINTABLES)))


def with_each_replaced(arguments, bad):
    return [(*arguments[:i], bad, *arguments[i + 1 :]) for i in range(len(arguments))]


@each_unprintable
def test_an_unprintable_int_in_any_acl_argument_gives_a_status(bad, stream):
    x, out = np.zeros(2, np.float32), np.zeros(2, bool)
    good = ([2], acl.ACL_FLOAT, [1], 0, acl.ACL_FORMAT_ND, [2], x)
    for arguments in with_each_replaced(good, bad):
        tensor = acl.aclCreateTensor(*arguments)
        assert failed(aclnn.aclnnLtScalarGetWorkspaceSize(tensor, 1, out), 161002, "self")
    for arguments in with_each_replaced((1, acl.ACL_FLOAT), bad):
        scalar = acl.aclCreateScalar(*arguments)
        assert failed(aclnn.aclnnLtScalarGetWorkspaceSize(x, scalar, out), 161002, "other")
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(x, 1, out)[2]
    for function, good in [
        (acl.aclrtSetDevice, (0,)),
        (lambda *arguments: acl.aclrtMalloc(*arguments)[0], (8, 0)),
        (acl.aclrtMemcpy, (x, 8, x, 8, 0)),
        (aclnn.aclSetInputTensorAddr, (executor, 0, x, x)),
        (aclnn.aclnnLtScalar, (None, 0, executor, stream)),
    ]:
        for arguments in with_each_replaced(good, bad):
            assert function(*arguments) != 0


def test_sizes_whose_product_is_unprintable():
    sizes, out = [2**63] * 300, np.zeros(2, bool)
    for dims, strides, storage in ((sizes, None, None), ([2], [-1], sizes)):
        tensor = acl.aclCreateTensor(dims, acl.ACL_FLOAT, strides, 0, 2, storage, None)
        assert failed(aclnn.aclnnLtScalarGetWorkspaceSize(tensor, 1, out), 161002, "self")


@each_unprintable
def test_an_unprintable_int_in_other_arguments(bad):
    for call in (
        lambda: pyascend.infer_shape(bad, (3, 3)),
        lambda: pyascend.infer_shape((3, 3), bad),
        lambda: pyascend.lt(1, 2, dtype=bad),
        lambda: pyascend.lt(1, 2, out=bad),
    ):
        with pytest.raises(pyascend.AclnnError):
            call()
    with pytest.raises(ValueError, match="unknown platform"):
        pyascend.lt(1, 2, platform=bad)
    with pytest.raises(ValueError, match="at least 1, not a negative int of 16610 bits"):
        pyascend.set_num_threads(-UNPRINTABLE)


def test_a_python_float_rounds_to_f32_as_an_array_does():
    """Most such scalars are rounded without the cast kernel."""
    rng = np.random.default_rng(0)
    singles = rng.integers(0, 2**32, 400, np.uint32).view(np.float32)
    singles = np.append(singles[np.isfinite(singles)], edge_values("f32"))
    with np.errstate(all="ignore"):
        bits = singles.astype(np.float64).view(np.uint64)[:, None]
        doubles = (bits + np.uint64([0, 1, 2**28 - 1, 2**28, 2**28 + 1])).view(np.float64).ravel()
        rounded = doubles.astype(np.float32)
    for double, single in zip(doubles.tolist(), rounded, strict=True):
        if np.isfinite(single):
            assert (
                pyascend.masked_fill(np.ones(1, np.float32), True, double).tobytes()
                == single.tobytes()
            )
