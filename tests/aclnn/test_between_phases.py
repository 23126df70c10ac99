"""What may happen to an operand after the first phase: other threads, locks and moves."""

import sys
import threading

import numpy as np
import pytest

from pyascend import acl, aclnn
from pyascend.aclnn import aclnnLtTensor as run, aclnnLtTensorGetWorkspaceSize as plan
from reference.samples import failed

X = np.arange(4, dtype=np.float32)


class Subclass(np.ndarray):
    pass


def described(data):
    return acl.aclCreateTensor([4], acl.ACL_FLOAT, None, 0, acl.ACL_FORMAT_ND, None, data)


def bare(out):
    return plan(X, X + 1, out)[2]


def behind_a_tensor(out):
    return plan(X, X + 1, described(out))[2]


def moved_to(out):
    tensor = described(None)
    executor = plan(X, X + 1, tensor)[2]
    assert aclnn.aclSetOutputTensorAddr(executor, 0, tensor, out) == 0
    return executor


each_form = pytest.mark.parametrize("executor_for", [bare, behind_a_tensor, moved_to])


@each_form
@pytest.mark.parametrize("cls", [np.ndarray, Subclass])
def test_an_out_made_read_only_is_not_written(executor_for, cls):
    out = np.full(4, 7, np.float32).view(cls)
    executor = executor_for(out)
    out.flags.writeable = False
    assert failed(run(None, 0, executor), 161002, "out is read-only")
    assert out.tolist() == [7] * 4
    out.flags.writeable = True
    assert run(None, 0, executor) == 0
    assert out.tolist() == [1] * 4


@each_form
def test_an_out_that_has_come_to_require_grad_is_not_written(executor_for):
    out = pytest.importorskip("torch").full((4,), 7.0)
    executor = executor_for(out)
    out.requires_grad_()
    assert failed(run(None, 0, executor), 161002, "out requires grad")
    assert out.tolist() == [7] * 4


def test_in_place_and_before_the_first_phase():
    target = X.copy()
    tensor = described(target)
    executors = [aclnn.aclnnInplaceLtScalarGetWorkspaceSize(x, 2)[2] for x in (target, tensor)]
    target.flags.writeable = False
    for executor in executors:
        assert failed(aclnn.aclnnInplaceLtScalar(None, 0, executor), 161002, "selfRef is read-only")
    assert failed(plan(X, X, tensor), 161002, "out is read-only")
    assert target.tolist() == X.tolist()


def test_an_input_may_be_made_read_only():
    a, b, out = X.copy(), X + 1, np.zeros(4, bool)
    executor = plan(a, described(b), out)[2]
    a.flags.writeable = b.flags.writeable = False
    assert (run(None, 0, executor), out.all()) == (0, True)


@each_form
def test_an_array_whose_memory_numpy_has_replaced_is_not_written(executor_for):
    out = np.zeros(4, np.float32)
    executor = executor_for(out)
    out.resize(1 << 20, refcheck=False)
    assert failed(run(None, 0, executor), 161002, "broadcast shape|has since moved")
    assert not out.any()


def test_a_torch_workspace_counts_as_written():
    torch = pytest.importorskip("torch")
    weights, workspace, x = torch.ones(4, requires_grad=True), torch.ones(4), X.copy()
    loss = (weights * workspace).sum()
    _, size, executor = plan(x[:-1], x[1:], x[1:])
    assert failed(run(weights, size, executor), 161002, "workspace requires grad")
    assert run(workspace, size, executor) == 0
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_move_in_the_middle_of_another_is_kept():
    a, b, out = X.copy(), X.copy(), np.zeros(4, bool)
    executor = plan(a, b, out)[2]

    class MovesTheOtherInput:
        low = X - 1

        def __array__(self, dtype=None, copy=None):
            assert aclnn.aclSetInputTensorAddr(executor, 1, b, X - 0.5) == 0
            return self.low

    a[:], b[:] = 9, -9
    assert aclnn.aclSetInputTensorAddr(executor, 0, a, MovesTheOtherInput()) == 0
    assert (run(None, 0, executor), out.all()) == (0, True)


def test_two_threads_that_move_different_operands_lose_no_move():
    a, b, out = X + 9, X - 9, np.zeros(4, bool)
    executors, barrier = [plan(a, b, out)[2] for _ in range(300)], threading.Barrier(2)

    def move(*arguments):
        for executor in executors:
            barrier.wait()
            assert aclnn.aclSetInputTensorAddr(executor, *arguments) == 0

    threads = [threading.Thread(target=move, args=args) for args in ((0, a, X), (1, b, X + 1))]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
    finally:
        sys.setswitchinterval(interval)
    for executor in executors:
        assert (run(None, 0, executor), out.all()) == (0, True)


def test_a_tensor_in_two_slots_moves_in_one():
    tensor, out = described(X), np.zeros(4, bool)
    executor = plan(tensor, tensor, out)[2]
    assert aclnn.aclSetInputTensorAddr(executor, 1, tensor, X + 1) == 0
    assert (run(None, 0, executor), out.all()) == (0, True)
