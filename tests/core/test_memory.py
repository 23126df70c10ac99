"""No byte outside the operands is touched, sizes are 64-bit, and nothing leaks."""

import gc
import itertools
import mmap
import random
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import pyascend
from pyascend import acl, aclnn, ascendc
from reference import model, properties
from reference.drafts import each_draft
from reference.guard_pages import guarded, guarded_copy, make_unreadable
from reference.samples import assert_same, run_python, values


@pytest.mark.parametrize("at_end", [False, True])
def test_any_layout_against_guard_pages(isa, at_end, cases):
    allocate = partial(guarded, at_end=at_end)
    properties.seeded(properties.any_layout, at_end, cases // 2, allocate=allocate)


@pytest.mark.parametrize("at_end", [False, True])
def test_every_tail_against_guard_pages(isa, at_end):
    for name, length in itertools.product(model.INPUTS, range(1, 131)):
        a, out = (guarded_copy(values(n, length), at_end) for n in (name, "bool"))
        assert_same(pyascend.le(a, a[::-1], out=out), model.apply("le", a, a[::-1]))
        assert_same(pyascend.lt(a, a, out=out), np.zeros(length, bool))


def between_guard_pages(name, shape, strides, shift=0):
    """A view with values, in which every page that holds no element is unreadable."""
    dtype, page = model.DTYPE[name], mmap.PAGESIZE
    starts = np.tensordot(strides, np.indices(shape), 1).ravel()
    origin = page + shift - starts.min()
    pages = (origin + starts.max() + dtype.itemsize) // page + 2
    block = np.frombuffer(mmap.mmap(-1, int(pages * page)), np.uint8)
    view = np.ndarray(shape, dtype, block, origin, strides)
    view[...] = values(name, shape, shift)
    is_used = np.zeros(pages, bool)
    is_used[(origin + starts) // page] = is_used[(origin + starts + dtype.itemsize - 1) // page] = 1
    for empty in np.flatnonzero(~is_used):
        make_unreadable(block[empty * page : (empty + 1) * page])
    return view


def test_spanned_rows_stop_at_a_page_with_no_element(isa):
    """The rows of 15 have gaps that a draft spans. The next axis's gap may hold a whole page."""
    for shift in range(0, 4096, 104):
        a = between_guard_pages("f64", (2, 17, 15), (8000, 128, 8), shift)
        strategies = set()
        for plan in each_draft("lt", a, 0.5):
            assert_same(pyascend.lt(a, 0.5), model.apply("lt", a, 0.5))
            strategies.add(plan.strategy)
        assert "spanned" in strategies


def test_narrowing_scans_no_gap(isa):
    a = between_guard_pages("i64", (2, 1, 64), (8192, 0, 8))
    a[...] = np.arange(64)
    b = np.arange(20_000).reshape(-1, 1) % 100
    assert_same(pyascend.lt(a, b), model.apply("lt", a, b))


def strides_with_gaps(rng, shape, itemsize):
    """The axes in any order and with any steps. A short one has pages between its elements."""
    strides, pitch = [0] * len(shape), itemsize
    order = rng.sample(range(len(shape)), len(shape))
    far = rng.choice([axis for axis in order[1:] if shape[axis] < 40])
    for axis in order:
        step = pitch * rng.choice([1, 1, 1, 2, 3, 5]) + (8192 if axis == far else 0)
        strides[axis], pitch = step * rng.choice([1, 1, 1, -1]), step * shape[axis]
    return strides


def against_a_gap(rng, name, shape, strides):
    """The first or the last byte of its first run lies at the edge of a page."""
    near = [(n - 1) * abs(s) for n, s in zip(shape, strides, strict=True) if abs(s) < 8192]
    at_end = -(sum(near) + model.DTYPE[name].itemsize) % mmap.PAGESIZE
    return between_guard_pages(name, shape, strides, rng.choice([0, at_end]))


def test_any_layout_with_unreadable_gaps(isa, cases):
    for seed in range(cases // 5):
        rng = random.Random(seed)
        name = rng.choice(["u8", "u8", "i16", "f16", "f32", "i64"])
        shape = (rng.choice([2, 3, 4, 7, 9]), rng.choice([1, 2, 5]), rng.choice([40, 130]))
        strides = strides_with_gaps(rng, shape, model.DTYPE[name].itemsize)
        a, out = against_a_gap(rng, name, shape, strides), np.empty(shape, bool)
        b = rng.choice(
            [against_a_gap(rng, name, shape, strides), values(name, shape, 1), a[0, 0, 0]]
        )
        if rng.random() < 0.3:
            out = against_a_gap(rng, "bool", shape, strides_with_gaps(rng, shape, 1))
        assert_same(pyascend.le(a, b, out=out), model.apply("le", a, b))


@pytest.mark.parametrize("distance", [0, 16, 64, 512, 513, 4080])
def test_out_at_any_distance_from_an_input(isa, distance):
    """Just past an input, modulo a page, the kernel runs backwards."""
    for name, length in itertools.product(["u8", "i32"], [63, 64, 65, 128, 200, 1000]):
        memory, dtype = np.zeros(3 * 4096, np.uint8), model.DTYPE[name]
        a, out = (np.ndarray(length, dtype, memory, at) for at in (0, 4096 + distance))
        a[:], out[:] = values(name, length), values(name, length, 5)
        wanted = model.apply("lt", a, out, name)
        assert_same(pyascend.lt(a, out, out=out), wanted)


@pytest.mark.parametrize("at_end", [False, True])
def test_masked_lanes_against_guard_pages(isa, at_end):
    for lanes in range(1, 129):
        src, dst = (guarded_copy(values("u16", 128 + lanes, n), at_end) for n in (0, 9))
        ascendc.Ors(dst, src, 5, lanes, 2, (1, 1, 8, 8))
        assert_same(dst[128:], src[128:] | 5)


@pytest.mark.heavy
def test_more_than_2_to_the_32_results():
    out, marks = np.zeros(2**32 + 2**20, np.uint8), [0, 2**31, 2**32 - 1, 2**32, 2**32 + 2**20 - 1]
    out[marks] = 9
    pyascend.gt_(out, 5)
    assert (np.count_nonzero(out), out[marks].tolist()) == (5, [1] * 5)
    row, lengths = np.arange(2**20, dtype="f4"), np.arange(4097, dtype="i2")[:, None]
    pyascend.lt(row, lengths, out=out.reshape(4097, -1))
    assert np.count_nonzero(out) == lengths.sum()
    assert np.count_nonzero(out[2**32 : 2**32 + 4096]) == 4096


@pytest.mark.subprocess
@pytest.mark.native
def test_extra_memory_stays_under_1_mib_for_each_thread():
    """So no call makes a temporary of its operands' size, which would be 9 MB or more."""
    run_python("""
        import numpy as np, pyascend

        def peak_kib():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])

        pyascend.set_num_threads(2)
        a, b, out = (np.ones((3000, 3000), dtype) for dtype in (">i4", "f2", "c8"))
        truths = np.ones((1500, 3000), bool)

        def calls(a, b, out, truths):
            pyascend.lt(a.T, b, out=out[:, ::-1])
            pyascend.where(a.view("u1")[:, ::4], a.T, b, out=out[:, ::-1])
            pyascend.logical_xor(a.T, b, out=out)
            pyascend.masked_fill_(b.T, truths[0], 2)
            pyascend.all(a.reshape(2, *truths.shape), 0, out=truths[::-1])
            for axis in (None, 0, 1):
                pyascend.all(a.T, axis), pyascend.count_nonzero(b[::-1], axis)

        # This maps the code that the large calls will run.
        calls(a[:100, :100], b[:100, :100], out[:100, :100], truths[:50, :100])
        before = peak_kib()
        calls(a, b, out, truths)
        assert peak_kib() - before < 2 * 1024, peak_kib() - before
    """)


def resident_kib():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * mmap.PAGESIZE // 1024


def mixed_calls(x, y):
    """Ten calls through every front end, of which four are refused."""
    pyascend.lt(x, y)
    pyascend.ge(x[::-1], np.float16(2), dtype=y.dtype)
    pyascend.eq_(y[1:], memoryview(y)[:-1])
    tensor = acl.aclCreateTensor([64], acl.ACL_INT16, None, 0, acl.ACL_FORMAT_ND, None, y)
    executor = aclnn.aclnnLtScalarGetWorkspaceSize(x, 300, tensor)[2]
    assert [aclnn.aclnnLtScalar(None, 0, executor) for _ in range(2)] == [0, 161002]
    assert aclnn.aclnnLtTensorGetWorkspaceSize(x, x[:5], y)[0] == 161002
    ascendc.Ors(y[16:], y, 1, [1, 0], 1, (1, 1, 8, 8))
    for refused, arguments in ((pyascend.lt, (x, 1j)), (ascendc.Ors, (y, x, 1, 65))):
        with suppress(pyascend.AclnnError, ascendc.AscendCError):  # pytest.raises is slow
            refused(*arguments)
            pytest.fail("it was not refused")


@pytest.mark.native
@pytest.mark.parametrize("calls", [20_000, pytest.param(1_000_000, marks=pytest.mark.heavy)])
def test_calls_leak_neither_memory_nor_references(calls):
    x, y = np.arange(64, dtype=np.int16), np.zeros(64, np.int16)
    watched = (x, y, x.dtype, np.dtype(bool), np.dtype("f2"))

    def usage_after(rounds):
        for _ in range(rounds):
            mixed_calls(x, y)
        gc.collect()
        return [sys.getrefcount(o) for o in watched], sys.getallocatedblocks(), resident_kib()

    before = usage_after(2000)  # by when the interpreter's cache of attribute names is full
    after = usage_after(calls // 10)
    assert after[0] == before[0]
    assert after[1] - before[1] < 500  # a block for each round would be 2000
    assert after[2] - before[2] < 1024
