"""Less as the Ascend 950 runs it, tile by tile: Compare makes bits, and Select makes them bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyascend.ascendc import CMPMODE, SELMODE, Compare, Duplicate, LocalTensor, Select

CHIP = "Ascend950"  # the others have no Select on uint8
TILE = 4096  # elements; a multiple of 256, so that `bits` holds whole groups for any dtype


def less(x1: NDArray[Any], x2: NDArray[Any]) -> NDArray[np.bool_]:
    """`x1 < x2`, for 1-D arrays of one dtype and length."""
    if x1.dtype == np.bool_:  # Compare takes no bool
        x1, x2 = x1.astype(np.int8), x2.astype(np.int8)
    y = np.empty(len(x1), np.bool_)

    # These stand for the Unified Buffer, and the arrays above for global memory.
    tile1, tile2 = (LocalTensor(np.empty(TILE, x1.dtype)) for _ in range(2))
    ones, zeros, result = (LocalTensor(np.empty(TILE, np.uint8)) for _ in range(3))
    bits = LocalTensor(np.empty(TILE // 8, np.uint8))

    for start in range(0, len(y), TILE):
        n = min(TILE, len(y) - start)  # the last tile may be ragged
        np.asarray(tile1)[:n] = x1[start : start + n]
        np.asarray(tile2)[:n] = x2[start : start + n]

        Compare(bits, tile1, tile2, CMPMODE.LT, n, platform=CHIP)
        Duplicate(ones, 1, n, platform=CHIP)
        Duplicate(zeros, 0, n, platform=CHIP)
        Select(result, bits, ones, zeros, SELMODE.VSEL_TENSOR_TENSOR_MODE, n, platform=CHIP)

        y[start : start + n] = np.asarray(result.ReinterpretCast(np.bool_))[:n]
    return y


if __name__ == "__main__":
    x = np.arange(10_001, dtype=np.float32) % 5
    below = less(x, np.full_like(x, 2))
    print(below[:5], f"... {np.count_nonzero(below)} of {len(x)} are below 2")
