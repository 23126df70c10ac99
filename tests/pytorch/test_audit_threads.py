"""Both modes follow the threads that their block starts or gives tasks."""

import multiprocessing
import multiprocessing.pool
import queue
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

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
            pool.submit(compare).result()
            assert pool.submit(torch._C._len_torch_dispatch_stack).result() == 0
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


@pytest.mark.parametrize(
    "use",
    [
        lambda pool: pool.apply(compare),
        lambda pool: pool.map(func=lambda _: compare(), iterable=[0]),
        lambda pool: pool.starmap_async(compare, [()]).get(),
        lambda pool: list(pool.imap_unordered(lambda _: compare(), [0])),
    ],
)
def test_the_tasks_of_an_older_pool_are_followed(use):
    with multiprocessing.pool.ThreadPool(1) as pool, checks.audit(A2) as report:
        use(pool)
    assert ([finding.kind for finding in report.findings], report.unchecked) == (["differs"], [])


@pytest.mark.parametrize("is_used", [False, True])
def test_an_older_thread_of_the_users_is_named_if_it_runs(is_used):
    tasks, results = queue.SimpleQueue(), queue.SimpleQueue()

    def work():
        for task in iter(tasks.get, None):
            results.put(task())

    (worker := threading.Thread(target=work, name="worker")).start()
    time.sleep(0.1)  # until it is idle
    with checks.audit(A2) as report:
        compare()
        if is_used:
            tasks.put(compare)
            results.get()
    tasks.put(None)
    worker.join()
    line = work.__code__.co_firstlineno + 1
    named = [f"{__file__}:{line}: the thread 'worker'" in text for text in report.unchecked]
    assert (report.calls, named) == (1, [True] * is_used)


def test_an_inner_emulation_rules_only_its_own_thread():
    entered, done = threading.Event(), threading.Event()

    def on_a_950():
        with checks.emulate("Ascend950"):
            entered.set()
            done.wait()
            return compare()

    with checks.emulate(A2), ThreadPoolExecutor(1) as pool:
        inner = pool.submit(on_a_950)
        entered.wait()
        outer = compare()
        done.set()
        assert (outer, inner.result()) == (True, False)


def test_a_thread_whose_target_is_a_librarys_has_the_line_that_started_it():
    library = compile("PIXEL < 300", "/site-packages/library.py", "exec")
    thread = threading.Thread(target=exec, args=(library, globals()))
    with checks.audit(A2) as report:
        line, _ = sys._getframe().f_lineno, thread.start()
        thread.join()
    assert [(f.file, f.caller) for f in report.findings] == [
        ("/site-packages/library.py", (__file__, line))
    ]
