"""The two phases: answers, statuses, workspaces and executors."""

import inspect
import itertools
import threading

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn
from pyascend.aclnn import aclnnLtTensor as run, aclnnLtTensorGetWorkspaceSize as plan
from reference import model
from reference.model import DTYPE, FAMILY, INPUTS, OPERATORS
from reference.samples import assert_same, edge_values, failed, values

ND = acl.ACL_FORMAT_ND
X = np.arange(6, dtype=np.float32)


def phases(op, kind, in_place=False):
    name = f"aclnn{'Inplace' * in_place}{op.title().replace('_', '')}{kind}"
    return getattr(aclnn, f"{name}GetWorkspaceSize"), getattr(aclnn, name)


def tensor(dims, data, strides=None, offset=0, storage=None, format=ND, data_type=acl.ACL_FLOAT):
    return acl.aclCreateTensor(dims, data_type, strides, offset, format, storage, data)


def repeatable(*operands):
    status, _, executor = plan(*operands)
    assert status == aclnn.aclSetAclOpExecutorRepeatable(executor) == 0
    return executor


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("platform", FAMILY)
def test_every_form_gives_the_platforms_answer(op, platform):
    pyascend.set_platform(platform)
    for x, y, kind, in_place in itertools.product(INPUTS, INPUTS, ("Tensor", "Scalar"), (0, 1)):
        a, b = values(x, (2, 20)), values(y, 20, 3) if kind == "Tensor" else edge_values(y)[-1]
        out = a if in_place else np.full(a.shape, 7, np.int16)
        first, second = phases(op, kind, in_place)
        planned = first(a, b) if in_place else first(a, b, out)
        try:
            wanted = model.apply(op, a, b, model.name_of(out), platform)
        except model.Refused:
            assert failed(planned, 161002, f"^{first.__name__}: ")
        else:
            assert planned[:2] == (0, 0)
            assert second(None, 0, planned[2]) == 0
            assert_same(out, wanted)


@pytest.mark.parametrize("op", OPERATORS)
def test_signatures_and_docstrings(op):
    for kind, in_place in itertools.product(("Tensor", "Scalar"), (False, True)):
        first, second = phases(op, kind, in_place)
        names = ["selfRef", "other"] if in_place else ["self", "other", "out"]
        assert list(inspect.signature(first).parameters) == names
        assert kind.lower() in first.__doc__
        assert first.__name__ in second.__doc__


def test_checks_come_in_the_stated_order():
    """Each call has its own fault and all the later ones."""
    short = tensor([6], bytes(4))
    deep = tensor([1] * 8 + [4], bytes(4), data_type=acl.ACL_UINT32)
    for operands, status, cause in [
        ((X.astype("c8"), deep, None), 161001, "out is None"),
        ((X.astype("c8"), deep, short), 161002, "self has dtype complex64"),
        ((X, deep, short), 161002, "no compute dtype"),
        ((X.astype("u4"), deep, short), 161002, "other has rank 9"),
        ((X[:4], short, short), 161002, "do not broadcast"),
        ((X, short, X[:4]), 161002, "must have the broadcast shape"),
        ((X, short, short), 161002, "other reaches bytes 0 to 24, outside its memory of 4"),
        ((X[:0], X[:0], np.zeros(0, object)), 161002, "out has dtype object"),
    ]:
        assert failed(plan(*operands), status, cause)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (tensor([6], X, offset=1), "outside its memory"),
        (tensor([6], X, strides=[-1]), "reaches bytes -20"),
        (tensor([6], X, storage=[5]), "outside its storage"),
        (tensor([6], X, strides=[2**62]), "overflows"),
        (tensor([6], X, offset=2**63 - 1), "overflows"),
        (tensor([6], X, offset=2**70), "overflows"),
        (tensor([2**62, 2**62, 6], X, strides=[0, 0, 1]), "2\\*\\*56"),
        (tensor([-6], X), "negative"),
        (tensor([6], X, strides=[1, 1]), "one stride for each"),
        (tensor(6, X), "sequence of integers"),
        (tensor([6], X, format=acl.ACL_FORMAT_FRACTAL_NZ), "private format"),
        (tensor([6], X, format=99), "format is 99"),
        (tensor([6], X, data_type=acl.ACL_STRING), "ACL_STRING"),
        (tensor([6], 0x1000), "bare address"),
        ([0.0] * 6, "is a list"),
        (1.0, "is a scalar; it must be an aclTensor"),
        (acl.aclCreateScalar(1, acl.ACL_FLOAT), "is a scalar"),
    ],
)
def test_a_bad_tensor_is_refused_in_any_place(bad, cause):
    out = np.full(6, 7.0)
    for operands in ((bad, X, out), (X, bad, out)):
        assert failed(plan(*operands), 161002, cause)
    assert plan(X, X, bad)[0] == 161002
    assert (out == 7).all()


