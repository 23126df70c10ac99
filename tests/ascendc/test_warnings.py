"""Uses that CANN's pages exclude but its source runs. The lane model tests when each one warns."""

import warnings

import numpy as np
import pytest

import pyascend
from pyascend._bindings.vector_call import get_mask_state
from pyascend.ascendc import (
    CMPMODE,
    MASK_PLACEHOLDER,
    AscendCError,
    BinaryRepeatParams,
    Compare,
    Compares,
    Duplicate,
    LocalTensor,
    Select,
    SetVectorMask,
)
from reference import lane_model, model
from reference.samples import assert_same, values

DENSE, LT = BinaryRepeatParams(), CMPMODE.LT
RAMP, TENS = np.arange(64, dtype="f4"), np.full(64, 10, "f4")


@pytest.mark.parametrize("platform", ["Host", "Ascend910B", "Ascend310B", "Ascend310P"])
def test_a_less_kernel_with_int8_bits(isa, platform):
    x1, x2 = values("f16", 512), values("f16", 512, 77)
    bits, ones, y = np.zeros(64, "i1"), np.zeros(512, "f2"), np.zeros(512, "f2")
    with pyascend.use_platform(platform):
        Compare(bits, x1, x2, LT, 512)
        Duplicate(ones, 1, 512)
        with pytest.warns(RuntimeWarning, match="^Select: for packed bits") as caught:
            Select(y, bits, ones, 0, 1, 512)
    assert [warning.filename for warning in caught] == [__file__]
    assert_same(y.astype(bool), model.apply("lt", x1, x2))


@pytest.mark.parametrize("platform", lane_model.CHIPS)
def test_the_placeholder_enables_no_lane_of_select(platform):
    dst, bits = np.zeros(64, "f4"), np.zeros(8, "u1")
    with pytest.warns(RuntimeWarning, match="MASK_PLACEHOLDER enables no lane"):
        Select(
            dst, bits, RAMP, TENS, 0, MASK_PLACEHOLDER, 1, DENSE, isSetMask=False, platform=platform
        )
    assert not dst.any()


@pytest.mark.parametrize(
    ("platform", "mask", "wanted"),
    [("Ascend950", [1, 0], 0b111), ("Ascend950", 1, 1), ("Ascend910B", 1, 1023)],
)
def test_compare_without_set_mask(platform, mask, wanted):
    bits = np.zeros(8, "u1")
    SetVectorMask(3)
    with pytest.warns(RuntimeWarning, match="only isSetMask=True"):
        Compare(bits, RAMP, TENS, LT, mask, 1, DENSE, isSetMask=False, platform=platform)
    assert (bits.view("<u8")[0], get_mask_state()) == (wanted, (False, 0b111, 0))


@pytest.mark.parametrize("name", ["u8", "f16", "f32", "i64"])
def test_long_comparisons_in_place(isa, name):
    count = 1_000_001
    for over, scalar in [(0, None), (1, None), (0, 1)]:
        a, b = sources = values(name, count), values(name, count, 77)
        truths = model.apply("lt", a, b if scalar is None else np.full_like(a, scalar))
        wanted, bits = np.packbits(truths, bitorder="little"), sources[over].view("u1")
        with pytest.warns(RuntimeWarning, match="first byte of a source"):
            (Compares if scalar else Compare)(bits, a, scalar or b, LT, count)
        assert_same(bits[: len(wanted)], wanted)


def test_a_warning_that_is_an_error_writes_nothing():
    dst, state = np.zeros(64, "f4"), get_mask_state()
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning):
        Select(dst, np.zeros(8, "i1"), RAMP, TENS, 0, [5, 0], 1, DENSE)
    assert (dst.any(), get_mask_state()) == (False, state)


def test_a_warning_handler_that_moves_a_tensor():
    array = np.zeros(64, "f4")
    dst = LocalTensor(array)
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda *_: array.resize(1 << 20, refcheck=False)
        with pytest.raises(AscendCError, match="has since been resized"):
            Select(dst, np.zeros(8, "i1"), RAMP, TENS, 0, 64)
