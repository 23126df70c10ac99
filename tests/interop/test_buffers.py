"""DLPack, buffers and whatever NumPy can convert."""

import array
import ctypes
import sys

import numpy as np
import pytest

import pyascend
from reference import model
from reference.model import DTYPE
from reference.samples import assert_same, values

VERSIONED = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Legacy:
    """A producer from before DLPack 1.0. It relabels what NumPy cannot export itself."""

    name, header_bytes = b"dltensor", 0

    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def export(self, **options):
        code = {"bf16": 4, "bool": 6}.get(model.name_of(self.array))
        array = self.array.view(f"u{self.array.itemsize}") if code else self.array
        capsule = array.__dlpack__(**options)
        tensor = capsule_pointer(capsule, self.name) + self.header_bytes
        ctypes.c_int32.from_address(tensor + 8).value = self.device
        if code:
            ctypes.c_uint8.from_address(tensor + 20).value = code
        return capsule

    def __dlpack__(self, stream=None):
        return self.export()


class Versioned(Legacy):
    name, header_bytes = b"dltensor_versioned", 32

    def __dlpack__(self, **options):
        return self.export(**options)

    def __dlpack_device__(self):
        return self.device, 0


PRODUCERS = [Legacy, Versioned] if VERSIONED else [Legacy]


@pytest.mark.parametrize("producer", PRODUCERS)
@pytest.mark.parametrize("name", model.OUTPUTS)
def test_dlpack_in_and_out(producer, name):
    a = values(name if name in model.INPUTS else "f32", (9, 40))[::-1, 1::2].T
    b, out = a[0].copy(), np.zeros((20, 18), DTYPE[name])
    target = producer(out[:, ::2])
    assert pyascend.le(producer(a), producer(b), out=target) is target
    assert_same(out[:, ::2], model.apply("le", a, b, name))
    assert not out[:, 1::2].any()


@pytest.mark.skipif(not VERSIONED, reason="this NumPy cannot export a read-only array")
def test_a_read_only_tensor_is_an_input_only():
    frozen = Versioned(np.frombuffer(bytes([1, 9]), np.uint8))
    assert pyascend.lt(frozen, 5).tolist() == [True, False]
    with pytest.raises(pyascend.AclnnError, match="a is read-only"):
        pyascend.lt_(frozen, 5)


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_tensor_on_another_device_is_refused_and_released(producer):
    data = np.ones(3)
    on_gpu, references = producer(data, device=2), sys.getrefcount(data)
    with pytest.raises(pyascend.AclnnError, match=r"b is on device .* move it to the CPU"):
        pyascend.lt(data, on_gpu)
    assert sys.getrefcount(data) == references


def test_a_broken_producer_is_refused():
    class Broken:
        def __dlpack__(self, **options):
            return "not a capsule"

    with pytest.raises(pyascend.AclnnError, match="a is a Broken that cannot be read"):
        pyascend.lt(Broken(), 1)


def test_buffers_and_lists():
    out = bytearray(3)
    for a in ([1, 5, 9], (1, 5, 9), range(1, 10, 4), b"\1\5\x09", array.array("h", [1, 5, 9])):
        assert pyascend.lt(a, 6, out=out) is out
        assert out == b"\1\1\0"
    numbers = (ctypes.c_float * 2)(1, 7)
    assert list(pyascend.gt_(numbers, memoryview(b"\2\0\2")[::2])) == [0, 1]


def test_memmap(tmp_path):
    mapped = np.memmap(tmp_path / "data", np.int32, "w+", shape=4)
    mapped[:] = 1, 2, 3, 4
    assert pyascend.ge_(mapped, 3) is mapped
    assert np.fromfile(tmp_path / "data", np.int32).tolist() == [0, 0, 1, 1]


def test_pandas_series():
    pandas = pytest.importorskip("pandas")
    assert_same(pyascend.lt(pandas.Series([1.0, 3.0]), pandas.Series([2, 2])), np.arange(2) < 1)
    with pytest.raises(pyascend.AclnnError, match="a has dtype object"):
        pyascend.lt(pandas.Series([1, None], dtype=object), 1)


@pytest.mark.parametrize("name", model.INPUTS)
def test_jax_arrays_are_inputs_only(name):
    jax = pytest.importorskip("jax")
    a = model.cast(values(name, (5, 40)), name)
    with jax.enable_x64():
        on_jax = jax.numpy.asarray(a)
    assert_same(pyascend.gt(on_jax, a[0]), model.apply("gt", a, a[0]))
    with pytest.raises(pyascend.AclnnError, match="read-only"):
        pyascend.gt_(on_jax, a)
