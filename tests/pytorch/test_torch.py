"""Torch tensors, and what goes wrong silently through plain DLPack."""

import itertools

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn, ascendc
from reference import model
from reference.model import DTYPE
from reference.samples import assert_same, edge_values, failed, values

torch = pytest.importorskip("torch")
COMPARED_BY_TORCH = [name for name in model.INPUTS if name not in ("u16", "u32", "u64")]


def tensor(array):
    array = model.cast(array, model.name_of(array))  # torch's bools are 0 or 1
    as_bytes = torch.from_numpy(array.reshape(-1).view(np.uint8))
    return as_bytes.view(getattr(torch, array.dtype.name)).reshape(array.shape)


@pytest.mark.parametrize("op", model.OPERATORS)
def test_the_same_answers_as_torch(op):
    names = [name for name in COMPARED_BY_TORCH if name in model.tensor_dtypes(op, "Host")]
    for x, y in itertools.product(names, names):
        a, b = tensor(edge_values(x))[:, None], tensor(edge_values(y))
        ours = getattr(pyascend, op)(a, b)
        if a.is_floating_point() != b.is_floating_point():  # torch would round the integers
            a, b = a.double(), b.double()
        theirs = getattr(torch, op)(a, b)
        assert ours.dtype == theirs.dtype
        assert torch.equal(ours, theirs), (x, y)


@pytest.mark.parametrize("name", model.OUTPUTS)
def test_torch_in_torch_out(name):
    a = values(name if name in model.INPUTS else "f32", (6, 50))
    wanted = tensor(model.apply("ge", a.T, a[:, 0], name))
    out = torch.zeros_like(wanted)
    assert pyascend.ge(tensor(a).T, a[:, 0], out=out) is out
    for result in (out, pyascend.ge(a.T, tensor(a)[:, 0], dtype=wanted.dtype)):
        assert result.dtype == wanted.dtype
        assert result.tolist() == wanted.tolist()


def test_empty_and_0d_tensors():
    assert pyascend.lt(torch.empty(0, 3), 1).shape == (0, 3)
    assert torch.equal(pyascend.lt(torch.tensor(1), 2), torch.tensor(True))


def test_a_lazy_negation_is_honoured():
    negated = torch.tensor([1 + 2j, 1 - 3j]).conj().imag
    assert pyascend.lt(negated, 0).tolist() == [True, False]
    with pytest.raises(pyascend.AclnnError, match="lazily negated"):
        pyascend.lt_(negated, 0)
    out = np.zeros(2, bool)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(negated, 0, out)[2]
    assert (aclnn.aclnnLtScalar(None, 0, executor), out.tolist()) == (0, [True, False])


def test_a_conjugated_out_holds_the_results():
    out = torch.full((2,), 3j).conj()
    assert pyascend.lt(torch.tensor([1, 5]), 2, out=out).tolist() == [1, 0]


def test_requires_grad():
    weights = torch.tensor([1.0, 3.0], requires_grad=True)
    result = pyascend.lt(weights * 1, weights.mean())
    assert (result.tolist(), result.requires_grad) == ([True, False], False)
    with pytest.raises(pyascend.AclnnError, match="out requires grad"):
        pyascend.lt(weights, 2, out=weights)
    assert failed(aclnn.aclnnInplaceLtScalarGetWorkspaceSize(weights, 2), 161002, "requires grad")


def described(data):
    return acl.aclCreateTensor([2], acl.ACL_INT16, None, 0, acl.ACL_FORMAT_ND, None, data)


@pytest.mark.parametrize("name", model.FLOATS)
@pytest.mark.parametrize("count", [5, 1 << 21])
def test_subnormals_survive_flush_to_zero(isa, name, count):
    tiny = np.ones(count, f"u{DTYPE[name].itemsize}").view(DTYPE[name])
    value, zeros, wide = float(tiny[0]), np.zeros_like(tiny), np.zeros(count)
    pyascend.set_num_threads(5)  # new workers inherit the caller's mode
    assert torch.set_flush_denormal(True)
    try:
        results = [pyascend.lt(zeros, tiny), pyascend.lt(wide, tiny), pyascend.lt(zeros, value)]
        still_flushing = (torch.tensor([1], dtype=torch.int32).view(torch.float32) * 1).item() == 0
    finally:
        torch.set_flush_denormal(False)
    assert still_flushing
    assert all(result.all() for result in results)


@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
def test_tensors_without_plain_host_memory_are_refused(monkeypatch):
    monkeypatch.setattr("pyascend._interop.torch._hook", None)  # the operators take meta tensors
    shrunk = torch.ones(1000)
    shrunk.untyped_storage().resize_(4)
    for bad, message in [
        (torch.ones(2, device="meta"), "on device meta.* move it to the CPU"),
        (torch.ones(2).to_sparse(), "cannot be read as an array"),
        (torch.ones(2).to(torch.float8_e5m2), "has dtype torch.float8_e5m2"),
        (shrunk, "reaches outside its storage"),
    ]:
        with pytest.raises(pyascend.AclnnError, match=message):
            pyascend.lt(bad, 1)


def test_an_executor_follows_a_tensor_that_torch_moves():
    a, out = torch.zeros(4), np.zeros(4, bool)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(a, 2, out)[2]
    aclnn.aclSetAclOpExecutorRepeatable(executor)
    a.resize_(1 << 20).resize_(4).copy_(torch.arange(4))
    assert aclnn.aclnnLtScalar(None, 0, executor) == 0
    assert_same(out, np.arange(4) < 2)
    a.resize_(5)
    assert failed(aclnn.aclnnLtScalar(None, 0, executor), 161002, "broadcast shape")


def test_wrapped_memory_that_torch_has_moved_is_refused():
    data, plain = torch.zeros(2, dtype=torch.int16), np.zeros(2, np.int16)
    first, second = aclnn.aclnnInplaceLtScalarGetWorkspaceSize, aclnn.aclnnInplaceLtScalar
    wrapped, local = described(data), ascendc.LocalTensor(data)
    planned, rebound = first(wrapped, 1)[2], first(plain, 1)[2]
    assert aclnn.aclSetInputTensorAddr(rebound, 0, plain, data) == 0
    data.share_memory_()
    assert failed(first(wrapped, 1), 161002, "has since moved")
    for executor in (planned, rebound):
        assert failed(second(None, 0, executor), 161002, "has since moved")
    for use in (lambda: ascendc.Ors(local, plain, 1, 2), lambda: local.GetValue(0)):
        with pytest.raises(ascendc.AscendCError, match="has since moved"):
            use()


def test_a_byte_swapped_result_becomes_native():
    for name in ("bf16", "f32"):
        swapped = DTYPE[name].newbyteorder()
        assert pyascend.lt(torch.arange(2), 1, dtype=swapped).tolist() == [1, 0]
