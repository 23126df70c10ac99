"""LocalTensor, and the public face of the package."""

import inspect
import pickle
import weakref

import numpy as np
import pytest

from pyascend import ascendc
from pyascend.ascendc import AscendCError, Duplicate, LocalTensor, Not
from reference.model import DTYPE


def test_local_tensor():
    array = np.arange(40, dtype=np.int16)
    t = LocalTensor(array)[16]
    t[1].SetValue(1, 0x8000)
    assert (t.GetSize(), t.GetValue(0), array[18], t[24].GetSize()) == (24, 16, -32768, 0)
    assert np.shares_memory(np.asarray(t), array)
    assert weakref.ref(t)() is t
    for misuse in (
        lambda: t[25],
        lambda: t[-1],
        lambda: t[1:],
        lambda: t.GetValue(24),
        lambda: t.SetValue(0, 2**16),
        lambda: t.__init__(array),
        lambda: LocalTensor([1, 2]),
        lambda: LocalTensor(array[::2]),
        lambda: LocalTensor.__new__(LocalTensor).GetValue(0),
        lambda: LocalTensor.__new__(LocalTensor).ReinterpretCast("u1"),
        lambda: np.asarray(LocalTensor.__new__(LocalTensor)),
    ):
        with pytest.raises(AscendCError):
            misuse()


@pytest.mark.parametrize("source", DTYPE)
def test_reinterpret_cast_shares_the_bytes(source):
    array = np.arange(7 * DTYPE[source].itemsize, dtype="u1").view(DTYPE[source])
    for dtype in DTYPE.values():
        cast = LocalTensor(array)[2].ReinterpretCast(dtype)
        size = 5 * array.itemsize // dtype.itemsize
        assert (cast.GetSize(), np.asarray(cast).dtype) == (size, dtype)
        assert np.asarray(cast).tobytes() == array[2:].tobytes()[: size * dtype.itemsize]
        assert np.shares_memory(np.asarray(cast), array) == (size > 0)


def test_reinterpret_cast_keeps_the_place_in_the_array():
    array = np.zeros(64, "u1")
    t = LocalTensor(array)
    t[32].ReinterpretCast(np.uint16)[1].SetValue(0, 0x0201)
    assert array[32:37].tolist() == [0, 0, 1, 2, 0]
    with pytest.raises(AscendCError, match="starts 2 bytes into its array"):
        Duplicate(t[2].ReinterpretCast("i2"), 1, 4)
    Duplicate(t[2].ReinterpretCast("i2")[15], -1, 4)
    assert np.flatnonzero(array).tolist() == list(range(32, 40))
    for dtype in (None, ">u2", "U1", object, "longdouble", "no such"):
        with pytest.raises(AscendCError, match="ReinterpretCast: dtype is"):
            t.ReinterpretCast(dtype)


def test_a_slice_is_checked_for_alignment_but_not_for_its_place_in_the_buffer():
    array = np.zeros(1 << 20, "i2")
    Duplicate(array[-16:], 5, 2, platform="Ascend910B")
    Duplicate(LocalTensor(array[1:])[15], 6, 2, platform="Ascend910B")
    assert (array[-17:-13].tolist(), array[15:19].tolist()) == ([0, 5, 5, 0], [0, 6, 6, 0])


def test_a_slice_counts_as_aligned_on_host():
    array = np.zeros(64, "i2")
    Duplicate(array[1:], 5, 2)
    with pytest.raises(AscendCError, match="starts 2 bytes into"):
        Duplicate(LocalTensor(array[1:])[1], 6, 2)
    assert array[:4].tolist() == [0, 5, 5, 0]


def test_an_array_that_changes_after_it_is_wrapped():
    array, other = np.zeros(16, "i2"), np.zeros(16, "i2")
    t = LocalTensor(array)
    array.flags.writeable = False
    Not(other, t, 16)
    for write in (lambda: Not(t.ReinterpretCast("i2"), other, 16), lambda: t.SetValue(0, 1)):
        with pytest.raises(AscendCError, match="read-only"):
            write()
    array.flags.writeable = True
    array.resize(1 << 20, refcheck=False)
    for use in (lambda: Not(other, t, 16), lambda: t.GetValue(0), lambda: t[0]):
        with pytest.raises(AscendCError, match="has since been resized"):
            use()


def test_public_names():
    assert [name for name in dir(ascendc) if name[:2] != "__"] == sorted(ascendc.__all__)
    assert ascendc.CompareScalar is ascendc.Compares
    for name in set(ascendc.__all__) - {"CompareScalar"}:
        value = getattr(ascendc, name)
        if callable(value):
            assert (value.__name__, value.__module__) == (name, "pyascend.ascendc")
            assert inspect.getdoc(value)
            assert pickle.loads(pickle.dumps(value)) is value
        if inspect.isroutine(value):
            assert "args" not in inspect.signature(value).parameters
            with pytest.raises(TypeError, match=rf"^{name}\(\)"):
                value(*range(20))
    assert list(inspect.signature(LocalTensor).parameters) == ["array"]
    with pytest.raises(TypeError, match="LocalTensor"):
        LocalTensor()
