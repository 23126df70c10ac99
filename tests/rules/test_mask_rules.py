"""The dtypes, shapes and scalars of the operators that use a mask."""

import math

import numpy as np
import pytest

import pyascend
from pyascend import AclnnError
from reference.model import DTYPE, INPUTS
from reference.samples import assert_same

MASK = np.array([True, False, True])
A2 = "Ascend910B"


def ones(name, shape=3):
    return np.ones(shape, DTYPE[name])


def refused(cause, function, *arguments, **keywords):
    with pytest.raises(AclnnError, match=cause) as caught:
        function(*arguments, **keywords)
    assert caught.value.status == 161002


def filled(name, value, platform="Host"):
    return pyascend.masked_fill(ones(name), MASK, value, platform=platform)[0]


@pytest.mark.parametrize(
    ("tensor", "scalar", "result"),
    [
        ("bool", True, "bool"),
        ("bool", np.int8(2), "i64"),
        ("bool", 0.5, "f32"),
        ("u8", 255, "u8"),
        ("u64", 2**63, "u64"),
        ("u32", np.float16(0.5), "f32"),
        ("f16", 2, "f16"),
        ("bf16", 0.5, "bf16"),
    ],
)
@pytest.mark.parametrize("platform", ["Ascend950", A2])
def test_on_a_chip_a_scalar_in_where_follows_torch(platform, tensor, scalar, result):
    expected = np.array([1, scalar, 1], object).astype(DTYPE[result])
    assert_same(pyascend.where(MASK, ones(tensor), scalar, platform=platform), expected)
    assert_same(pyascend.where(~MASK, scalar, ones(tensor), platform=platform), expected)


@pytest.mark.parametrize("platform", ["Host", "Ascend950"])
def test_where_has_no_zero_d_rule_and_wraps_nothing(platform):
    assert pyascend.where(MASK, ones("f16"), np.array(2.0), platform=platform).dtype == np.float64
    assert_same(pyascend.where(MASK, 1, 2.5, platform=platform), np.array([1, 2.5, 1]))
    for scalar in (256, -1):
        cause = f"b is {scalar}, which does not fit uint8"
        refused(cause, pyascend.where, MASK, ones("u8"), scalar, platform=platform)


def test_what_where_may_write_into():
    assert_same(pyascend.where(MASK, ones("i32"), 0, dtype=bool), MASK)
    assert_same(pyascend.where(MASK, ones("f32"), 0, dtype="complex64"), MASK.astype("c8"))
    for name in ("i64", "bool"):
        refused("but for SWhere's float32", pyascend.where, MASK, ones("f32"), 0, out=ones(name))
    assert_same(pyascend.where(MASK, MASK, MASK, dtype="int8"), MASK.astype("i1"))
    refused("it may be bool", pyascend.where, MASK, MASK, MASK, dtype="int8", platform=A2)


def test_the_dtypes_of_a_mask():
    flags = np.array([2, 0, 128], np.uint8)
    assert_same(pyascend.where(flags, 1, 0, platform=A2), MASK.astype(np.int64))
    assert_same(pyascend.masked_fill(ones("i8"), flags, 0), (~MASK).astype("i1"))
    refused("mask has dtype uint8", pyascend.masked_fill, ones("i8"), flags, 0, platform=A2)
    refused("condition has dtype int8.* bool, uint8", pyascend.where, ones("i8"), 1, 0)


@pytest.mark.parametrize("wrap", [lambda x: x, np.array], ids=["scalar", "0-d tensor"])
def test_a_fill_value_is_converted(wrap):
    refused("does not fit float16", filled, "f16", wrap(-1e9))
    assert filled("f16", wrap(-65519.0)) == -65504
    assert filled("f16", wrap(2049.0000001)) == 2050  # through f32, it would round to 2048
    assert [filled("i8", wrap(x)) for x in (-128.9, 127.9, -0.5)] == [-128, 127, 0]
    assert filled("u64", wrap(2.0**63)) == 2**63
    assert filled("i64", wrap(-(2.0**63))) == -(2**63)
    truths = [filled("bool", wrap(x)) for x in (256, math.nan, 5e-324, -0.0)]
    assert truths == [True, True, True, False]
    for name, value in [("i8", 128), ("u8", -1.0), ("i64", 2.0**63), ("i32", math.nan)]:
        refused("value is .*, which does not fit", filled, name, wrap(value))


def test_a_fill_value_on_a_chip():
    for value in (300, np.array(300)):
        with pytest.warns(RuntimeWarning, match="300 wraps to 44 in int8"):
            assert filled("i8", value, A2) == 44
    refused("value is inf, which does not fit int32", filled, "i32", math.inf, A2)
    refused("value has dtype float64", filled, "f32", np.array(1.0), A2)
    tiny = (math.nan, 2.0**-53, 2.0**-52, np.float32(2**-24), np.float32(2**-23))
    assert [filled("bool", x, A2) for x in tiny] == [False, False, True, False, True]
    assert filled("bool", np.array(2**-24, np.float32), A2)


def test_a_fill_value_keeps_its_bits_and_is_read_first():
    signalling = np.array(0x7F800123, np.uint32).view(np.float32)
    assert filled("f32", signalling).tobytes() == signalling.tobytes()
    assert filled("f32", np.array(3, ">i4")) == 3
    x = np.arange(300.0)
    assert pyascend.explain("masked_fill_", x, x > 0, x[7, ...]).workspace_size == 0
    assert_same(pyascend.masked_fill_(x, x > 0, x[7, ...]), np.array([0.0] + [7.0] * 299))


