"""The CMPMASK register: the worked example, its lifetime, and the ways to spell its forms."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyascend
from pyascend.ascendc import (
    CMPMODE,
    SELMODE,
    AscendCError,
    BinaryRepeatParams,
    Compare,
    GetCmpMask,
    Select,
    SetCmpMask,
    SetMaskCount,
    SetVectorMask,
)

DENSE, LT = BinaryRepeatParams(), CMPMODE.LT
DOCUMENTED_ON = ["Host", "Ascend950", "Ascend910_93", "Ascend910B", "Ascend310P"]
RAMP, TENS = np.arange(128, dtype="f4"), np.full(128, 10, "f4")


def cmpmask():
    dst = np.full(128, 77, "u1")
    GetCmpMask(dst)
    assert (dst[16:] == 77).all()
    return dst[:16].tolist()


@pytest.mark.parametrize("platform", DOCUMENTED_ON)
def test_the_worked_example(isa, platform):
    dst = np.zeros(128, "f4")
    with pyascend.use_platform(platform):
        Compare(RAMP, TENS, LT, 64, DENSE)
        assert cmpmask()[:8] == [255, 3, 0, 0, 0, 0, 0, 0]
        Select(dst, RAMP, -TENS, 2, DENSE, selMode=SELMODE.VSEL_CMPMASK_SPR)
    assert np.flatnonzero(dst == RAMP).tolist() == [*range(10), *range(64, 74)]
    assert np.count_nonzero(dst == -10) == 108


@pytest.mark.parametrize("platform", DOCUMENTED_ON)
def test_a_scalar_from_the_register_in_counter_mode(isa, platform):
    x, bits = RAMP.copy(), np.full(16, 0x55, "u1")
    SetCmpMask(np.array([-1.5, 7, 7, 7], "f4"), platform=platform)
    SetMaskCount()
    SetVectorMask(70)
    Select(x, bits, x, 1, DENSE, platform=platform)
    assert x.tolist() == [-1.5 if k % 2 and k < 70 else k for k in range(128)]


def test_an_ordinary_select_overwrites_it_before_the_950():
    dst, bits = np.zeros(64, "f4"), np.arange(16, dtype="u1")
    SetCmpMask(bits)
    Select(dst, bits, RAMP, TENS, 2, 64, platform="Ascend950")
    with pytest.raises(AscendCError, match="out of bounds"):
        Select(dst, bits, RAMP, TENS, 2, 65, platform="Ascend910B")
    assert cmpmask() == bits.tolist()
    Select(dst, bits, RAMP, TENS, 2, 64, platform="Ascend910B")
    for read in (
        cmpmask,
        lambda: Select(dst, RAMP, TENS, 1, DENSE, selMode=0),
        lambda: Select(dst, bits, RAMP, 1, DENSE),
    ):
        with pytest.raises(
            AscendCError, match=r"overwritten by an ordinary Select.* before the 950"
        ):
            read()
    SetCmpMask(bits)
    assert cmpmask() == bits.tolist()


def test_each_thread_has_its_own():
    SetCmpMask(np.full(16, 5, "u1"))
    with ThreadPoolExecutor(1) as other:
        with pytest.raises(AscendCError, match="has not yet set its CMPMASK"):
            other.submit(cmpmask).result()
        other.submit(SetCmpMask, np.full(16, 9, "u1")).result()
        assert (cmpmask(), other.submit(cmpmask).result()) == ([5] * 16, [9] * 16)


def splits(arguments):
    """Each way to pass the first few arguments by position, and the rest by name."""
    for i in range(len(arguments) + 1):
        yield list(arguments.values())[:i], dict(list(arguments.items())[i:])


@pytest.mark.parametrize("mask", [64, np.int64(64), [2**64 - 1, 0]])
@pytest.mark.parametrize("strides", [DENSE, (1, 1, 1, 8, 8, 8)])
def test_keywords_of_compare(mask, strides):
    arguments = {"src0": RAMP, "src1": TENS, "cmpMode": LT, "mask": mask, "repeatParams": strides}
    for positional, named in splits(arguments):
        SetCmpMask(np.full(16, 77, "u1"))
        Compare(*positional, **named)
        assert cmpmask() == [255, 3] + [0] * 14


@pytest.mark.parametrize(
    ("middle", "keywords"),
    [
        ({"src1": TENS, "repeatTime": 1, "repeatParams": DENSE}, {"selMode": 0}),
        ({"repeatTime": 1, "repeatParams": DENSE}, {}),
        ({"src1": TENS, "selMode": 0, "count": 64}, {}),
        ({"src1": TENS, "selMode": 0, "mask": 64, "repeatTime": 1, "repeatParams": DENSE}, {}),
    ],
)
def test_keywords_of_select(middle, keywords):
    dst, bits = np.zeros(64, "f4"), TENS[:4].view("u1")  # so CMPMASK serves as bits or as a scalar
    wanted = np.where(np.unpackbits(bits[:8], bitorder="little"), RAMP[:64], 10)
    leading = {"dst": dst} if keywords else {"dst": dst, "selMask": bits}
    SetCmpMask(bits)
    for positional, named in splits({**leading, "src0": RAMP, **middle}):
        dst[:] = -1
        Select(*positional, **named, **keywords)
        assert (dst == wanted).all()


def test_missing_and_repeated_arguments():
    dst, bits = np.zeros(64, "f4"), np.zeros(16, "u1")
    for misuse, message in [
        (lambda: Compare(bits, RAMP, TENS, count=64), "missing cmpMode"),
        (lambda: Select(dst, bits, RAMP, TENS, count=64), "missing selMode"),
        (lambda: Select(dst, src0=RAMP, src1=TENS, repeatTime=1, repeatParams=DENSE), "selMode"),
        (lambda: Select(dst, bits, RAMP, TENS, 0, 64, selMode=0), "multiple values"),
    ]:
        with pytest.raises(TypeError, match=message):
            misuse()
