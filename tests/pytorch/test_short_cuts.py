"""Small calls go through libtorch itself, or through Python in a torch that lacks a function."""

import gc
import weakref

import pytest

import pyascend
from pyascend._bindings.libtorch import use_short_cuts

torch = pytest.importorskip("torch")


@pytest.fixture(params=["libtorch", "python"], autouse=True)
def route(request):
    pyascend.lt(torch.ones(1), 1)  # which connects to torch
    assert use_short_cuts(torch) or torch.__version__ < "2.10"
    if request.param == "python":
        assert not use_short_cuts(None)
    yield
    use_short_cuts(torch)


@pytest.mark.parametrize("dtype", [None, "float16", "uint64", "int8"])
def test_a_result_is_an_ordinary_tensor(dtype):
    x = torch.arange(24.0).view(2, 3, 4).permute(2, 0, 1)
    result, wanted = pyascend.lt(x, 7, dtype=dtype), x < 7
    assert result.dtype == getattr(torch, dtype or "bool")
    assert (result.tolist(), result.stride()) == (wanted.tolist(), wanted.stride())
    assert (result.device, result._version, result.requires_grad) == (x.device, 0, False)
    assert result.resize_(1000).share_memory_().is_shared()


def test_a_result_is_freed_with_its_last_reference():
    result = pyascend.lt(torch.ones(3), 2)
    watchers = [weakref.ref(result), weakref.ref(result.untyped_storage())]
    del result
    gc.collect()
    assert [watcher() for watcher in watchers] == [None, None]


def test_a_result_follows_inference_mode_and_not_the_default_device():
    x = torch.ones(3)
    with torch.inference_mode():
        assert pyascend.lt(x, 2).is_inference()
    with torch.device("meta"):
        assert pyascend.lt(x, 2).tolist() == [True] * 3


def test_a_view_is_read_at_its_offset_and_within_its_storage():
    x = torch.arange(8.0)
    assert pyascend.lt(torch._neg_view(x[5:]), -5).tolist() == [False, True, True]
    tail = x[5:]
    x.untyped_storage().resize_(28)
    with pytest.raises(pyascend.AclnnError, match="outside its storage"):
        pyascend.lt(tail, 1)
