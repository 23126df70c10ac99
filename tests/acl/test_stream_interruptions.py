"""Streams under signals, forks and exit. Each case has a process of its own, in case it hangs."""

import textwrap

import numpy as np
import pytest

from reference.samples import run_python

pytestmark = pytest.mark.subprocess

WATCHDOG = "import faulthandler; faulthandler.dump_traceback_later(120, exit=True)\n"
PRELUDE = """
import itertools, os, signal, sys, threading, time
import numpy as np
from pyascend import acl, aclnn

acl.aclrtSetDevice(0)
stream = acl.aclrtCreateStream()[1]

def launch(x, bits=1, on=None):
    _, size, executor = aclnn.aclnnInplaceBitwiseOrScalarGetWorkspaceSize(x, bits)
    return aclnn.aclnnInplaceBitwiseOrScalar(None, size, executor, on or stream)
"""
# Runs `action` with `interruption` before its first bytecode, then its second, and so on.
AT_EVERY_POINT = """
def interrupted_at(point, action, interruption):
    steps = itertools.count()

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        if event == "opcode" and next(steps) == point:
            interruption()
        return trace

    sys._getframe().f_trace_opcodes = True  # Python 3.12 needs it before settrace
    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        pass
    sys.settrace(None)
    return next(steps) > point
"""


def run(*parts):
    return run_python(WATCHDOG + "".join(map(textwrap.dedent, parts)))


@pytest.mark.parametrize(
    "interruption",
    [
        "raise KeyboardInterrupt",
        "assert acl.aclrtSynchronizeStream(stream) in (0, 100000)",
        "assert acl.aclrtDestroyStream(stream) in (0, 100000)",
        "promised.append(4 * (launch(x, 4) == 0))",
    ],
)
def test_an_interruption_before_any_bytecode(interruption):
    script = f"""
        def use_stream():
            promised.append(1 * (launch(x, 1) == 0))
            if acl.aclrtSynchronizeStream(stream) == 0:
                assert x[0] & 1
            promised.append(2 * (launch(x, 2) == 0))
            acl.aclrtDestroyStream(stream)

        def interruption():
            {interruption}

        for point in itertools.count():
            stream, x, promised = acl.aclrtCreateStream()[1], np.zeros(1, "u1"), []
            if not interrupted_at(point, use_stream, interruption):
                break
            promised.append(8 * (launch(x, 8) == 0))
            assert acl.aclrtDestroyStream(stream) == (0 if promised[-1] else 100000), point
            assert x[0] & sum(promised) == sum(promised), (point, x, promised)
        print(point)
    """
    assert int(run(PRELUDE, AT_EVERY_POINT, script)) > 200


def test_a_storm_of_keyboard_interrupts():
    script = """
        armed, caught = False, 0

        def interrupt(*_):
            global armed
            if armed:
                armed = False
                raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 1e-4, 1.3e-4)
        while caught < 1000:
            outs, launched = np.zeros((20, 1), "u1"), 0
            try:
                armed = True
                for out in outs:
                    launched += launch(out) == 0
                acl.aclrtSynchronizeStream(stream)
                armed = False
            except KeyboardInterrupt:
                caught += 1
            assert acl.aclrtSynchronizeStream(stream) == 0
            assert outs[:launched].all()
        signal.setitimer(signal.ITIMER_REAL, 0)
    """
    run(PRELUDE, script)


@pytest.mark.parametrize(
    "blocked",
    [
        "acl.aclrtSynchronizeStream(stream)",
        "acl.aclrtDestroyStream(stream)",
        "while launch(x) == 0: pass",
    ],
)
def test_a_signal_handler_destroys_the_stream_that_its_thread_waits_for(blocked):
    script = f"""
        gate, x, seen = threading.Lock(), np.zeros(1, "u1"), []

        def handler(*_):
            gate.release()
            seen.append((acl.aclrtDestroyStream(stream), x[0]))

        gate.acquire()
        stream._submit("gate", gate.acquire)
        launch(x)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        {blocked}
        assert seen == [(0, 1)]
    """
    run(PRELUDE, script)


def test_fork_waits_for_earlier_work_only():
    script = """
        earlier, later = threading.Event(), threading.Event()
        x = np.zeros(1, "u1")

        def queue_more_during_the_fork():
            while len(stream._queue._entries) < 3:
                time.sleep(0.001)
            stream._submit("aclnnLater", later.wait)
            launch(x, 2)
            earlier.set()

        stream._submit("gate", earlier.wait)
        launch(x, 1)
        threading.Thread(target=queue_more_during_the_fork).start()
        if os.fork() == 0:
            print(int(acl.aclrtSynchronizeStream(stream)), acl.aclGetRecentErrMsg().split()[1])
            print(int(launch(x, 4)), int(acl.aclrtSynchronizeStream(stream)), x[0], flush=True)
            os._exit(0)
        os.wait()
        later.set()
        print(int(acl.aclrtSynchronizeStream(stream)), x[0])
    """
    assert run(PRELUDE, script).splitlines() == ["361001 aclnnLater", "0 0 5", "0 3"]


QUEUE_AND_LEAVE = """
def queue_and_leave():
    stream._submit("slow", lambda: time.sleep(0.1))
    for bit in range(8):
        assert launch(x, 1 << bit) == 0
"""
ENDINGS = {
    "the end of the program": "{setup}\nqueue_and_leave()",
    "a later exit handler": "{setup}\natexit.register(queue_and_leave)",
    "an earlier exit handler": "atexit.register(lambda: queue_and_leave())\n{setup}",
    "first use at exit": "import threading, pyascend\natexit.register(exec, {whole!r}, {{}})",
    "first import at exit": "atexit.register(exec, {whole!r}, {{}})",
    "a thread that outlives the main one": "{setup}\nthreading.Timer(0.2, queue_and_leave).start()",
    "a multiprocessing child": """{setup}
import multiprocessing
multiprocessing.get_context("fork").Process(target=queue_and_leave).start()""",
    "a finalizer during shutdown": """{setup}
class Last:
    def __del__(self):
        queue_and_leave()
last = Last()""",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_queued_work_finishes_before_exit(ending, tmp_path):
    path = tmp_path / "x"
    setup = f"{PRELUDE}{QUEUE_AND_LEAVE}x = np.memmap({str(path)!r}, 'u1', 'w+', shape=1 << 20)"
    run("import atexit\n", ENDINGS[ending].format(setup=setup, whole=f"{setup}\nqueue_and_leave()"))
    assert (np.fromfile(path, np.uint8) == 255).all()


def test_exit_while_a_daemon_thread_keeps_launching():
    script = """
        def feed(x=np.zeros(1 << 16, "u1")):
            while True:
                launch(x)

        threading.Thread(target=feed, daemon=True).start()
        time.sleep(0.1)
    """
    run(PRELUDE, script)
