"""Subnormals survive in a thread that flushes them to zero."""

import numpy as np
import pytest

from pyascend.ascendc import CMPMODE, Compares, Duplicate, LocalTensor, Select
from reference.model import DTYPE

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("name", ["f16", "bf16", "f32"])
def test_subnormals_survive(isa, name):
    dtype, unsigned = DTYPE[name], f"u{DTYPE[name].itemsize}"
    tiny = np.ones(1, unsigned).view(dtype)
    number, shown = float(tiny[0]), repr(LocalTensor(tiny))
    for value in (number, np.float32(number), tiny[0]):
        stored, copied, filled, selected = arrays = np.zeros((4, 1), dtype)
        bits = np.zeros(16, "u1")
        assert torch.set_flush_denormal(True)
        try:
            LocalTensor(stored).SetValue(0, value)
            LocalTensor(copied).SetValue(0, LocalTensor(tiny).GetValue(0))
            Duplicate(filled, value, 1)
            Select(selected, bits, tiny, value, 1, 1)
            Compares(bits, np.zeros(1, dtype), value, CMPMODE.LT, 1)
            widened, printed = np.asarray(LocalTensor(tiny), "f8"), repr(LocalTensor(tiny))
        finally:
            torch.set_flush_denormal(False)
        assert arrays.view(unsigned).tolist() == [[1]] * 4
        assert (bits[0], widened[0], printed) == (1, number, shown)
