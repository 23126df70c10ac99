"""any, all and count_nonzero: every short axis, the limits of the counters, and the early stop."""

import itertools
import mmap

import numpy as np
import pytest

import pyascend
from reference import mask_model
from reference.drafts import each_draft
from reference.guard_pages import guarded_copy, make_unreadable
from reference.samples import assert_same, values


@pytest.mark.parametrize("at_end", [False, True])
def test_every_short_axis_up_to_the_edge_of_memory(isa, at_end):
    for columns, gap, rows in itertools.product([*range(2, 35), 63, 65], [0, 1, 3], [33, 301]):
        flat = guarded_copy(values("bool", rows * (columns + gap) - gap, columns), at_end)
        a = np.ndarray((rows, columns), bool, flat, 0, (columns + gap, 1))
        for op, axis in itertools.product(mask_model.REDUCTIONS, [0, 1]):
            assert_same(getattr(pyascend, op)(a, axis), mask_model.apply(op, a, axis=axis))


@pytest.mark.parametrize("shape", [(70_000, 3), (70_000, 33), (257, 8200), (3, 70_000), (256, 256)])
def test_no_counter_overflows_where_every_element_is_true(isa, shape):
    a = np.full(shape, 255, np.uint8).view(bool)
    for op, axis in itertools.product(mask_model.REDUCTIONS, [None, 0, 1]):
        count = a.size if axis is None else shape[axis]
        for _ in each_draft(op, a, axis=axis):
            assert np.all(getattr(pyascend, op)(a, axis) == (count if op == "count_nonzero" else 1))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", ["?", "f4"])
def test_one_element_anywhere_decides(isa, threads, dtype):
    """However early another thread or tile stops, and whatever the call before has found."""
    pyascend.set_num_threads(threads)
    for function, usual in ((pyascend.any, False), (pyascend.all, True)):
        whole = np.full((1500, 1100), usual, dtype)
        for a in (whole, whole[::-1, 3:], whole[:, ::2].T):
            for place in [0, 1, *range(a.size // 7, a.size, a.size // 7), a.size - 1]:
                a.flat[place] = not usual
                assert function(a) != usual
                a.flat[place] = usual
            assert function(a) == usual


@pytest.mark.parametrize("threads", [1, 3])
def test_any_and_all_stop_once_their_one_answer_is_known(threads):
    """Without the stop, these 2^48 elements would take hours."""
    pyascend.set_num_threads(threads)
    row = np.arange(1 << 17) % 2 == 0
    a = np.lib.stride_tricks.as_strided(row, (1 << 15,) * 3 + (8,), (1, 1, 1, 1))
    assert (pyascend.any(a), pyascend.all(a)) == (True, False)


@pytest.mark.parametrize("dtype", ["?", "f4"])
def test_any_and_all_leave_each_row_once_its_answer_is_known(isa, dtype):
    """All but the start of each row is unreadable. A second thread might start in the middle."""
    pyascend.set_num_threads(1)
    rows, start = 8, 1 << 18
    memory = np.frombuffer(mmap.mmap(-1, rows << 22), np.uint8).reshape(rows, -1)
    a = memory.view(dtype)
    a[:, 1] = 1
    for row in memory:
        make_unreadable(row[start:])
    assert pyascend.any(a, 1).tolist() == [True] * rows
    assert pyascend.all(a, 1).tolist() == [False] * rows


@pytest.mark.parametrize("dtype", ["?", "f4"])
@pytest.mark.parametrize("length", [32, 33, 127, 128, 160, 161, 300, 70_000])
def test_one_element_anywhere_in_a_row_or_column_decides_only_that(isa, dtype, length):
    places = np.unique(np.linspace(0, length - 1, min(length, 10**6 // length)).astype(int))
    decides = np.zeros((2 * len(places), length), bool)
    decides[np.arange(len(places)) * 2, places] = True
    for a, axis in ((decides, 1), (decides.T.copy(), 0)):
        assert_same(pyascend.any(a.astype(dtype), axis), a.any(axis))
        assert_same(pyascend.all((~a).astype(dtype), axis), ~a.any(axis))


@pytest.mark.native
def test_counts_beyond_2_to_the_32():
    row = np.ones((1 << 16) + 1, bool)
    row[5] = False
    a = np.broadcast_to(row, ((1 << 16) + 3, row.size))
    assert pyascend.count_nonzero(a) == 2**32 + 3 * 2**16


@pytest.mark.heavy
def test_counts_beyond_2_to_the_32_for_each_of_several_results(isa):
    for threads, shape, axes in [
        (1, (2**20 + 1, 2, 2**12), (0, 2)),
        (3, (2**20 + 1, 2**12, 2), (0, 1)),
    ]:
        pyascend.set_num_threads(threads)
        a = np.broadcast_to(np.ones(shape[1:], bool), shape)
        assert pyascend.count_nonzero(a, axes).tolist() == [2**32 + 2**12] * 2
