"""Every way to write a tensor obeys torch: its versions, its inference mode and its lazy copies."""

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn, ascendc
from pyascend._bindings.libtorch import use_short_cuts
from pyascend._calls.signature import ONE_CALL_SIGNATURES

torch = pytest.importorskip("torch")
FIRST = np.array([True, False])


@pytest.fixture(params=["libtorch", "python"], autouse=True)
def short_cuts(request):
    pyascend.lt(torch.ones(1), 1)  # which connects to torch
    use_short_cuts(torch if request.param == "libtorch" else None)
    yield
    use_short_cuts(torch)


def sample():
    return torch.tensor([1, 3], dtype=torch.int16)


def described(data):
    return acl.aclCreateTensor([2], acl.ACL_INT16, None, 0, acl.ACL_FORMAT_ND, None, data)


def succeed(status):
    if status:
        raise ValueError(acl.aclGetRecentErrMsg())


def in_two_phases(name, *arguments):
    status, size, executor = getattr(aclnn, f"aclnn{name}GetWorkspaceSize")(*arguments)
    succeed(status or getattr(aclnn, f"aclnn{name}")(np.empty(size, "u1"), size, executor))


WRITES = {  # each changes `sample()`
    "lt_": lambda x: pyascend.lt_(x, 2),
    "bitwise_not_": pyascend.bitwise_not_,
    "masked_fill_": lambda x: pyascend.masked_fill_(x, torch.tensor(FIRST), 7),
    "general path": lambda x: pyascend.masked_fill_(x, [True, False], 7),
    "masked_assign_": lambda x: pyascend.masked_assign_(x, np.array([True, True]), x.flip(0)),
    "masked_scatter_": lambda x: pyascend.masked_scatter_(x, FIRST, x[1:]),
    "out": lambda x: pyascend.lt(np.ones(2), 2, out=x),
    "out of where": lambda x: pyascend.where(FIRST, 7, x, out=x),
    "aclnn out": lambda x: in_two_phases("LtScalar", x, 2, x),
    "aclnn in place": lambda x: in_two_phases("InplaceMaskedFillScalar", x, FIRST, 7),
    "aclTensor": lambda x: in_two_phases("InplaceLtScalar", described(x), 2),
    "memcpy": lambda x: succeed(acl.aclrtMemcpy(x, 4, bytes(4), 4, acl.ACL_MEMCPY_DEFAULT)),
    "Ascend C": lambda x: ascendc.Ors(x, x, 4, 2),
    "LocalTensor": lambda x: ascendc.Duplicate(ascendc.LocalTensor(x), 4, 2, 1, 1, 8),
    "SetValue": lambda x: ascendc.LocalTensor(x).SetValue(0, 7),
}
READS = {
    "lt": lambda x: pyascend.lt(x, 2),
    "any": pyascend.any,
    "general path": lambda x: pyascend.lt(x, [2, 2]),
    "where": lambda x: pyascend.where(FIRST, x, 0),
    "masked_fill": lambda x: pyascend.masked_fill(x, FIRST, 0),
    "masked_index": lambda x: pyascend.masked_index(x, FIRST),
    "nonzero": pyascend.nonzero,
    "source": lambda x: pyascend.masked_scatter_(sample(), FIRST, x),
    "beside a write": lambda x: pyascend.lt_(sample(), x),
    "explain": lambda x: pyascend.explain("lt", x, 2),
    "verdict": lambda x: pyascend.verdict("lt", x, 2, platform="Ascend910B"),
    "aclnn": lambda x: in_two_phases("LtScalar", x, 2, np.zeros(2, bool)),
    "Ascend C": lambda x: ascendc.Ors(sample(), x, 4, 2),
}
each_write = pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)


def after(write):
    written = sample()
    write(written)
    assert written.tolist() != [1, 3]
    return written.tolist()


@each_write
def test_writing_a_saved_tensor_makes_backward_raise(write):
    saved = sample()
    loss = (torch.ones(2, requires_grad=True) * saved).sum()
    write(saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@each_write
def test_an_inference_tensor_is_written_only_in_inference_mode(write):
    with torch.inference_mode():
        x = sample()
    for target in (x, x[:]):
        with pytest.raises(ValueError, match="is an inference tensor"):
            write(target)
    assert x.tolist() == [1, 3]
    with torch.inference_mode():
        write(x)
    assert x.tolist() == after(write)


def test_no_in_place_function_writes_an_inference_tensor():
    with torch.inference_mode():
        x = torch.tensor([True, False])
    for name, signature in ONE_CALL_SIGNATURES.items():
        if name.endswith("_"):
            others = (~x, True)[: len(signature.input_names) - 1]
            with pytest.raises(pyascend.AclnnError, match="a is an inference tensor"):
                getattr(pyascend, name)(x, *others)
    assert pyascend.logical_not(x).tolist() == [False, True]


def test_the_mode_counts_at_the_time_of_the_write():
    with torch.inference_mode():
        x = sample()
        local, wrapped = ascendc.LocalTensor(x), described(x)
        executors = [aclnn.aclnnInplaceLtScalarGetWorkspaceSize(t, 2)[2] for t in (x, wrapped)]
    for executor in executors:
        assert aclnn.aclnnInplaceLtScalar(None, 0, executor) == 161002
    with pytest.raises(ascendc.AscendCError, match="dst is an inference tensor"):
        ascendc.Duplicate(local, 4, 2)
    assert x.tolist() == [1, 3]


@each_write
def test_a_write_gives_a_lazy_clone_its_own_copy(write):
    original = sample()
    clone = torch._lazy_clone(original)
    write(clone)
    assert (original.tolist(), clone.tolist()) == ([1, 3], after(write))


def test_a_clone_that_is_made_between_the_phases_is_not_written():
    x = sample()
    executor = aclnn.aclnnInplaceLtScalarGetWorkspaceSize(x, 2)[2]
    clone = torch._lazy_clone(x)
    assert aclnn.aclnnInplaceLtScalar(None, 0, executor) == 0
    assert (x.tolist(), clone.tolist()) == ([1, 0], [1, 3])


@pytest.mark.skipif(not hasattr(torch.Tensor, "const_data_ptr"), reason="this torch must copy")
@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_a_read_leaves_a_lazy_clone_lazy(read):
    original = sample()
    clone = torch._lazy_clone(original)
    assert str(read(clone)) == str(read(sample()))
    assert clone.const_data_ptr() == original.const_data_ptr()