def test_bad_scalars():
    destroyed = acl.aclCreateScalar(1, acl.ACL_INT8)
    assert [acl.aclDestroyScalar(destroyed) for _ in range(2)] == [0, 100000]
    for scalar, status, cause in [
        (None, 161001, "other is None"),
        (np.array(1.0), 161002, "is a tensor"),
        (destroyed, 161002, "was destroyed"),
        (acl.aclCreateScalar(np.nan, acl.ACL_INT8), 161002, "outside the range"),
        (acl.aclCreateScalar("1", acl.ACL_INT8), 161002, "must be a bool, an integer"),
        (acl.aclCreateScalar(1, acl.ACL_COMPLEX64), 161002, "complex64"),
    ]:
        assert failed(aclnn.aclnnLtScalarGetWorkspaceSize(X, scalar, X.copy()), status, cause)


def test_views_by_strides_offset_and_any_public_format():
    storage, out = values("bf16", 24), np.zeros((3, 2), bool)
    view = tensor([3, 2], storage, [-8, 3], 17, [4, 6], acl.ACL_FORMAT_NCHW, acl.ACL_BF16)
    assert run(None, 0, plan(view, X[:2], out)[2]) == 0
    assert_same(out, model.apply("lt", storage[[[17, 20], [9, 12], [1, 4]]], X[:2]))


def test_an_empty_tensor_succeeds_without_memory():
    status, size, executor = plan(tensor([0, 6], None), X, tensor([0, 6], None))
    assert (status, size, run(None, 0, executor)) == (0, 0, 0)


def test_the_second_phase_reads_the_data_under_the_first_phases_platform():
    a, out = np.zeros(2, np.uint8), np.zeros(2, bool)
    with pyascend.use_platform("Ascend950"):
        _, _, executor = aclnn.aclnnLtScalarGetWorkspaceSize(a, 300, out)
    a[:] = 7, 200
    assert aclnn.aclSetInputTensorAddr(executor, 0, a, a) == 0
    assert aclnn.aclnnLtScalar(None, 0, executor) == 0
    assert out.tolist() == [True, False]


def test_the_workspace_is_checked_and_really_used(device):
    x = np.array([3, 1, 4, 1, 5, 9], np.float32)
    status, size, executor = plan(x[:-1], x[1:], x[1:])
    assert (status, size) == (0, 5)
    for workspace, given, status, cause in [
        (None, size, 161001, "workspace is None"),
        (bytearray(4), size, 161002, "too small"),
        (bytearray(5), 4, 161002, "too small"),
        (bytes(5), size, 161002, "read-only"),
        (x, size, 161002, "overlaps out"),
    ]:
        assert failed(run(workspace, given, executor), status, cause)
    assert x.tolist() == [3, 1, 4, 1, 5, 9]
    workspace = acl.aclrtMalloc(size)[1]
    assert run(workspace, size, executor) == 0
    assert x[1:].tolist() == np.asarray(workspace).tolist() == [0, 1, 0, 1, 1]


def test_an_executor_runs_once_and_a_refusal_does_not_use_it_up():
    executor = plan(X, X, X.copy())[2]
    assert failed(run(None, 0, None), 161001, "executor is None")
    assert failed(run(None, 0, "executor"), 161002, "is a str")
    assert failed(aclnn.aclnnGtTensor(None, 0, executor), 161002, "belongs to another operator")
    assert failed(run(None, 0, executor, "stream"), 161002, "stream is a str")
    assert run(None, 0, executor) == 0
    assert failed(run(None, 0, executor), 161002, "already run")
    assert failed(aclnn.aclSetAclOpExecutorRepeatable(executor), 161002, "already run")


def test_of_two_threads_only_one_runs_an_executor():
    a, out = np.zeros(1 << 18), np.zeros(1 << 18, bool)
    executors, statuses = [plan(a, a, out)[2] for _ in range(200)], ([], [])
    barrier = threading.Barrier(2)

    def race(results):
        for executor in executors:
            barrier.wait()
            results.append(run(None, 0, executor))

    threads = [threading.Thread(target=race, args=(results,)) for results in statuses]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert [sorted(pair) for pair in zip(*statuses, strict=True)] == [[0, 161002]] * 200


def test_a_repeatable_executor_runs_until_destroyed():
    limit, out = np.zeros(1, np.float32), np.zeros(6, bool)
    executor = repeatable(X, limit, out)
    for limit[0] in range(4):
        assert (run(None, 0, executor), out.sum()) == (0, limit[0])
    assert aclnn.aclDestroyAclOpExecutor(executor) == 0
    assert failed(run(None, 0, executor), 161002, "was destroyed")
    assert failed(aclnn.aclDestroyAclOpExecutor(executor), 161002, "was destroyed")


