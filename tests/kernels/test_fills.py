"""A fill in place touches only the elements that its mask chooses."""

import itertools
import mmap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyascend
from pyascend import aclnn
from reference.drafts import each_draft
from reference.guard_pages import guarded_copy, make_unreadable
from reference.samples import assert_same, values

WIDTHS = pytest.mark.parametrize("dtype", ["u1", "f2", ">i4", "f8"])
RNG = np.random.default_rng(0)
LAYOUTS = {  # of a block of (40, 130, 4)
    "dense": lambda a: a,
    "reversed": lambda a: a[::-1, ::-1, ::-1],
    "stepped": lambda a: a[:, :, 1],
    "cropped": lambda a: a[:, 3:80],
    "three channels": lambda a: a[:, :, :3],
    "transposed": lambda a: a.T,
}


def random_mask(shape, share):
    """Its true bytes have any value."""
    return ((RNG.random(shape) < share) * RNG.integers(1, 256, shape)).astype("u1").view(bool)


def check_every_draft(block, a, mask):
    """`a` is a view of `block`. Returns the texts of the plans."""
    before, texts = block.copy(), []
    a[np.broadcast_to(mask.view("u1") != 0, a.shape)] = 77
    wanted = block.copy()
    block[...] = before
    for plan in each_draft("masked_fill_", a, mask, 77):
        pyascend.masked_fill_(a, mask, 77)
        assert block.tobytes() == wanted.tobytes(), plan
        block[...] = before
        texts.append(str(plan))
    return "\n".join(texts)


@WIDTHS
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_and_broadcast(isa, dtype, layout):
    block = values("u8", (40, 130, 4)).astype(dtype)
    a, plans = LAYOUTS[layout](block), ""
    for shape in itertools.product(*[(extent, 1) for extent in a.shape]):
        for mask in (random_mask(shape, 0.5), random_mask(shape[::-1], 0.99).T):
            plans += check_every_draft(block, a, mask)
    assert "only the chosen elements" in plans
    assert "only the chosen rows" in plans


@WIDTHS
@pytest.mark.parametrize("at_end", [False, True])
def test_every_length_of_row_up_to_the_edge_of_memory(isa, dtype, at_end):
    for length in [*range(1, 70), 127, 128, 129, 200]:
        block = guarded_copy(np.zeros(3 * length, dtype), at_end)
        rows = guarded_copy(np.array([True, False, True]), at_end)
        check_every_draft(block, block.reshape(3, length), rows[:, None])
        check_every_draft(block, block.reshape(length, 3), random_mask((length, 1), 0.5))
        check_every_draft(block, block, guarded_copy(random_mask(block.shape, 0.5), at_end))


@WIDTHS
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_page_with_no_chosen_element_is_not_touched(isa, dtype, layout):
    """So a sparse file stays sparse. The page starts in the middle of a vector."""
    page, itemsize = mmap.PAGESIZE, np.dtype(dtype).itemsize
    memory = np.frombuffer(mmap.mmap(-1, 2 * page + 20800 * itemsize), np.uint8)
    start = page - 100 * itemsize
    a = LAYOUTS[layout](np.ndarray((40, 130, 4), dtype, memory, start))
    offsets = LAYOUTS[layout](start + itemsize * np.arange(20800).reshape(40, 130, 4))
    is_outside = offsets // page != 1
    make_unreadable(memory[page : 2 * page])
    masks = [is_outside, is_outside & (RNG.random(a.shape) < 0.5)]
    masks += [is_outside.all(axis, keepdims=True) for axis in range(a.ndim)]
    for value, mask in enumerate(masks, 1):
        for _ in each_draft("masked_fill_", a, mask, value):
            pyascend.masked_fill_(a, mask, value)
        assert np.array_equal(a[is_outside] == value, np.broadcast_to(mask, a.shape)[is_outside])


def fill_through_aclnn(a, mask, value):
    status, size, executor = aclnn.aclnnInplaceMaskedFillScalarGetWorkspaceSize(a, mask, value)
    assert (status, size) == (0, 0)
    assert aclnn.aclnnInplaceMaskedFillScalar(None, 0, executor) == 0


@pytest.mark.parametrize("fill", [pyascend.masked_fill_, fill_through_aclnn])
@pytest.mark.parametrize("step", [1, 2])
def test_two_threads_fill_one_array_through_opposite_masks(isa, fill, step):
    """A write is lost only where one thread overtakes the other, so they race many times."""
    pyascend.set_num_threads(1)
    a, mask = np.zeros(step << 20, "i2")[::step], RNG.random(1 << 20) < 0.5

    def fill_and_check(own):
        samples = np.flatnonzero(own)[::4]
        for value in range(1, 40):
            fill(a, own, value)
            assert np.all(a[samples] == value)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill_and_check, [mask, ~mask]))


@pytest.mark.parametrize("rearranged", [np.transpose, np.flip, lambda a: a[:, :1], lambda a: a[7]])
def test_a_mask_that_overlaps_the_array_is_read_first(isa, rearranged):
    a = RNG.integers(0, 2, (150, 150), np.uint8)
    wanted = np.where(rearranged(a), 0, a)
    assert "workspace" in pyascend.explain("masked_fill_", a, rearranged(a), 0).routes[1]
    assert_same(pyascend.masked_fill_(a, rearranged(a), 0), wanted)
