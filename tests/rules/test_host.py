"""With no chip named, a one-call function gives the answer of its arrays' own library."""

import itertools
import operator
import warnings

import numpy as np
import pytest

import pyascend
from pyascend import aclnn
from reference import mask_model, model
from reference.model import COMPARISONS, DTYPE, INPUTS, OUTPUTS
from reference.samples import assert_same, edge_values

PYTHON_SCALARS = [True, 0, -1, 128, -129, 300, 2049, 70000, 2**31, 2**63, 2**64 - 1, -(2**63)]
PYTHON_SCALARS += [0.1, -0.5, 2.5, 2049.0, 1 + 2**-11 + 2**-40, 2.0**63, -1e9, 1e300, 5e-324]
PYTHON_SCALARS += [65519.999, np.inf, -np.inf, np.nan]
MASK = np.array([True, False]).reshape(2, 1, 1)


@pytest.fixture(params=["numpy", "torch"])
def library(request):
    if request.param == "torch":
        pytest.importorskip("torch")
    return request.param


def given_to(library, value):
    if library == "numpy" or not isinstance(value, np.ndarray):
        return value
    import torch

    bits = torch.from_numpy(value.view(f"i{value.itemsize}").copy())
    return bits.view(getattr(torch, value.dtype.name))


def as_numpy(result):
    if isinstance(result, np.ndarray):
        return result
    import torch

    dtype = np.dtype(str(result.dtype).removeprefix("torch."))
    return result.contiguous().flatten().view(torch.uint8).numpy().view(dtype).reshape(result.shape)


