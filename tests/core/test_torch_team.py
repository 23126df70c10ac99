"""On torch tensors, the work goes to torch's OpenMP team, if the calling thread has one."""

import os

import pytest

from reference.samples import run_python

pytest.importorskip("torch")
pytestmark = [pytest.mark.subprocess, pytest.mark.native]

START = """
        import os, resource, signal, threading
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


def test_the_team_works_and_no_other_thread_starts():
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads(4)
        x.sum()
        before = threads()
        assert [count_below(n) for n in (5, 4_000_000)] == [5, 4_000_000]
        square = x[: 1 << 22].view(2048, 2048)
        assert torch.equal(pyascend.ge(square, square.T), square >= square.T)
        assert threads() == before
        pyascend.lt(x.numpy(), 5)
        assert threads() > before
    """)


@pytest.mark.parametrize(("ours", "torchs", "started"), [(1, 3, 0), (2, 3, 1), (3, 1, 2)])
def test_our_limit_holds_whatever_torchs_is(ours, torchs, started):
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads({ours})
        torch.set_num_threads({torchs})
        x.sum()
        before = threads()
        assert count_below(77) == 77
        assert threads() - before == {started}
    """)


@pytest.mark.parametrize("torchs", [1, 3])
def test_no_calling_thread_gets_a_team_from_us(torchs):
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads(3)
        torch.set_num_threads({torchs})
        pyascend.lt(x.numpy(), 5)  # which starts our own workers
        before, meeting, counts = threads(), threading.Barrier(2), []

        def call():
            counts.append(count_below(7))
            meeting.wait()
            threading.Event().wait()

        for _ in range(8):
            threading.Thread(target=call, daemon=True).start()
            meeting.wait()
        assert (count_below(7), counts, threads() - before) == (7, [7] * 8, 8)
    """)


def test_we_do_not_enlarge_a_team():
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads(5)
        x.sum()
        torch.set_num_threads(4)
        assert count_below(7) == 7
        before = threads()
        x.sum()
        assert threads() == before + 1  # so the fourth member was left for torch to start
    """)


def test_a_call_survives_when_no_thread_can_start():
    environment = {**os.environ, "OMP_STACKSIZE": "4G"}
    code = f"""{START}
        import pyascend
        pyascend.set_num_threads(3)
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30, resource.RLIM_INFINITY))
        assert count_below(7) == 7
    """
    run_python(code, environment)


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


def test_flush_to_zero_in_the_team_changes_nothing_and_stays():
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads(3)
        tiny = torch.from_numpy(np.full(1 << 22, 1e-42, "f4"))
        assert torch.set_flush_denormal(True)  # the team starts after this, and inherits it
        assert not (tiny > 0).any()
        assert pyascend.gt(tiny, 0).all()
        assert not (tiny > 0).any()
    """)


def test_a_child_can_use_torch_after_our_call():
    run_python(f"""{START}
        import pyascend
        pyascend.set_num_threads(3)
        assert count_below(9) == 9
        assert exits_cleanly(lambda: count_below(8) == 8 and (x < 7).sum() == 7)
        assert count_below(6) == 6
    """)


@pytest.mark.parametrize("first_call", ["count_below(1)", "pass"])
def test_a_child_leaves_its_parents_team_alone(first_call):
    run_python(f"""{START}
        os.environ["PYASCEND_NUM_THREADS"] = "3"
        {first_call}
        x.sum()
        assert exits_cleanly(lambda: count_below(8) == 8)
    """)
