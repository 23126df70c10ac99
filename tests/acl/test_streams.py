"""Streams: order, failures, the bounded queue, and finalizers that use a stream."""

import _thread
import gc
import threading
import time
import weakref

import numpy as np
import pytest

from pyascend import acl, aclnn
from pyascend.acl._work_queue import CAPACITY
from reference.samples import failed

COPY = acl.ACL_MEMCPY_DEFAULT
PATIENCE = 60  # seconds after which something counts as hung


def in_thread(action):
    thread = threading.Thread(target=action, daemon=True)
    thread.start()
    return thread


def ends(thread):
    thread.join(PATIENCE)
    return not thread.is_alive()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def hold(stream):
    """Keeps the stream from going further until the returned event is set."""
    gate = threading.Event()
    stream._submit("gate", lambda: gate.wait(2 * PATIENCE))
    return gate


def operand_with(finalizer):
    class Finalized(np.ndarray):
        def __del__(self):
            finalizer()

    return np.zeros(1, np.uint8).view(Finalized)


def queue(stream, a, b, out):
    _, size, executor = aclnn.aclnnBitwiseOrScalarGetWorkspaceSize(a, b, out)
    return aclnn.aclnnBitwiseOrScalar(None, size, executor, stream)


def test_a_stream_runs_in_order(stream):
    chain = np.zeros((41, 50_000), np.int64)
    for i in range(40):
        assert queue(stream, chain[i], 1 << i, chain[i + 1]) == 0
    assert acl.aclrtSynchronizeStream(stream) == 0
    assert (chain[-1] == 2**40 - 1).all()


def test_a_stream_runs_in_the_background_and_keeps_memory_alive(stream):
    gate, out = hold(stream), np.zeros(4, np.uint8)
    memory = acl.aclrtMalloc(4)[1]
    acl.aclrtMemcpy(memory, 4, bytes([2, 4, 6, 8]), 4, COPY)
    tensor = acl.aclCreateTensor([4], acl.ACL_UINT8, None, 0, acl.ACL_FORMAT_ND, None, memory)
    statuses = [queue(stream, tensor, 1, out), acl.aclDestroyTensor(tensor), acl.aclrtFree(memory)]
    before = out.tolist()
    gate.set()
    assert acl.aclrtSynchronizeStream(stream) == 0
    assert (statuses, before, out.tolist()) == ([0, 0, 0], [0, 0, 0, 0], [3, 5, 7, 9])


def test_a_failure_is_reported_once_at_synchronisation(stream):
    out = np.zeros(1, np.uint8)
    stream._submit("aclnnLtTensor", lambda: np.empty(2**60, np.uint8))
    assert queue(stream, out, 1, out) == 0
    assert failed(acl.aclrtSynchronizeStream(stream), 207001, "aclnnLtTensor ran out of memory")
    assert (acl.aclrtSynchronizeStream(stream), out[0]) == (0, 1)


def test_destroying_a_stream_finishes_its_work(device):
    stream, out = acl.aclrtCreateStream()[1], np.zeros(1 << 22, np.uint8)
    assert queue(stream, out, 1, out) == acl.aclrtDestroyStream(stream) == 0
    assert out.all()
    assert failed(queue(stream, out, 2, out), 161002, "stream was destroyed")
    assert acl.aclrtDestroyStream(stream) == acl.aclrtSynchronizeStream(stream) == 100000


def test_operands_are_released_before_synchronize_returns(stream):
    for _ in range(200):
        out = bytearray(8)
        assert queue(stream, out, 1, out) == acl.aclrtSynchronizeStream(stream) == 0
        out.clear()  # raises BufferError while anything borrows it


def test_a_dropped_stream_finishes_its_work_and_leaves_no_thread(device):
    stream, out = acl.aclrtCreateStream()[1], np.zeros(1, np.uint8)
    gate, work_queue = hold(stream), weakref.ref(stream._queue)
    queue(stream, out, 1, out)
    del stream
    gate.set()
    wait_until(lambda: work_queue() is None)
    assert out[0] == 1