def pairs():
    """Every pair of dtypes as tensors, 0-d tensors and NumPy scalars, and Python's scalars."""
    for x, y in itertools.product(INPUTS, INPUTS):
        tensor, others = edge_values(x), edge_values(y)
        yield tensor[:, None], others
        for i in (0, len(others) // 5, len(others) // 3, len(others) * 3 // 4, -1):
            yield tensor, others[i]
            yield np.array(others[i]), tensor
        yield np.array(tensor[1]), np.array(others[-1])
    for name, scalar in itertools.product(INPUTS, PYTHON_SCALARS):
        yield edge_values(name), scalar
        yield scalar, edge_values(name)
        yield np.array(edge_values(name)[-2]), scalar


def check(op, inputs, library, out=None):
    """Returns whether the call was rightly answered, rather than rightly refused."""
    function, operands = getattr(pyascend, op), [given_to(library, x) for x in inputs]
    keywords = {"dtype": DTYPE[out]} if out else {}
    try:
        expected = mask_model.apply(op, *inputs, out=out, library=library)
    except model.Refused:
        with pytest.raises(pyascend.AclnnError):
            function(*operands, **keywords)
        return False
    result = as_numpy(function(*operands, **keywords))
    with np.errstate(all="ignore"):  # a NaN that is cast may become any NaN
        assert_same(result, np.where((result != result) & (expected != expected), result, expected))
    return True


@pytest.mark.parametrize("op", [*COMPARISONS, "bitwise_or", "bitwise_and", "bitwise_xor"])
def test_every_pair_of_dtypes_and_every_kind_of_scalar(op, library):
    assert sum(check(op, pair, library) for pair in pairs()) > 700


def test_where_promotes_as_the_library_does(library):
    scalars = itertools.product(PYTHON_SCALARS, repeat=2)
    assert sum(check("where", (MASK, *pair), library) for pair in (*pairs(), *scalars)) > 1500


@pytest.mark.parametrize("op", ["where", "bitwise_or"])
def test_no_value_passes_through_a_narrower_dtype_than_the_results(op, library):
    mask = (MASK,) if op == "where" else ()
    outs = itertools.cycle(OUTPUTS[:-1] if library == "numpy" else INPUTS)
    assert sum(check(op, (*mask, *pair), library, next(outs)) for pair in pairs()) > 500


def test_a_fill_value_must_fit(library):
    fills = [(a, value) for a, value in pairs() if np.ndim(a) == 1 and np.ndim(value) == 0]
    fitting = sum(check("masked_fill", (a, MASK, value), library) for a, value in fills)
    assert 300 < fitting < len(fills)


def may_be_a_tie_in_f32(number):
    with np.errstate(all="ignore"):
        single = np.float32(number)
    return np.isfinite(single) and float(single) != number and single.view("u4") % 4096 == 0


@pytest.mark.parametrize("op", COMPARISONS)
def test_floats_compare_as_in_the_library_itself(op, library):
    if library == "numpy" and np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("the rules are those of NumPy 2")
    floats = ["f16", "f32", "f64"] + ["bf16"] * (library == "torch")
    others = [*(x for x in PYTHON_SCALARS if abs(x) != 2**63), *map(edge_values, floats)]
    others += [np.array(value) for name in floats for value in edge_values(name)[20:36]]
    if library == "torch" and pytest.importorskip("torch").__version__ >= "2.16":  # rounds once
        others = [x for x in others if np.ndim(x) or not may_be_a_tie_in_f32(float(x))]
    for name, other in itertools.product(floats, others):
        a, b = given_to(library, edge_values(name)[:, None]), given_to(library, other)
        with warnings.catch_warnings(action="ignore"):
            expected = getattr(operator, op)(a, b)
        assert (getattr(pyascend, op)(a, b) == expected).all(), (name, other)


def test_answers_that_cann_would_round_or_wrap():
    ids, mask = np.array([1700000001]), np.array([True])
    assert pyascend.lt(ids, 1700000060.0)
    assert not pyascend.eq(np.array([70000]), np.float16([np.inf]))
    assert pyascend.where(mask, ids, np.nan).tolist() == [1700000001]
    assert pyascend.bitwise_or(np.int32([1]), 2**31, dtype="int64").tolist() == [2147483649]
    assert pyascend.lt(np.uint16([1, 2, 3]), [2, 2, 2]).tolist() == [True, False, False]
    with pytest.raises(pyascend.AclnnError, match="a is 300, which does not fit uint8"):
        pyascend.where(mask, 300, 0, dtype="uint8")
    with pytest.raises(pyascend.AclnnError, match="-1000000000, which does not fit float16"):
        pyascend.masked_fill(np.float16([1]), mask, -1e9)
    with pytest.raises(pyascend.AclnnError, match="values is 300, which does not fit uint8"):
        pyascend.masked_assign_(np.uint8([1]), mask, np.array(300))


def test_a_0d_tensor_beside_a_scalar_must_fit_the_result():
    with pytest.raises(pyascend.AclnnError, match="a is 300, which does not fit uint8"):
        pyascend.where(MASK, np.array(300), 0, dtype="uint8")


def test_a_u64_tensor_stays_unsigned_beside_a_signed_scalar():
    pytest.importorskip("torch")
    top_bit = given_to("torch", np.uint64([2**63]))
    assert pyascend.bitwise_or(top_bit, np.int8(0), dtype="float64").tolist() == [2.0**63]


def test_an_integer_tensor_and_a_float_scalar_compare_as_integers():
    assert pyascend.explain("lt", np.zeros(100, np.int16), 2.5).compute_dtype == np.int16


@pytest.mark.parametrize("platform", ["Host", "Ascend910B"])
def test_two_python_floats_take_torchs_default_dtype(platform):
    torch = pytest.importorskip("torch")
    mask, ids = torch.tensor([True]), torch.tensor([1700000001])
    assert pyascend.where(mask, 0.0, -np.inf, platform=platform).dtype == torch.float32
    assert pyascend.where(mask, ids, np.nan, dtype="float64").tolist() == [1700000001]
    torch.set_default_dtype(torch.bfloat16)
    try:
        assert pyascend.where(mask, 0, -np.inf, platform=platform).dtype == torch.bfloat16
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_chip_warns_of_a_stored_scalar_that_becomes_infinite():
    a, mask = np.float16([1]), np.array([True])
    with pytest.warns(RuntimeWarning, match="overflows to -inf in float16 on Ascend910B"):
        assert pyascend.masked_fill(a, mask, -1e9, platform="Ascend910B") == -np.inf
    with pytest.warns(RuntimeWarning, match="overflows to inf"):
        assert pyascend.where(mask, 70000, a, platform="Ascend910B") == np.inf


def test_the_aclnn_calls_keep_canns_promotion():
    seconds, out = np.array([1700000000]), np.ones(1, bool)
    status, size, executor = aclnn.aclnnLtScalarGetWorkspaceSize(seconds, 1700000060.0, out)
    assert (status, aclnn.aclnnLtScalar(None, size, executor, None)) == (0, 0)
    assert not out
