"""isnan, isinf, isfinite and isclose."""

import itertools
import random

import numpy as np
import pytest

import pyascend
from reference import generate, model
from reference.model import DTYPE, FLOATS, INPUTS
from reference.samples import assert_same, edge_values

CLASSES = ["isnan", "isinf", "isfinite"]
A2 = "Ascend910B"
inf, nan = np.inf, np.nan


def classified(op, array):
    with np.errstate(invalid="ignore"):
        return np.asarray(getattr(np, op)(model.cast(array, "f64")))


def close(a, b, compute, rtol, atol, equal_nan):
    """Each step is rounded to the compute dtype."""
    a, b = model.cast(a, compute), model.cast(b, compute)
    rtol, atol = DTYPE[compute].type(rtol), DTYPE[compute].type(atol)
    with np.errstate(all="ignore"):
        error = abs(a - b)
        within = np.isfinite(error) & (error <= atol + abs(rtol * b))
        return np.asarray((a == b) | within | (equal_nan & np.isnan(a) & np.isnan(b)))


@pytest.mark.parametrize("op", CLASSES)
@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_every_pattern_of_16_bits(isa, op, name):
    every = np.arange(1 << 16, dtype=np.uint16).view(DTYPE[name])
    assert_same(getattr(pyascend, op)(every), classified(op, every))


@pytest.mark.parametrize("op", CLASSES)
def test_a_class_on_any_layout_and_into_any_dtype(isa, op, cases):
    for seed in range(cases // 10):
        rng = random.Random(f"{op} {seed}")
        name, out = rng.choice([*INPUTS, *FLOATS * 2]), rng.choice(["bool", *model.OUTPUTS])
        a = generate.operand(rng, generate.shape(rng), name, generate.misaligned(rng))
        result = getattr(pyascend, op)(a, dtype=DTYPE[out])
        assert_same(result, model.cast(classified(op, a), out))


def test_signalling_and_negative_nans_and_values_beyond_f32():
    bits = np.array([0x7F800001, 0xFFC00000, 0x7F800000], np.uint32)
    assert pyascend.isnan(bits.view(np.float32)).tolist() == [True, True, False]
    assert pyascend.isfinite(np.array([1e300, inf, nan])).tolist() == [True, False, False]
    assert not pyascend.isnan(np.array([0x7C01], np.int16))
    assert (pyascend.isinf(-inf), pyascend.isnan(nan), pyascend.isfinite(3)) == (True,) * 3


def test_isclose_on_any_layout(isa, cases):
    for seed in range(cases // 5):
        rng = random.Random(f"isclose {seed}")
        name, shape, allocate = rng.choice(INPUTS), generate.shape(rng), generate.misaligned(rng)
        a, b = (generate.operand(rng, shape, name, allocate) for _ in "ab")
        attributes = rng.choice([0, 1e-5, 0.5]), rng.choice([0, 1e-8, 1]), rng.random() < 0.5
        compute = "f32" if name in ("f16", "bf16", "f32") else "f64"
        assert_same(pyascend.isclose(a, b, *attributes), close(a, b, compute, *attributes))


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_isclose_gives_torchs_answers_at_the_edge_of_the_tolerance(isa, name):
    torch = pytest.importorskip("torch")
    rng, dtype = np.random.default_rng(0), DTYPE[name]
    for rtol, atol in itertools.product([0, 1e-5, 0.3, 3], [0, 1e-8, 0.1, inf]):
        b = np.append(rng.standard_normal(3000).astype(dtype), edge_values(name))
        with np.errstate(all="ignore"):
            a = b + (atol + rtol * abs(b)) * (1 + rng.integers(-2, 3, len(b)) * np.finfo(dtype).eps)
            pairs = [(a.astype(dtype), b), (edge_values(name)[:, None], edge_values(name))]
        for pair, equal_nan in itertools.product(pairs, [False, True]):
            x, y = torch.broadcast_tensors(*map(torch.from_numpy, pair))
            expected = torch.isclose(x, y, rtol, atol, equal_nan)
            assert torch.equal(pyascend.isclose(x, y, rtol, atol, equal_nan), expected)


@pytest.mark.parametrize(
    ("a", "b", "attributes", "expected"),
    [
        ([inf, inf, 0, 3e9], [inf, -inf, inf, 3e9], {}, [True, False, False, True]),
        ([nan, nan], [-nan, 1], {"equal_nan": True}, [True, False]),
        ([9, 10], [10, 9], {"rtol": 0.1, "atol": 0}, [True, False]),
        (np.uint8([3]), np.uint8([4]), {"atol": 1}, [True]),
        (np.int8([-128, -128]), np.int8([-128, 127]), {"atol": 1}, [True, False]),
        (np.uint8([44]), 300, {}, [False]),
        ([2**24], [2**24 + 1], {"rtol": 0, "atol": 0}, [False]),
        (np.float16([0.1]), 0.1, {"rtol": 0, "atol": 0}, [True]),
        (np.float16([6e4]), np.float16([-6e4]), {"rtol": 3}, [True]),
        ([1.5], 1.0, {"rtol": 0, "atol": 0.5}, [True]),
    ],
)
def test_isclose_where_other_libraries_went_wrong(a, b, attributes, expected):
    assert pyascend.isclose(a, b, **attributes).tolist() == expected


@pytest.mark.parametrize("name", ["rtol", "atol"])
@pytest.mark.parametrize(
    "bad", [-1e-9, -1, nan, "1", None, [0.1], 1j, np.complex64(2j), np.str_("2"), 10**400], ids=str
)
def test_a_bad_tolerance_is_refused(name, bad):
    out = np.full(2, 7)
    with pytest.raises(pyascend.AclnnError, match=f"isclose: {name} is "):
        pyascend.isclose(np.ones(2), 1, out=out, **{name: bad})
    assert out.tolist() == [7, 7]


def test_on_a_chip_isclose_promotes_nothing_and_works_in_f32():
    a, b = np.int32([2**24 + 1]), np.int32([2**24])
    assert not pyascend.isclose(a, b, 0, 0)
    assert pyascend.isclose(a, b, 0, 0, platform="Ascend950")
    assert not pyascend.isclose([0.0], [0.1000000001], 0, 0.1)
    assert pyascend.isclose([0.0], [0.1000000001], 0, 0.1, platform=A2)  # f32's 0.1 is larger
    with pytest.raises(pyascend.AclnnError, match="IsClose casts nothing"):
        pyascend.isclose(a, np.int64([1]), platform=A2)


@pytest.mark.parametrize(
    ("op", "name", "platform"),
    [
        ("isinf", "f64", A2),
        ("isinf", "f32", "Ascend910"),
        ("isfinite", "u16", A2),
        ("isnan", "u32", A2),
    ],
)
def test_a_chip_refuses_what_cann_lacks(op, name, platform):
    with pytest.raises(pyascend.AclnnError, match=platform):
        getattr(pyascend, op)(edge_values(name), platform=platform)


@pytest.mark.parametrize("op", [*CLASSES, "isclose"])
def test_dask_arrays_stay_lazy(op):
    da = pytest.importorskip("dask.array")
    a, rest = edge_values("f32"), (2.0, 0.5) if op == "isclose" else ()
    lazy = getattr(pyascend, op)(da.from_array(a, chunks=7), *rest)
    assert_same(lazy.compute(), getattr(pyascend, op)(a, *rest))
