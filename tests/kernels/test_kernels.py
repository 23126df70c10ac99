"""Every kernel at every ISA: each dtype, each form, each tail."""

import ctypes
import itertools
import platform
from functools import partial

import numpy as np
import pytest

import pyascend
from reference import mask_model, model
from reference.model import COMPARISONS, DTYPE, INPUTS, OPERATORS, OUTPUTS
from reference.samples import assert_same, edge_values, values

IS_ARM = platform.machine() == "aarch64"
LENGTHS = [*range(1, 10), *(n + d for n in (16, 32, 64, 96, 128, 256) for d in (-1, 0, 1)), 4099]


@pytest.mark.parametrize("op", OPERATORS)
def test_every_form_and_length(isa, op):
    call = getattr(pyascend, op)
    for name, length in itertools.product(model.tensor_dtypes(op, "Host"), LENGTHS):
        x, y = values(name, length, length), values(name, length, 777)
        for a, b in ((x, y), (x, y[:1]), (x[:1], y)):
            assert_same(call(a, b), model.apply(op, a, b))
            assert_same(call(a, b, dtype=DTYPE[name]), model.apply(op, a, b, name))


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("chip", ["Host", "Ascend950"])
def test_every_dtype_pair_on_edge_values(isa, op, chip):
    call = partial(getattr(pyascend, op), platform=chip)
    for x, y in itertools.product(INPUTS, INPUTS):
        a, b = (np.array(v) for v in np.broadcast_arrays(edge_values(x)[:, None], edge_values(y)))
        try:
            wanted = mask_model.apply(op, a, b, platform=chip)
        except model.Refused:
            with pytest.raises(pyascend.AclnnError):
                call(a, b)
        else:
            assert_same(call(a, b), wanted)


@pytest.mark.parametrize("out", OUTPUTS)
def test_every_output_dtype(isa, out):
    for name in INPUTS:
        a, b = values(name, 301), values(name, 301, 50)
        assert_same(pyascend.lt(a, b, dtype=DTYPE[out]), model.apply("lt", a, b, out))
        if name not in model.FLOATS and out != "bool":
            wanted = model.apply("bitwise_or", a, b, out)
            assert_same(pyascend.bitwise_or(a, b, dtype=DTYPE[out]), wanted)


@pytest.mark.parametrize("op", COMPARISONS)
@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_all_65536_patterns(isa, name, op):
    call = getattr(pyascend, op)
    every = np.arange(1 << 16, dtype=np.uint16).view(DTYPE[name])
    partners = [every, every[::-1].copy(), np.roll(every, 1), np.roll(every, 1 << 15)]
    for other in (*partners, edge_values(name)[:, None]):
        assert_same(call(every, other), model.apply(op, every, other))
        assert_same(call(other, every), model.apply(op, other, every))


@pytest.mark.parametrize(
    ("name", "wider"), list(itertools.product(["f16", "bf16"], ["f32", "f64"]))
)
def test_all_65536_patterns_widen_exactly(isa, name, wider):
    every = np.arange(1 << 16, dtype=np.uint16).view(DTYPE[name])
    exact = model.cast(every, wider)
    assert_same(pyascend.eq(every, exact), ~np.isnan(exact))


@pytest.mark.parametrize("name", model.INTEGERS)
@pytest.mark.parametrize("out", model.FLOATS)
def test_integers_round_to_floats_as_the_model_does(isa, name, out):
    rng, bits = np.random.default_rng(1), 8 * DTYPE[name].itemsize
    # Few set bits make ties and near ties at every magnitude.
    sparse = sum(np.uint64(1) << rng.integers(0, bits, 20_000, np.uint64) for _ in range(3))
    dense = rng.integers(0, 2**64, 20_000, np.uint64) >> rng.integers(0, 64, 20_000, np.uint64)
    numbers = np.concatenate([sparse, -sparse, ~sparse, dense, -dense]).astype(DTYPE[name])
    assert_same(pyascend.bitwise_or(numbers, 0, dtype=DTYPE[out]), model.cast(numbers, out))


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_float_scalars_round_as_the_model_does(isa, name):
    grid = model.cast(np.arange(0, 0x7C00, 31, dtype=np.uint16).view(DTYPE[name]), "f64")
    above = model.cast(np.arange(1, 0x7C01, 31, dtype=np.uint16).view(DTYPE[name]), "f64")
    ties = (grid + above) / 2
    for value in np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)]):
        rounded = model.cast(value, name)
        assert pyascend.eq(rounded, float(value)), value


def test_nan_and_signed_zero():
    for name in model.FLOATS:
        a, b = np.array([[np.nan, np.nan, 1, -0.0], [np.nan, 1, np.nan, 0.0]], DTYPE[name])
        found = {op: getattr(pyascend, op)(a, b).tolist() for op in COMPARISONS}
        assert found == {
            **{op: [False, False, False, False] for op in ("lt", "gt")},
            **{op: [False, False, False, True] for op in ("le", "ge", "eq")},
            "ne": [True, True, True, False],
        }


@pytest.mark.parametrize("length", [2, 1000, 300_000])
def test_the_floating_point_flags_are_left_as_they_were(isa, length):
    """They are read directly, since NumPy clears them before it looks."""
    libm, every_flag, division_by_zero = ctypes.CDLL("libm.so.6"), 0x3F, 4 >> IS_ARM
    halves, wide = np.full(length, np.nan, "f2"), np.full(length, 70001)  # invalid, and overflow
    floats, out = np.full(length, np.nan, "f4"), np.empty(length, bool)
    for a, b in [(halves, wide), (floats, floats), (halves, 1e300)]:
        for before in (0, division_by_zero):
            libm.feclearexcept(every_flag)
            libm.feraiseexcept(before)
            pyascend.lt(a, b, out=out)
            assert libm.fetestexcept(every_flag) == before
