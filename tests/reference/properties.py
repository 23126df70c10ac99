"""What must hold for any generated call. Each returns the call's explanation, if it had one."""

import warnings

import numpy as np
import pytest

import pyascend
from reference import generate, model
from reference.samples import assert_same, values


def check_into(op, a, b, buffer, where, platform="Host", shift=0):
    """The results land in the view, and no other byte of its buffer changes."""
    out, wanted = where.over(buffer, shift), buffer.copy()
    call = getattr(pyascend, op)
    try:
        result = model.apply(op, a, b, model.name_of(out), platform)
    except model.Refused:
        with pytest.raises(pyascend.AclnnError):
            call(a, b, out=out, platform=platform)
        explanation = None
    else:
        where.over(wanted, shift)[...] = result
        explanation = pyascend.explain(op, a, b, out=out, platform=platform)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            assert call(a, b, out=out, platform=platform) is out
    assert np.array_equal(buffer, wanted), explanation
    return explanation


def any_layout(rng, allocate=None):
    allocate = allocate or generate.misaligned(rng)
    op, x, y, out = generate.operator_and_dtypes(rng)
    full = generate.shape(rng)
    a, b = generate.operand(rng, full, x, allocate), generate.operand(rng, full, y, allocate)
    if rng.random() < 0.2:
        a, b = generate.related_pair(rng, x, y, allocate)
    if rng.random() < 0.2:
        b = generate.scalar(rng, rng.choice([y, "i64", "f64"]))
    if rng.random() < 0.5:
        a, b = b, a
    shape = np.broadcast_shapes(np.shape(a), np.shape(b))
    platform = rng.choice(list(model.FAMILY)) if rng.random() < 0.2 else "Host"
    return check_into(op, a, b, *generate.filled(rng, shape, out, allocate), platform)


def agrees_with_plain_copies(rng):
    """Whatever strategy a layout gets, it answers as row-major copies of its operands do."""
    op, platform = rng.choice(model.OPERATORS), rng.choice(list(model.FAMILY))
    dtypes = model.INTEGERS if rng.random() < 0.5 else model.INPUTS
    x, y, allocate = rng.choice(dtypes), rng.choice(dtypes), generate.misaligned(rng)
    full = generate.shape(rng)
    a, b = generate.operand(rng, full, x, allocate), generate.operand(rng, full, y, allocate)
    if rng.random() < 0.5:
        a, b = generate.related_pair(rng, x, y, allocate)
    shape = np.broadcast_shapes(a.shape, b.shape)
    if rng.random() < 0.4 and shape:
        a, b = np.broadcast_to(a, shape), np.array(generate.scalar(rng, y), model.DTYPE[y])
    if rng.random() < 0.5:
        a, b = b, a

    def plain(view):  # a 0-d operand stays so, as it promotes differently
        copy = np.broadcast_to(view, shape) if view.ndim else view
        return copy.astype(view.dtype.newbyteorder("="), order="C")

    def outcome(left, right):
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                return getattr(pyascend, op)(left, right, platform=platform)
        except pyascend.AclnnError as error:
            return np.array(error.status)

    assert_same(outcome(a, b), outcome(plain(a), plain(b)))


def fresh_result(rng):
    op, x, y, _ = generate.operator_and_dtypes(rng)
    full, allocate = generate.shape(rng), generate.misaligned(rng)
    a, b = generate.operand(rng, full, x, allocate), generate.operand(rng, full, y, allocate)
    result = getattr(pyascend, op)(a, b)
    assert_same(result, model.apply(op, a, b))
    numpys = np.nditer([a, b, None], ["zerosize_ok"], op_dtypes=[None, None, result.dtype])
    for extent, ours, theirs in zip(
        result.shape, result.strides, numpys.operands[2].strides, strict=True
    ):
        assert ours == theirs or extent == 1 or result.size == 0


def overlapping(rng):
    """All three operands are views of one buffer."""
    op, x, y, out = generate.operator_and_dtypes(rng)
    full = generate.shape(rng)
    target = generate.placement(rng, full, out)
    places = [
        target._replace(dtype=model.DTYPE[name])
        if model.DTYPE[name].itemsize == target.dtype.itemsize and rng.random() < 0.6
        else generate.placement(rng, shape, name)
        for name, shape in ((x, full), (y, generate.broadcastable(rng, full)))
    ]
    size = max(place.size for place in (target, *places)) + 64
    buffer = values(x, size, rng.randrange(30000)).view(np.uint8)[:size]
    shifts = [rng.choice([0, 0, 0, 0, 1, 2, 4, 8, 64]) for _ in range(3)]
    a, b = (place.over(buffer, shift) for place, shift in zip(places, shifts, strict=False))
    return check_into(op, a, b, buffer, target, shift=shifts[2])


def self_overlap(rng):
    """An `out` is refused exactly when two of its elements share a byte."""
    shape = tuple(rng.randint(1, 4) for _ in range(rng.randint(1, 4)))
    strides = tuple(rng.randint(-24, 24) for _ in shape)
    dtype = np.dtype(rng.choice(["u1", "u1", "i2", "f4"]))
    out = np.ndarray(shape, dtype, np.zeros(1024, np.uint8), 512, strides)
    starts = sorted(np.dot(index, strides) for index in np.ndindex(shape))
    if (np.diff(starts) < dtype.itemsize).any():
        with pytest.raises(pyascend.AclnnError, match="overlaps itself"):
            pyascend.lt(np.zeros(shape), 1, out=out)
    else:
        assert pyascend.lt(np.zeros(shape), 1, out=out).all()