def test_freed_memory_and_destroyed_tensors(device):
    memory = acl.aclrtMalloc(24)[1]
    described = tensor([6], memory)
    executor = repeatable(X, X, described)
    assert acl.aclDestroyTensor(described) == run(None, 0, executor) == 0
    assert failed(plan(X, X, described), 161002, "out is an aclTensor that was destroyed")
    still_described, on_bare_memory = tensor([6], memory), repeatable(X[:1], np.zeros(24), memory)
    acl.aclrtFree(memory)
    for stale in (executor, on_bare_memory):
        assert failed(run(None, 0, stale), 161002, "out's memory was freed")
    assert failed(plan(still_described, X, X.copy()), 161002, "self's memory was freed")


def test_addresses_can_be_given_after_the_first_phase():
    a, b, out = tensor([6], None), tensor([1], None), tensor([6], None, data_type=acl.ACL_BOOL)
    executor, results = repeatable(a, b, out), np.zeros((2, 6), bool)
    assert failed(run(None, 0, executor), 161001, "self has no data yet")
    assert aclnn.aclSetInputTensorAddr(executor, 0, a, X) == 0
    for limit, result in zip((2, 5), results, strict=True):
        assert aclnn.aclSetInputTensorAddr(executor, 1, b, X[limit:]) == 0
        assert aclnn.aclSetOutputTensorAddr(executor, 0, out, result) == 0
        assert run(None, 0, executor) == 0
    assert results.sum(axis=1).tolist() == [2, 5]


def test_a_refused_address_changes_nothing():
    a, b, out = X.copy(), X + 1, np.zeros(6, bool)
    executor = repeatable(a, b, out)
    set_input, set_output = aclnn.aclSetInputTensorAddr, aclnn.aclSetOutputTensorAddr
    for setter, arguments, status, cause in [
        (set_input, (0, a, None), 161001, "addr is None"),
        (set_input, (0, None, b), 161001, "tensor is None"),
        (set_input, (2, a, b), 161002, "index is 2"),
        (set_input, (0, b, b), 161002, "tensor must be"),
        (set_input, (0, a, b[1:]), 161002, "outside its memory"),
        (set_output, (1, out, b), 161002, "index is 1"),
        (set_output, (0, out, bytes(6)), 161002, "read-only"),
    ]:
        assert failed(setter(executor, *arguments), status, cause)
    assert run(None, 0, executor) == 0
    assert out.all()


def test_in_place_input_and_output_move_together():
    for setter in (aclnn.aclSetInputTensorAddr, aclnn.aclSetOutputTensorAddr):
        first, second = X.copy(), X[::-1].copy()
        executor = aclnn.aclnnInplaceLtScalarGetWorkspaceSize(first, 2)[2]
        assert setter(executor, 0, first, second) == aclnn.aclnnInplaceLtScalar(None, 0, executor)
        assert (first.tolist(), second.tolist()) == (X.tolist(), [0, 0, 0, 0, 1, 1])


def test_overlap_from_a_later_address_needs_no_workspace():
    x, out = values("f32", 5001), np.zeros(5000, DTYPE["f32"])
    wanted, executor = model.apply("lt", x[:-1], X[1:2], "f32"), repeatable(x[:-1], X[1:2], out)
    assert aclnn.aclSetOutputTensorAddr(executor, 0, out, x[1:]) == run(None, 0, executor) == 0
    assert_same(x[1:], wanted)


def test_null_handles_and_a_null_workspace_that_is_not_needed():
    executor = repeatable(X, X, X.copy())
    assert run(None, 64, executor) == 0
    for status in (
        aclnn.aclSetAclOpExecutorRepeatable(None),
        aclnn.aclDestroyAclOpExecutor(None),
        aclnn.aclSetInputTensorAddr(None, 0, X, X),
        aclnn.aclSetOutputTensorAddr(executor, 0, None, X),
    ):
        assert status == 161001


@pytest.mark.parametrize("module", [acl, aclnn])
def test_public_names(module):
    assert [name for name in dir(module) if not name.startswith("__")] == sorted(module.__all__)
    for name in module.__all__:
        assert name.lower().startswith("acl") or name == "DeviceMemory"
        if callable(function := getattr(module, name)):
            assert function.__name__ == name
            assert function.__doc__
            assert "args" not in inspect.signature(function).parameters
        if inspect.isfunction(function):
            with pytest.raises(TypeError, match=rf"^{name}\(\) "):
                function(no_such_argument=1)
