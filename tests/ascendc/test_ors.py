"""Ors: its worked examples, its refusals and the mask state."""

import threading

import numpy as np
import pytest

from pyascend import ascendc
from pyascend.ascendc import AscendCError, LocalTensor, Ors, UnaryRepeatParams

DENSE = (1, 1, 8, 8)


def enabled_lanes():
    """The register, as a call with isSetMask=False sees it."""
    dst = np.zeros(128, np.uint16)
    Ors(dst, dst, 1, 0, 1, DENSE, isSetMask=False)
    return sum(1 << int(lane) for lane in np.flatnonzero(dst))


def test_the_count_example():
    src, dst = np.arange(1, 513, dtype=np.int16), np.zeros(512, np.int16)
    Ors(dst, src, 1, 512, platform="Ascend950")
    assert (dst[:5].tolist(), dst[-3:].tolist()) == ([1, 3, 3, 5, 5], [511, 511, 513])


def runs(*triples):
    return {dst + i: src + i for dst, src, length in triples for i in range(length)}


@pytest.mark.parametrize(
    ("counting", "arguments", "copied"),
    [
        (False, (3, 2, DENSE), runs((0, 0, 3), (128, 128, 3))),
        (False, (20, 1, (2, 1, 8, 8)), runs((0, 0, 16), (32, 16, 4))),
        (False, (20, 2, (1, 0, 8, 0)), runs((0, 0, 16), (16, 0, 4), (128, 0, 16), (144, 0, 4))),
        (False, (2, 3, (1, 1, 0, 8)), runs((0, 256, 2))),
        (
            False,
            ([0x10001, 1 << 63], 2, UnaryRepeatParams(2, 1, 16, 9)),
            {0: 0, 32: 16, 239: 127, 256: 144, 288: 160, 495: 271},
        ),
        (True, (130, 0, (1, 1, 10, 8)), runs((0, 0, 128), (160, 128, 2))),
    ],
)
def test_the_worked_examples(isa, counting, arguments, copied):
    dst = np.full(512, 0xFFFF, np.uint16)
    if counting:
        ascendc.SetMaskCount()
    Ors(dst, np.arange(512, dtype=np.uint16), 0, *arguments)
    assert {i: int(dst[i]) for i in np.flatnonzero(dst != 0xFFFF)} == copied


def test_the_mask_state_is_per_thread():
    ascendc.SetVectorMask(5)
    elsewhere = []
    thread = threading.Thread(target=lambda: elsewhere.append(enabled_lanes()))
    thread.start()
    thread.join()
    assert (enabled_lanes(), elsewhere) == (0b11111, [2**128 - 1])
    with pytest.raises(AscendCError, match="length is 129"):
        ascendc.SetVectorMask(129)
    ascendc.SetMaskCount()
    ascendc.SetVectorMask(100)
    assert enabled_lanes() == 2**100 - 1
    ascendc.ResetMask()
    with pytest.raises(AscendCError, match="repeat 1, lane 0"):  # still counting, now to 2**32 - 1
        enabled_lanes()


def test_each_refusal_names_its_rule_and_lane():
    x, y = np.zeros(512, np.int16), np.zeros(512, np.int16)
    large, t = np.zeros(130_000, np.int16), LocalTensor(x)
    for arguments, platform, message in [
        ((x, y, 1, 8), "Ascend910B", "Ascend910B does not have this instruction"),
        ((x.view("i4"), y.view("i4"), 1, 8), "Ascend950", "this form takes int16, uint16, int64"),
        ((x.view("i8"), y.view("i8"), 1, 8, 1, DENSE), None, "this form takes int16, uint16"),
        ((x, y.view("u2"), 1, 8), None, "share one dtype"),
        ((x, 1, 2, 8), None, "both immediates"),
        ((x, y, 1.0, 8), None, "must be an integer"),
        ((x, y, -32769, 8), None, "fits 16 bits"),
        ((x, y, 1, 2**31), None, "count is 2147483648, outside its range"),
        ((x, y, 1, 513), None, "element 512 of dst is out of bounds"),
        ((x, y[::2], 1, 8), None, "1-D and contiguous"),
        ((x, None, 1, 8), None, "src0 is None"),
        (([0], y, 1, 1), None, "dst is a list"),
        ((np.frombuffer(bytes(32), "i2"), y, 1, 8), None, "read-only"),
        ((t[8], y, 1, 0), None, "32-byte boundary"),
        ((LocalTensor(t[8]), y, 1, 0), None, "32-byte boundary"),
        ((x, y, 1, 10**5000), None, "count is an int of 16610 bits"),
        ((large, large, 1, 126_977), "Ascend950", "Unified Buffer of 248 KiB"),
        ((large, LocalTensor(large)[126_976], 1, 1, 1, DENSE), "Ascend950", "Unified Buffer"),
        ((x, y, 1, [1, 2, 3], 1, DENSE), None, "the two words"),
        ((x, y, 1, 8, 1, (0, 1, 8, 8)), None, "dstBlkStride is 0"),
        ((x, y[:300], 1, 128, 3, DENSE), None, "repeat 2, lane 44, element 300 of src0"),
        ((t[16], t, 1, 32), None, "overlap in part"),
        ((t[16], t, 1, 32, 1, DENSE), None, "repeat 0, lane 16, .* overlap in part"),
        ((t[128], t, 1, 128, 2, DENSE), None, "repeat 1, lane 0, .* an earlier repeat wrote"),
        ((x, y, t[131], 128, 2, DENSE), None, "repeat 1, lane 3, the scalar src1 overlaps"),
        ((x, x, y, 128, 1, DENSE), None, "when the scalar is a tensor element"),
    ]:
        with pytest.raises(AscendCError, match=f"^Ors: .*{message}"):
            Ors(*arguments, platform=platform)
    assert not x.any()
    Ors(large, large, 1, 126_976, platform="Ascend950")
    assert large.sum() == 126_976
