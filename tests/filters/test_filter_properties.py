"""Seeded filters against NumPy and torch. Every operand lies against an unreadable page."""

import itertools
import math

import numpy as np
import pytest

import pyascend
from pyascend import aclnn
from reference import generate, model
from reference.guard_pages import guarded, guarded_copy
from reference.properties import seeded
from reference.samples import assert_same, values

SHARES = [0, 0.002, 0.02, 0.05, 0.3, 0.5, 0.95, 0.999, 1]  # of a mask that is true
LARGE = [300_000, 1_200_000]  # enough for several threads, and for shares that grow


def truths(rng, shape, share=None, run=None):
    size, run = math.prod(shape), run or rng.choice([1, 1, 7, 100, 5000])
    draws = np.random.default_rng(rng.randrange(1 << 30)).random(size // run + 1)
    chosen = draws < (rng.choice(SHARES) if share is None else share)
    return chosen.repeat(run)[:size].reshape(shape)


def laid_out(rng, shape, name):
    """A view with values in any layout, and the whole of its memory."""
    buffer, where = generate.filled(rng, shape, name, lambda n: guarded(n, rng.random() < 0.7))
    return where.over(buffer), buffer, where


def any_array(rng, shape, name):
    """It may be broadcast."""
    return np.broadcast_to(laid_out(rng, generate.broadcastable(rng, shape), name)[0], shape)


def any_mask(rng, shape):
    """Its true bytes are of any value."""
    mask = laid_out(rng, shape, rng.choice(["bool", "u8"]))[0]
    mask.view(np.uint8)[...] = truths(rng, shape) * np.uint8(rng.choice([1, 1, 2, 128, 255]))
    return mask


def row_mask(rng, shape):
    leading = shape[: rng.choice([len(shape), rng.randint(0, len(shape))])]
    if rng.random() < 0.8:
        return any_mask(rng, leading)
    return np.broadcast_to(any_mask(rng, generate.broadcastable(rng, leading)), leading)


def is_set(mask):
    return mask.view(np.uint8) != 0


def native(array):
    return array.astype(array.dtype.newbyteorder("="), order="C")


def stored_values(rng, shape, target):
    """Of the target's dtype with any bits, or of an integer dtype with values that all hold."""
    if rng.random() < 0.75:
        return any_array(rng, shape, target)
    small = laid_out(rng, shape, rng.choice(model.INTEGERS))[0]
    small &= 63
    return small


def index(rng, sizes):
    shape = generate.shape(rng, sizes)
    a, mask = any_array(rng, shape, rng.choice(model.INPUTS)), row_mask(rng, shape)
    result = pyascend.masked_index(a, mask)
    assert_same(result, native(a[is_set(mask)]))
    assert result.flags.c_contiguous


def select(rng, sizes):
    shape = generate.shape(rng, sizes)
    a = laid_out(rng, generate.broadcastable(rng, shape), rng.choice(model.INPUTS))[0]
    mask = any_mask(rng, generate.broadcastable(rng, shape))
    whole, chosen = np.broadcast_arrays(a, is_set(mask))
    assert_same(pyascend.masked_select(a, mask), native(whole[chosen]))


def assign(rng, sizes):
    shape, name = generate.shape(rng, sizes), rng.choice(model.INPUTS)
    (a, memory, where), mask = laid_out(rng, shape, name), row_mask(rng, shape)
    if mask.ndim == 0 and a.ndim == 8:  # a[mask] would have too many axes
        return
    new = stored_values(rng, a[is_set(mask)].shape, name)
    wanted = memory.copy()
    where.over(wanted)[is_set(mask)] = new.astype(a.dtype)
    assert pyascend.masked_assign_(a, mask, new) is a
    assert_same(memory, wanted)


def scatter(rng, sizes):
    shape, name = generate.shape(rng, sizes), rng.choice(model.INPUTS)
    a, memory, where = laid_out(rng, shape, name)
    mask = any_mask(rng, generate.broadcastable(rng, shape))
    chosen = np.broadcast_to(is_set(mask), shape)
    hits, width = np.count_nonzero(chosen), rng.choice([1, 1, 3, 70])
    source = stored_values(rng, (-(-hits // width), width), name)
    wanted = memory.copy()
    where.over(wanted)[chosen] = source.ravel()[:hits].astype(a.dtype)
    assert_same(pyascend.masked_scatter(a, mask, source), native(where.over(wanted)))
    assert pyascend.masked_scatter_(a, mask, source) is a
    assert_same(memory, wanted)


def coordinates(rng, sizes):
    shape, name = generate.shape(rng, sizes), rng.choice(model.INPUTS)
    a = laid_out(rng, generate.broadcastable(rng, shape), name)[0]
    a[~truths(rng, a.shape)] = rng.choice([0.0, -0.0])
    a = np.broadcast_to(a, shape)
    with np.errstate(invalid="ignore"):
        wanted = np.argwhere(a != 0)
    assert_same(pyascend.argwhere(a), wanted)
    if shape:
        assert_same(np.stack(pyascend.nonzero(a), 1), wanted)


PROPERTIES = pytest.mark.parametrize("holds", [index, select, assign, scatter, coordinates])


@PROPERTIES
def test_any_layout(isa, holds, cases):
    seeded(holds, isa, max(cases // 10, 60), generate.SIZES[:-1])


@PROPERTIES
def test_any_layout_on_several_threads(isa, holds, cases):
    seeded(holds, f"large {isa}", max(cases // 300, 3), LARGE)


def select_with_a_cast(rng):
    """Only aclnn's MaskedSelect has one. It truncates a float, as NumPy does."""
    shape = generate.shape(rng, [300, 40_000])
    source, target = rng.sample(["bool", "u8", "i16", "i64", "f16", "f32", "f64"], 2)
    a, mask = laid_out(rng, shape, source)[0], any_mask(rng, generate.broadcastable(rng, shape))
    a[...] = values("u8", shape, 3) / 4
    wanted = a[np.broadcast_to(is_set(mask), shape)].astype(model.DTYPE[target])
    assert_same(select_as(a, mask, wanted.dtype)[: wanted.size], wanted)


def select_as(a, mask, dtype):
    out = guarded_copy(np.ones(a.size, dtype), True)
    status, size, executor = aclnn.aclnnMaskedSelectGetWorkspaceSize(a, mask, out)
    assert (status, aclnn.aclnnMaskedSelect(None, size, executor)) == (0, 0)
    return out


def test_a_cast_on_the_way(isa, cases):
    seeded(select_with_a_cast, isa, max(cases // 20, 40))


def test_a_float_that_an_integer_cannot_hold_wraps_or_is_0():
    a = np.array([-2.9, 300.5, 2.0**63, 2.0**64, -np.inf, np.nan])
    assert select_as(a, np.array(True), np.uint8).tolist() == [254, 44, 0, 0, 0, 0]
    assert select_as(a, np.array(True), np.int64).tolist() == [-2, 300, -(2**63), 0, 0, 0]
    assert select_as(a / 1000, np.array(True), bool).all()


def check_all_filters(a, mask):
    """Each is given just the memory that it needs."""
    wanted = a[mask]
    a, mask = (guarded_copy(x.ravel(), True).reshape(x.shape) for x in (a, mask))
    assert_same(pyascend.masked_index(a, mask), wanted)
    assert_same(pyascend.argwhere(mask), np.argwhere(mask))
    target, new = np.zeros_like(a), guarded_copy(wanted.ravel(), True).reshape(wanted.shape)
    target[mask], a[...] = wanted, 0
    assert_same(pyascend.masked_assign_(a, mask, new), target)


def every_share(rng, row_bytes, count):
    """One mask has all the densities, each for longer than a block of bits."""
    shares = itertools.product(rng.sample(SHARES, len(SHARES)), [1, 40])
    mask = np.concatenate([truths(rng, (count,), share, run) for share, run in shares])
    check_all_filters(
        np.frombuffer(rng.randbytes(mask.size * row_bytes), "u1").reshape(mask.size, -1), mask
    )


@pytest.mark.parametrize("row_bytes", [1, 2, 3, 4, 7, 8, 9, 16, 20, 32, 33, 100])
def test_short_rows_at_every_density(isa, row_bytes):
    seeded(every_share, isa, 1, row_bytes, 4200)


@pytest.mark.parametrize(("row_bytes", "count"), [(255, 200), (256, 200), (150_000, 1)])
def test_long_rows_at_every_density(row_bytes, count):
    seeded(every_share, "long", 1, row_bytes, count)


@pytest.mark.parametrize("name", ["u8", "u16", "u32", "u64"])
def test_every_tail(isa, name):
    """Whatever follows the last whole block, a vector must stop at the end of both sides."""
    for length in [*range(67), *range(2046, 2070)]:
        check_all_filters(values(name, length), np.arange(length) != 5)


@pytest.mark.parametrize("extent", [2, 3, 7, 63, 64, 1000, 2047, 2048, 2049, 4095, 5000])
def test_coordinates_at_every_place_along_an_axis(isa, extent):
    mask = np.ones((2, 8200 // extent + 2, extent), bool)
    assert_same(pyascend.argwhere(mask), np.argwhere(mask))
    assert_same(np.stack(pyascend.nonzero(mask)), np.stack(mask.nonzero()))


def like_torch(rng, torch):
    shape, name = generate.shape(rng, [20, 3000]), rng.choice(["u8", "i16", "i64", "f16", "f32"])
    order = rng.sample(range(len(shape)), len(shape))
    a = torch.from_numpy(values(name, shape)).permute(order)
    shape, source = tuple(a.shape), torch.from_numpy(values(name, a.numel(), 9))
    rows = torch.from_numpy(truths(rng, shape[: rng.randint(min(1, a.ndim), a.ndim)]))
    mask = torch.from_numpy(truths(rng, generate.broadcastable(rng, shape)))
    new = source[: a[rows].numel()].reshape(a[rows].shape)
    assigned = a.clone()
    assigned[rows] = new
    for ours, theirs in [
        (pyascend.masked_index(a, rows), a[rows]),
        (pyascend.masked_select(a, mask), a.masked_select(mask)),
        (pyascend.masked_scatter(a, mask, source), a.masked_scatter(mask, source)),
        (pyascend.masked_assign_(a.clone(), rows, new), assigned),
        (pyascend.argwhere(a), a.nonzero()),
    ]:
        assert_same(ours.numpy(), theirs.numpy())


def test_tensors_get_torchs_answers(cases):
    seeded(like_torch, "torch", max(cases // 10, 60), pytest.importorskip("torch"))
