"""Both modes follow the threads that their block starts, and an audit says what it did not see."""

import multiprocessing
import multiprocessing.pool
import platform
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

torch = pytest.importorskip("torch")
checks = pytest.importorskip("pyascend.torch")

pytestmark = pytest.mark.native

A2 = "Ascend910B"
PIXEL = torch.tensor([200], dtype=torch.uint8)


def compare():
    """True on the chip, and false in torch."""
    return (PIXEL < 300).item()


def in_a_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def in_an_executor(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def in_a_thread_pool(function):
    with multiprocessing.pool.ThreadPool(1) as pool:
        return pool.apply(function)


def in_a_threads_thread(function):
    return in_a_thread(lambda: in_an_executor(function))


@pytest.mark.parametrize(
    "run", [in_a_thread, in_an_executor, in_a_thread_pool, in_a_threads_thread]
)
def test_a_thread_that_the_block_starts_is_followed(run):
    starters = threading.Thread.start, ThreadPoolExecutor.submit, subprocess.Popen.__init__
    with checks.audit(A2) as outer, checks.audit(A2) as report:
        assert not run(compare)
    assert [(f.kind, f.calls, f.file) for f in report.findings] == [("differs", 1, __file__)]
    assert str(report).startswith("Checked 1 call ")
    assert outer.findings == report.findings
    with checks.emulate(A2):
        assert run(compare)
    assert starters == (
        threading.Thread.start,
        ThreadPoolExecutor.submit,
        subprocess.Popen.__init__,
    )


def test_no_call_of_many_threads_is_lost():
    with checks.audit(A2) as report, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: compare(), range(200)))
    assert report.calls == report.findings[0].calls == 200


def test_one_executor_serves_several_blocks_and_keeps_no_mode():
    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):
            with checks.audit(A2) as report:
                pool.submit(compare).result()
            assert pool.submit(torch._C._len_torch_dispatch_stack).result() == 0
            pool.submit(compare).result()
            assert report.calls == 1


def test_a_thread_that_outlives_the_block_is_let_go():
    with checks.audit(A2) as report, checks.emulate(A2):
        pool = multiprocessing.pool.ThreadPool(1)
        assert pool.apply(compare)
    with pool:
        assert not pool.apply(compare)
        assert pool.apply(torch._C._len_torch_dispatch_stack) == 0
        assert pool.apply(sys.getprofile) is None
    assert report.calls == 1


def test_another_threads_threads_are_not_followed():
    with multiprocessing.pool.ThreadPool(1) as stranger, checks.audit(A2) as report:
        stranger.apply(in_a_thread, [compare])
    assert report.calls == 0
    assert str(report).startswith("Nothing was checked")
    assert report.notes[0].startswith("Nothing was checked")


def test_an_inner_emulation_rules_only_its_own_thread():
    inner = checks.emulate("Ascend950")
    with checks.emulate(A2), multiprocessing.pool.ThreadPool(1) as pool:
        pool.apply(inner.__enter__)
        assert (compare(), pool.apply(compare)) == (True, False)
        pool.apply(inner.__exit__, [None] * 3)


def in_a_child_process():
    child = multiprocessing.get_context("fork").Process(target=compare)
    child.start()
    child.join()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "start", [in_a_child_process, lambda: subprocess.run([sys.executable, "-c", ""])]
)
def test_child_processes_are_mentioned_first(start):
    with checks.audit(A2) as report:
        compare()
        start()
    assert str(report).startswith(
        f"Child processes were not checked; the first was used at {__file__}"
    )


@pytest.mark.filterwarnings("ignore:.*fork")
def test_process_pools_that_are_older_than_the_block_are_mentioned():
    context = multiprocessing.get_context("fork")
    with context.Pool(1) as pool, ProcessPoolExecutor(1, context) as executor:
        for run in (pool.map, executor.map):
            list(run(abs, [1]))
            with checks.audit(A2) as report:
                compare()
                list(run(abs, [1]))
            assert report.notes[0].startswith("Child processes were not checked")


def test_a_librarys_own_line_is_named_if_the_user_has_none():
    command = [sys.executable, "-c", ""]
    library = compile(f"subprocess.run({command})", "/site-packages/library.py", "exec")
    with checks.audit(A2) as report, ThreadPoolExecutor(1) as pool:
        pool.submit(exec, library, {"subprocess": subprocess}).result()
    assert "used at /site-packages/library.py:1." in str(report)


def test_a_tool_that_a_library_runs_is_not_mentioned():
    library = compile("subprocess.run(['uname'])", "/site-packages/library.py", "exec")
    with checks.audit(A2) as report:
        exec(library, {"subprocess": subprocess})
        platform.architecture()  # as pytest-benchmark does in every run
    assert "Child" not in str(report)
