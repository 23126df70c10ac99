"""Filters beside other threads, beyond 32 bits, and within their bound on memory."""

import threading
from contextlib import contextmanager

import numpy as np
import pytest

import pyascend
from reference.guard_pages import guarded_copy
from reference.samples import run_python

SIZE = 1 << 19  # enough for a call to release the GIL


@contextmanager
def meanwhile(work):
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_a_mask_that_another_thread_changes(isa):
    """Any answer will do that some mask gives, so every element must have been written."""
    a, target, mask = (
        guarded_copy(x, True)
        for x in (np.arange(1, SIZE + 1, dtype="i4"), np.zeros(SIZE, "i4"), np.arange(SIZE) % 9 > 0)
    )
    sizes = set()
    with meanwhile(lambda: np.logical_not(mask, out=mask)):
        for turn in range(2000):
            target[:] = 0
            pyascend.masked_scatter_(target, mask, a)
            stored = target[target > 0]
            assert np.array_equal(stored, a[: stored.size])
            for found in (pyascend.masked_index(a, mask), pyascend.nonzero(mask)[0] + 1):
                assert (np.diff(found, prepend=0, append=SIZE + 1) > 0).all()
                sizes.add(found.size)
            if turn >= 5 and len(sizes) > 1:
                break
    assert len(sizes) > 1


def test_elements_that_are_not_chosen_are_not_written(isa):
    """A vector that put back what it had read would undo the other thread's work."""
    a, mask, passes = np.zeros(SIZE, "i4"), np.arange(SIZE) % 2 == 0, []
    new = np.arange(SIZE // 2, dtype="i4")

    def count_in_the_rest():
        a[1::2] += 1
        passes.append(1)

    with meanwhile(count_in_the_rest):
        while len(passes) < 20:
            pyascend.masked_assign_(a, mask, new)
    assert (a[1::2] == len(passes)).all()


def test_positions_beyond_2_to_the_32_in_a_broadcast_array():
    rows = np.broadcast_to(np.arange(2**20, dtype="i4")[:, None], (2**20, 2**13))
    chosen = pyascend.masked_index(rows, np.arange(2**20) % 2**19 == 2**19 - 1)
    assert chosen[:, [0, -1]].tolist() == [[2**19 - 1] * 2, [2**20 - 1] * 2]


@pytest.mark.heavy
def test_indices_beyond_2_to_the_32():
    size = 2**32 + 2**20
    marks = [0, 2**31, 2**32 - 1, *range(2**32, 2**32 + 9000, 2), size - 1]
    mask, new = np.zeros(size, np.uint8), np.arange(len(marks)).astype("u1") | 1
    mask[marks] = 1
    assert pyascend.nonzero(mask)[0].tolist() == marks
    for length in (2, 2**20):
        found = pyascend.argwhere(mask.reshape(-1, length))
        assert found.tolist() == [list(divmod(mark, length)) for mark in marks]
    pyascend.masked_assign_(mask, mask, new)
    assert mask[marks].tolist() == pyascend.masked_index(mask, mask).tolist() == new.tolist()


@pytest.mark.heavy
def test_more_than_2_to_the_32_hits():
    rows = np.broadcast_to(np.arange(4098).astype("u1")[:, None], (4098, 2**20))
    chosen = pyascend.masked_select(rows, np.arange(2**20) != 7).reshape(4098, -1)
    assert chosen[:, 0].tolist() == chosen[:, -1].tolist() == rows[:, 0].tolist()


@pytest.mark.native
def test_a_mask_whose_bits_fit_no_memory():
    mask = np.broadcast_to(np.array([True, False]), (2**55, 2))
    with pytest.raises(MemoryError):
        pyascend.nonzero(mask)


def test_the_surplus_of_a_source_that_overlaps_the_target_is_not_copied():
    a, mask = np.arange(4.0), np.array([True, False, True, True])
    pyascend.masked_scatter_(a, mask, np.broadcast_to(a[2:], (2**55, 2)))
    assert a.tolist() == [2, 1, 3, 2]
    a = pytest.importorskip("torch").arange(4.0).double()
    pyascend.masked_scatter_(a, mask, a[2:].expand(2**60, 2))  # its bytes overflow 64 bits
    assert a.tolist() == [2, 1, 3, 2]


@pytest.mark.subprocess
@pytest.mark.native
def test_extra_memory_is_a_bit_for_each_element_of_the_mask():
    """Beside the threads' buffers. A copy of any operand would be 16 MB or more."""
    run_python("""
        import numpy as np, pyascend

        def peak_kib():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])

        pyascend.set_num_threads(2)
        a, source = (np.ones((4000, 4000), dtype) for dtype in (">f4", "i2"))
        few, most = np.full((4000, 4000), False), np.full((4000, 4000), True)
        few[::500, ::3], most[:, ::7] = True, False

        def calls(a, source, few, most):
            pyascend.masked_index(a.T, few[::-1])
            pyascend.masked_select(a, few.T)
            pyascend.argwhere(few.T)
            pyascend.masked_scatter_(a.T, most, source.T)
            pyascend.masked_assign_(a, most[0], source[0])

        # This maps the code that the large calls will run.
        calls(*(array[:200, :200] for array in (a, source, few, most)))
        before = peak_kib()
        calls(a, source, few, most)
        assert peak_kib() - before < few.size // 8 // 1024 + 2 * 1024, peak_kib() - before
    """)
