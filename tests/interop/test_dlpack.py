"""The DLPack protocol: copies, and who owns a capsule."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
from entry_points import assert_unwritable, described, raises

import pyascend
from pyascend import aclnn
from reference.samples import failed

needs_keywords = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="this NumPy has only the legacy export"
)
capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)


class Legacy:
    def __init__(self, array):
        self.array, self.shape, self.capsules = array, array.shape, []

    def export(self, array, **options):
        self.capsules.append(array.__dlpack__(**options))
        return self.capsules[-1]

    def __dlpack__(self, stream=None):
        return self.export(self.array)


class CopiesUnlessTold(Legacy):
    def __dlpack__(self, *, max_version=None, copy=None):
        return self.export(self.array, max_version=max_version, copy=copy is None)


class LegacyThatCopiesUnlessTold(Legacy):
    def __dlpack__(self, *, copy=None):
        return self.export(self.array if copy is False else self.array.copy())


class LegacyThatAlwaysCopies(Legacy):
    def __dlpack__(self):
        return self.export(self.array.copy())


class CopiesAndSaysSo(Legacy):
    def __dlpack__(self, *, max_version=None, copy=None):
        return self.export(self.array, max_version=max_version, copy=True)


class CopiesAndTakesNoKeyword(Legacy):
    def __dlpack__(self, *, max_version=None):
        return self.export(self.array.copy(), max_version=max_version)


class MustCopy(Legacy):
    def __dlpack__(self, *, max_version=None, copy=None):
        if copy is False:
            raise BufferError("it cannot export without a copy")
        return self.export(self.array.copy())


def versioned(producer):
    return pytest.param(producer, marks=needs_keywords)


LENDERS = [Legacy, LegacyThatCopiesUnlessTold, versioned(CopiesUnlessTold)]
COPIERS = [LegacyThatAlwaysCopies, MustCopy]
COPIERS += [versioned(CopiesAndSaysSo), versioned(CopiesAndTakesNoKeyword)]


@pytest.mark.parametrize("producer", LENDERS)
@pytest.mark.parametrize("form", [lambda tensor: tensor, described], ids=["bare", "aclTensor"])
def test_both_phases_use_the_producers_own_memory(producer, form):
    a, out = np.zeros(1, np.uint8), np.zeros(1, np.uint8)
    executor = aclnn.aclnnGtScalarGetWorkspaceSize(form(producer(a)), 5, form(producer(out)))[2]
    a[0] = 9
    assert (aclnn.aclnnGtScalar(None, 0, executor), out[0]) == (0, 1)
    pyascend.gt_(producer(a), 5)
    assert a[0] == 1


@pytest.mark.parametrize("producer", COPIERS)
def test_a_copy_serves_only_as_a_one_call_input(producer):
    tensor = producer(np.array([1, 9], np.uint8))
    assert pyascend.lt(tensor, 5).tolist() == [True, False]
    assert_unwritable(tensor, "copy")
    assert failed(aclnn.aclnnLtScalarGetWorkspaceSize(tensor, 5, np.zeros(2)), 161002, "copy")


@pytest.mark.parametrize("producer", LENDERS)
def test_a_capsule_is_marked_used_and_its_tensor_is_deleted_when_done_with(producer):
    tensor, out = producer(np.arange(3.0)), np.zeros(3, bool)
    capsules, array = tensor.capsules, weakref.ref(tensor.array)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(tensor, 1, out)[2]
    assert {capsule_name(capsule)[:13] for capsule in capsules} == {b"used_dltensor"}
    tensor.array = None
    gc.collect()
    assert array() is not None
    assert (aclnn.aclnnLtScalar(None, 0, executor), out.tolist()) == (0, [True, False, False])
    assert array() is None  # though the capsules are still there


def test_a_capsule_is_good_for_one_use():
    class HasOneCapsule(Legacy):
        def __dlpack__(self):
            return self.capsules[0] if self.capsules else self.export(self.array)

    tensor = HasOneCapsule(np.array([1, 9]))
    assert pyascend.lt_(tensor, 5).array.tolist() == [1, 0]
    raises("already used", pyascend.lt, tensor, 5)


def test_a_legacy_export_of_memory_that_numpy_gets_as_read_only_is_not_written():
    class Constant(Legacy):
        def __array__(self, dtype=None, copy=None):
            return np.broadcast_to(self.array, self.shape)

    constant = Constant(np.array([5, 1], np.uint8))
    assert_unwritable(constant, "read-only")
    assert pyascend.lt(constant, 3).tolist() == [False, True]
