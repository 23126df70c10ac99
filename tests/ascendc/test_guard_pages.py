"""No instruction touches a byte past the last that it needs, wherever its tensors end."""

import numpy as np
import pytest

from pyascend.ascendc import CMPMODE, And, Compare, Duplicate, Not, Select
from reference.guard_pages import guarded
from reference.model import DTYPE


@pytest.fixture
def last():
    """`last(i, size, dtype)` is the end of guarded buffer number `i`."""
    buffers = [guarded(4096, at_end=True) for _ in range(4)]
    for i, buffer in enumerate(buffers):
        buffer[:] = np.random.default_rng(i).integers(0, 256, 4096)
    return lambda i, size, dtype=np.uint8: buffers[i].view(dtype)[-size:]


def unpacked(bits, count):
    return np.unpackbits(bits, count=count, bitorder="little")


@pytest.mark.parametrize("name", ["u8", "u16", "u32", "u64"])
def test_count_forms(isa, last, name):
    lanes = 256 // DTYPE[name].itemsize
    for count in range(1, 2 * lanes + 2):
        dst, a, b = (last(i, count, DTYPE[name]) for i in range(3))
        bits = last(3, -(-count // 8))
        Select(dst, bits, a, b, 2, count)
        assert (dst == np.where(unpacked(bits, count), a, b)).all()
        Not(dst, a, count)
        And(dst, dst, b, count)
        assert (dst == ~a & b).all()
        Duplicate(dst, 7, count)
        assert (dst == 7).all()
        group = max(lanes, 64)
        bits = last(3, -(-count // group) * group // 8)
        Compare(bits, a, b, CMPMODE.GT, count)
        assert (unpacked(bits, count) == (a > b)).all()


@pytest.mark.parametrize("block_stride", [1, 2])
@pytest.mark.parametrize("name", ["u16", "u32"])
def test_mask_forms(isa, last, name, block_stride):
    per_block = 32 // DTYPE[name].itemsize
    lanes, strides = 8 * per_block, (block_stride,) * 3 + (8 * block_stride,) * 3
    for mask in range(1, lanes + 1):
        k = np.r_[:mask, lanes : lanes + mask]
        index = k // per_block * block_stride * per_block + k % per_block
        dst, a, b = (last(i, index[-1] + 1, DTYPE[name]) for i in range(3))
        for mode, bit in [(0, k % lanes), (2, k)]:
            bits = last(3, bit[-1] // 8 + 1)
            Select(dst, bits, a, b, mode, mask, 2, strides)
            assert (dst[index] == np.where(unpacked(bits, None)[bit], a[index], b[index])).all()
        Duplicate(dst, 7, mask, 2, *strides[2:4])
        assert (dst[index] == 7).all()
        bits = last(3, 2 * lanes // 8)
        Compare(bits, a, b, CMPMODE.LE, mask, 2, strides)
        assert np.flatnonzero(unpacked(bits, None)).tolist() == k[a[index] <= b[index]].tolist()
