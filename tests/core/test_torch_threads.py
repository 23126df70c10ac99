"""On torch tensors, the work goes to torch's own threads, and keeps to torch's thread count."""

import ctypes.util
import os

import pytest

from reference.samples import run_python

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.subprocess, pytest.mark.native]
needs_torch_parallel_for = pytest.mark.skipif(torch.__version__ < "2.10", reason="torch is older")

START = """
        import ctypes, os, signal
        import numpy as np, torch

        def threads():
            return len(os.listdir("/proc/self/task"))

        def exits_cleanly(work):
            if (child := os.fork()) == 0:
                signal.alarm(100)
                os._exit(0 if work() else 1)
            return os.waitpid(child, 0)[1] == 0

        torch.set_num_threads(3)
        x = torch.from_numpy(np.arange(1 << 23, dtype="f4"))

        def count_below(limit):
            import pyascend
            return np.count_nonzero(pyascend.lt(x, limit).numpy())
"""


@needs_torch_parallel_for
@pytest.mark.parametrize("openmp", ["torch's", "the system's"])
def test_torchs_threads_work_and_no_other_thread_starts(openmp):
    environment = dict(os.environ)
    if openmp == "the system's":  # as after importing a library that links to it
        if (library := ctypes.util.find_library("gomp")) is None:
            pytest.skip("the system has no libgomp")
        environment["LD_PRELOAD"] = f"{environment.get('LD_PRELOAD', '')} {library}"
    code = f"""{START}
        import pyascend
        pyascend.set_num_threads(4)
        before = threads()
        assert [count_below(n) for n in (5, 4_000_000)] == [5, 4_000_000]
        assert threads() == before + 2
        square = x[: 1 << 22].view(2048, 2048)
        assert torch.equal(pyascend.ge(square, square.T), square >= square.T)
        assert threads() == before + 2  # so torch needed none of its own
        pyascend.lt(x.numpy(), 5)
        assert threads() > before + 2
    """
    run_python(code, environment)


def test_both_thread_limits_hold():
    run_python(f"""{START}
        import pyascend
        for ours, torchs, started in [(1, 3, 0), (3, 1, 0), (2, 3, 1)]:
            pyascend.set_num_threads(ours)
            torch.set_num_threads(torchs)
            before = threads()
            assert count_below(77) == 77
            assert threads() - before == started, (ours, torchs)
    """)


@needs_torch_parallel_for
def test_a_call_inside_torchs_parallel_region():
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads(3)
        x.sum()
        before, counts, index = threads(), [], ctypes.c_int64

        @ctypes.CFUNCTYPE(None, index, index, ctypes.c_void_p)
        def task(first, stop, context):
            counts.append(count_below(8_000_000 + first))

        ctypes.CDLL(torch._C.__file__).torch_parallel_for(index(0), index(3), index(1), task, None)
        assert sorted(counts) == [8_000_000, 8_000_001, 8_000_002]
        assert threads() == before
    """)


@pytest.mark.parametrize("order", ["torch, pyascend", "pyascend, torch"])
def test_openmp_binding_leaves_us_every_cpu(order):
    cpus = os.sched_getaffinity(0)
    usual = int(run_python("import pyascend; print(pyascend.get_num_threads())"))
    code = f"""
        import os, numpy as np, {order}
        assert len(os.sched_getaffinity(0)) == 1
        assert pyascend.get_num_threads() == {usual}
        pyascend.set_num_threads(2)
        others = set(os.listdir("/proc/self/task"))
        pyascend.lt(np.ones(1 << 23), 2)
        [worker] = set(os.listdir("/proc/self/task")) - others
        assert os.sched_getaffinity(int(worker)) == ({cpus} - os.sched_getaffinity(0) or {cpus})
    """
    run_python(code, {**os.environ, "OMP_PROC_BIND": "close"})


def test_flush_to_zero_in_torchs_threads_changes_nothing_and_stays():
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads(3)
        tiny = torch.from_numpy(np.full(1 << 22, 1e-42, "f4"))
        assert torch.set_flush_denormal(True)  # its threads start after this, and inherit it
        assert not (tiny > 0).any()
        assert pyascend.gt(tiny, 0).all()
        assert not (tiny > 0).any()
    """)


@pytest.mark.parametrize("first_call", ["count_below(1)", "pass"])
def test_a_child_uses_the_pool_within_torchs_count(first_call):
    run_python(f"""{START}
        os.environ["PYASCEND_NUM_THREADS"] = "5"
        {first_call}
        x.sum()

        def work():
            import pyascend
            before = threads()
            return count_below(8) == 8 and threads() == before + 2

        assert exits_cleanly(work)
    """)
