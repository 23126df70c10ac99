"""The pool: under many callers, across forks, and within its limits."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyascend
from reference import model
from reference.samples import assert_same, run_python, values


def test_sixteen_callers_while_the_thread_count_changes():
    def call(seed):
        a = values("f32", (3 + seed, 5000 * (1 + seed % 5)), seed)
        b = values(("f32", "i16")[seed % 2], a.shape[seed % 4 // 2 :], 99)
        wanted = model.apply("lt", a, b)
        for turn in range(60):
            pyascend.set_num_threads(1 + (seed + turn) % 6)
            assert_same(pyascend.lt(a, b), wanted)

    with ThreadPoolExecutor(16) as callers:
        assert len(list(callers.map(call, range(16)))) == 16


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_bursts_of_shared_work(threads):
    """Back-to-back calls keep workers spinning, and pauses put them to sleep."""
    pyascend.set_num_threads(threads)
    for count, step in [(30_011, 1), (300_007, 1), (300_007, -1), (3_000_017, 1)]:
        a, out = np.arange(count, dtype=np.int32)[::step], np.empty((30, count), bool)
        for _ in range(3):
            for limit, row in enumerate(out):
                pyascend.lt(a, limit * count // 30, out=row)
            assert np.count_nonzero(out, 1).tolist() == [n * count // 30 for n in range(30)]
            out[:] = True
            time.sleep(0.002)


@pytest.mark.native
def test_other_threads_run_during_a_large_call():
    out = np.zeros((1 << 13, 1 << 13), np.uint8)
    first, last, column = out[0], out[-1], np.zeros((1 << 13, 1))
    caller = threading.Thread(target=lambda: pyascend.eq(column, column.T, out=out))
    pyascend.set_num_threads(1)
    caller.start()
    seen = set()
    while caller.is_alive():
        seen.add((first[0], last[-1]))
    assert (1, 0) in seen


def test_set_num_threads():
    pyascend.set_num_threads(10**30)
    assert pyascend.get_num_threads() == 256
    with pytest.raises(ValueError, match="at least 1"):
        pyascend.set_num_threads(0)
    with pytest.raises(TypeError):
        pyascend.set_num_threads(1.5)


@pytest.mark.subprocess
def test_workers_start_late_and_sleep_when_idle():
    run_python("""
        import os, time
        import numpy as np, pyascend
        pyascend.set_num_threads(3)
        others = set(os.listdir("/proc/self/task"))
        pyascend.lt(np.ones(100), 2)
        assert set(os.listdir("/proc/self/task")) == others
        pyascend.lt(np.ones(1 << 23), 2)
        workers = set(os.listdir("/proc/self/task")) - others
        assert len(workers) == 2

        def activity():
            time.sleep(0.5)
            lines = [line for id in workers for line in open(f"/proc/self/task/{id}/status")]
            return [line for line in lines if line.startswith("State") or "ctxt" in line]

        idle = activity()
        assert activity() == idle and "running" not in str(idle), idle
    """)


@pytest.mark.subprocess
@pytest.mark.parametrize("torch", ["never", "before", "after"])
def test_fork_during_threaded_work_with_a_live_stream(torch):
    if torch != "never":
        pytest.importorskip("torch")
    use_torch = "import torch; torch.ones(1 << 22).sum()"
    run_python(f"""
        import os, signal, threading
        {use_torch if torch == "before" else ""}
        import numpy as np, pyascend
        from pyascend import acl, aclnn
        {use_torch if torch == "after" else ""}
        pyascend.set_num_threads(3)
        acl.aclrtSetDevice(0)
        stream, x, done = acl.aclrtCreateStream()[1], np.arange(1 << 21), threading.Event()

        def work(limit):
            out = np.ones(x.shape, bool)
            _, size, executor = aclnn.aclnnLtScalarGetWorkspaceSize(x, limit, out)
            assert aclnn.aclnnLtScalar(None, size, executor, stream) == 0
            assert pyascend.lt(x, limit).sum() == limit
            return out

        def keep_busy():
            while not done.is_set():
                pyascend.lt(x, x)

        threading.Thread(target=keep_busy, daemon=True).start()
        for limit in range(1000, 1015):
            queued = work(limit)
            if (child := os.fork()) == 0:
                signal.alarm(100)
                mine = work(7)
                assert acl.aclrtSynchronizeStream(stream) == 0
                os._exit(0 if (queued.sum(), mine.sum()) == (limit, 7) else 1)
            assert os.waitpid(child, 0)[1] == 0
        done.set()
    """)


@pytest.mark.subprocess
@pytest.mark.parametrize("order", ["pyascend, threadpoolctl", "threadpoolctl, pyascend"])
def test_threadpoolctl(order):
    pytest.importorskip("threadpoolctl")
    run_python(f"""
        import {order}
        pyascend.set_num_threads(5)
        [ours] = [p for p in threadpoolctl.threadpool_info() if p["user_api"] == "pyascend"]
        assert (ours["num_threads"], ours["version"]) == (5, pyascend.__version__)
        with threadpoolctl.threadpool_limits(1):
            assert pyascend.get_num_threads() == 1
        assert pyascend.get_num_threads() == 5
    """)