def test_synchronize_does_not_wait_for_later_work(stream):
    earlier, statuses = hold(stream), []
    waiter = in_thread(lambda: statuses.append(acl.aclrtSynchronizeStream(stream)))
    wait_until(lambda: len(stream._queue._entries) == 2)
    later = hold(stream)
    earlier.set()
    finished = ends(waiter)
    later.set()
    assert (finished, statuses) == (True, [0])


def test_a_launch_waits_while_the_queue_is_full(stream):
    gate, outs, statuses = hold(stream), np.zeros((3 * CAPACITY, 1), np.uint8), []

    def feed():
        for out in outs:
            statuses.append(queue(stream, out, 1, out))

    feeder = in_thread(feed)
    wait_until(lambda: len(statuses) >= CAPACITY - 2)
    feeder.join(0.2)
    launched = len(statuses)
    gate.set()
    assert ends(feeder)
    assert launched < CAPACITY
    assert (acl.aclrtSynchronizeStream(stream), set(statuses), outs.all()) == (0, {0}, True)


def test_each_thread_finds_its_own_work_done(stream):
    found = []

    def launch_and_wait():
        for _ in range(300):
            out = np.zeros(1, np.uint8)
            found.append((queue(stream, out, 1, out), acl.aclrtSynchronizeStream(stream), out[0]))

    assert all(map(ends, [in_thread(launch_and_wait) for _ in range(4)]))
    assert found == [(0, 0, 1)] * 1200


def test_without_a_thread_the_caller_does_the_work(stream, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(_thread, "start_new_thread", refuse)
    out = np.zeros(1, np.uint8)
    assert (queue(stream, out, 1, out), out[0], acl.aclrtSynchronizeStream(stream)) == (0, 1, 0)


@pytest.mark.parametrize("call", [acl.aclrtSynchronizeStream, acl.aclrtDestroyStream])
def test_an_operands_finalizer_may_wait_for_the_stream(device, call):
    stream, out, seen = acl.aclrtCreateStream()[1], np.zeros(1, np.uint8), []
    gate = hold(stream)
    queue(stream, operand_with(lambda: seen.append((call(stream), out[0]))), 1, out)
    queue(stream, out, 2, out)
    gate.set()
    wait_until(lambda: seen)
    assert seen == [(0, 3)]


def test_hundreds_of_finalizers_that_launch_and_wait(stream):
    gate, out, statuses = hold(stream), np.zeros(1, np.uint8), []

    def finalizer():
        statuses.extend(queue(stream, out, 1, out) for _ in range(3))
        statuses.append(acl.aclrtSynchronizeStream(stream))

    for _ in range(400):
        queue(stream, operand_with(finalizer), 1, out)
    gate.set()
    assert ends(in_thread(lambda: acl.aclrtSynchronizeStream(stream)))
    assert statuses == [0] * 4 * 400


def test_finalizers_on_two_streams_may_wait_for_each_other(device):
    streams = [acl.aclrtCreateStream()[1] for _ in range(2)]
    gates, outs = [hold(stream) for stream in streams], np.zeros((2, 1), np.uint8)
    both_in_finalizers, seen = threading.Barrier(2), []

    def wait_for(i):
        both_in_finalizers.wait(PATIENCE)
        seen.append((acl.aclrtSynchronizeStream(streams[i]), outs[i, 0]))

    for i, stream in enumerate(streams):
        queue(stream, operand_with(lambda i=i: wait_for(1 - i)), 1, outs[i])
        queue(stream, outs[i], 2, outs[i])
    for gate in gates:
        gate.set()
    wait_until(lambda: len(seen) == 2)
    assert seen == [(0, 3), (0, 3)]


def test_a_finalizer_inside_a_launch_cannot_wait_for_that_launch(stream):
    statuses = []

    def collect_garbage():
        cycle = [operand_with(lambda: statuses.append(acl.aclrtSynchronizeStream(stream)))]
        cycle.append(cycle)
        del cycle
        gc.collect()

    stream._submit("aclnnLtTensor", collect_garbage)
    assert ends(in_thread(lambda: acl.aclrtSynchronizeStream(stream)))
    assert statuses == [361001]