def test_the_shapes_of_masked_fill():
    grid = np.ones((2, 3), bool)
    assert pyascend.masked_fill(ones("i8"), grid, 0).shape == (2, 3)
    refused(r"a has shape \(3,\), but", pyascend.masked_fill_, ones("i8"), grid, 0)
    refused(r"value has shape \(1,\), but", pyascend.masked_fill, ones("i8"), MASK, [1])


def test_a_broadcast_fault_names_the_two_that_clash():
    cause = r"condition has shape \(3,\) and b has shape \(2,\)"
    refused(cause, pyascend.where, MASK, ones("i8", 1), ones("i8", 2))


@pytest.mark.parametrize("name", INPUTS)
def test_the_logical_operators_never_promote(name):
    x, wide = np.array([0, 1, 1], DTYPE[name]), np.array([2**32, 2**32, 0], np.uint64)
    assert pyascend.logical_and(x, wide).tolist() == [False, True, False]
    assert pyascend.logical_xor(x, 1e-300).tolist() == [True, False, False]
    assert pyascend.logical_or(-0.0, x).tolist() == [False, True, True]
    assert_same(pyascend.logical_not_(x), np.array([1, 0, 0], DTYPE[name]))


@pytest.mark.parametrize(
    ("op", "name", "takers"),
    [
        ("logical_not", "bf16", "Host 950 910B 910 310B 310P"),
        ("logical_not", "u16", "Host"),
        ("any", "bf16", "Host 950 910B"),
        ("bitwise_not", "u32", "Host 950"),
        ("bitwise_not", "i8", "Host 950 910B 910 310B 310P"),
        ("bitwise_not", "f32", ""),
    ],
)
def test_which_platforms_take_a_dtype(op, name, takers):
    for short in ("Host", "950", "910B", "910", "310B", "310P"):
        platform = short if short == "Host" else f"Ascend{short}"
        if short in takers.split():
            getattr(pyascend, op)(ones(name), platform=platform)
        else:
            refused("a has dtype", getattr(pyascend, op), ones(name), platform=platform)


def test_an_operator_without_dtype_never_casts_its_result():
    refused("it may be int8", pyascend.bitwise_not, ones("i8"), out=ones("i16"))
    refused("it may be int8", pyascend.masked_fill, ones("i8"), MASK, 0, out=ones("i16"))
    refused("a result may be bool, uint8", pyascend.any, ones("i8"), out=ones("i8", ()))


@pytest.mark.parametrize("axis", [None, 0, -1, (), (2, 0), [0, 1, 2], np.int64(1)], ids=repr)
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("shape", [(2, 3, 4), (2, 0, 1)])
def test_axes_are_numpys(shape, keepdims, axis):
    x = (np.arange(math.prod(shape)) % 5).reshape(shape)
    theirs = tuple(axis) if isinstance(axis, list) else axis
    for op in ("any", "all", "count_nonzero"):
        expected = np.asarray(getattr(np, op)(x, theirs, keepdims=keepdims))
        assert_same(getattr(pyascend, op)(x, axis, keepdims=keepdims), expected)


@pytest.mark.parametrize(
    ("axis", "cause"),
    [
        (2, "axis names axis 2, but a has rank 2, so an axis is from -2 to 1"),
        (-3, "names axis -3"),
        (2**70, "which no tensor has"),
        ((1, -1), "names axis 1 of a twice"),
        (True, "axis is True"),
        (0.0, "axis is 0.0"),
    ],
)
def test_a_bad_axis_is_refused(axis, cause):
    for function in (pyascend.any, pyascend.all, pyascend.count_nonzero):
        refused(cause, function, np.ones((2, 3)), axis)


def test_the_out_of_a_reduction():
    grid = np.array([[1, 0, 1], [1, 1, 0]], np.uint8)
    assert pyascend.any(grid, out=ones("u8", (1, 1, 1))).item() == 1
    refused(r"the reduced shape \(\)", pyascend.all, grid, out=ones("u8", 1))
    assert not pyascend.any(np.ones((0, 4)), 0, out=ones("u8", (2, 2))).any()
    refused("the reduced shape", pyascend.any, np.ones((0, 4)), 0, out=ones("u8", 5))
    assert pyascend.all(grid, 0, out=grid[1, ::-1]).tolist() == [1, 0, 0]


def test_a_reduced_result_has_its_inputs_memory_order():
    x = np.ones((4, 3, 2)).T
    assert pyascend.any(x, 1).strides == np.any(x, 1).strides


def test_count_nonzero_ignores_the_platform():
    with pyascend.use_platform("Ascend310P"):
        assert pyascend.count_nonzero(ones("u32")) == 3
        assert pyascend.explain("count_nonzero", ones("u32")).device is None


def test_explain_names_each_operand():
    found = pyascend.explain("masked_fill", ones("f16"), mask=MASK, value=0.1)
    assert len(found.routes) == 4
    assert "mask         bool (3,)\n  value        float64 scalar 0.1 -> float16" in found.text
    assert pyascend.explain("any", ones("f16", (2, 3)), axis=0, keepdims=True).shape == (1, 3)
    with pytest.raises(TypeError, match="unexpected keyword argument 'dtype'"):
        pyascend.explain("bitwise_not", MASK, dtype=bool)


def test_a_star_import_keeps_the_builtins():
    names = {}
    exec("from pyascend import *", names)
    assert {"where", "any", "all"} & names.keys() == {"where"}
