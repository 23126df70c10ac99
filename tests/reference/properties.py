"""What must hold for any generated call. A property returns the explanations of what it ran."""

import random
import warnings
from functools import partial

import numpy as np
import pytest

import pyascend
from reference import generate, mask_model, model
from reference.drafts import each_draft
from reference.guard_pages import guarded
from reference.samples import assert_same, values


def seeded(holds, name, cases, *arguments, **keywords):
    """Runs a property on the seeds "name 0", "name 1" and so on. Returns all explanations."""
    explanations = []
    for seed in (f"{name} {number}" for number in range(cases)):
        try:
            found = holds(random.Random(seed), *arguments, **keywords)
        except BaseException as error:
            error.add_note(f"to repeat, give properties.{holds.__name__} random.Random({seed!r})")
            raise
        explanations += found if isinstance(found, list) else [found]
    return [each for each in explanations if each is not None]


def _keywords(call, out):
    return call.options if out is None or call.is_in_place else call.options | {"out": out}


def one_call(call, out=None):
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return getattr(pyascend, call.op)(*call.inputs, **_keywords(call, out))


def _explain(call, out=None):
    return pyascend.explain(call.op, *call.inputs, **_keywords(call, out))


def _with_nans_of(actual, expected, call):
    """A NaN that is cast may become any NaN. One that is not keeps its bits."""
    name = model.name_of(expected)
    sources = {mask_model.name_of(each) for each in call.inputs}
    if name in mask_model.MASKS or not sources & set(model.FLOATS) - {name}:
        return expected
    with np.errstate(all="ignore"):
        return np.where((actual != actual) & (expected != expected), actual, expected)


def check_into(call, buffer, where, shift=0, run=one_call):
    """The results land in the view, and no other byte of its buffer changes."""
    if call.op == "count_nonzero":  # which takes no `out`
        check_new(call)
        return _explain(call)
    out = call.inputs[0] if call.is_in_place else where.over(buffer, shift)
    wanted, explanation = buffer.copy(), None
    try:
        result = call.expected(model.name_of(out))
    except model.Refused:
        with pytest.raises(pyascend.AclnnError):
            run(call, out)
    else:
        explanation, written = _explain(call, out), ...
        if call.op == "masked_fill_":  # which leaves a bool of 2 as it is, unless that is chosen
            written = np.broadcast_to(mask_model.truth(call.inputs[1]), out.shape)
        assert run(call, out) is out
        where.over(wanted, shift)[written] = _with_nans_of(out, result, call)[written]
    assert np.array_equal(buffer, wanted), explanation
    return explanation


def check_new(call):
    """Returns the call's new result, or None if it is rightly refused."""
    try:
        expected = call.expected()
    except model.Refused:
        with pytest.raises(pyascend.AclnnError):
            one_call(call)
        return None
    result = one_call(call)
    assert_same(result, _with_nans_of(result, expected, call))
    return result


def check_every_draft(call, buffer, where, shift=0):
    """Each gives the very bytes of the chosen plan, which is right. Returns their explanations."""
    out = None if call.op == "count_nonzero" else where.over(buffer, shift)
    out = call.inputs[0] if call.is_in_place else out
    before, plans = buffer.copy(), []
    check_into(call, buffer, where, shift)
    wanted = one_call(call) if out is None else buffer.copy()
    buffer[:] = before
    for plan in each_draft(call.op, *call.inputs, **_keywords(call, out)):
        result = one_call(call, out)
        assert np.array_equal(result if out is None else buffer, wanted), plan
        buffer[:] = before
        plans.append(plan)
    return plans


def any_layout(
    rng, operators=model.OPERATORS, check=check_into, allocate=None, sizes=generate.SIZES
):
    allocate = allocate or generate.misaligned(rng)
    call, out = generate.call(rng, operators, allocate, sizes)
    return check(call, *generate.filled(rng, call.shape, out, allocate))


def in_place(rng, operators=model.OPERATORS, check=check_into):
    return check(*generate.call_in_place(rng, operators, generate.misaligned(rng)))


def every_draft(rng, operators=model.OPERATORS, sizes=generate.SIZES):
    """Of any layout, against guard pages."""
    allocate = partial(guarded, at_end=rng.random() < 0.5)
    return any_layout(rng, operators, check_every_draft, allocate, sizes)


def agrees_with_plain_copies(rng):
    """Whatever strategy a layout gets, it answers as row-major copies of its operands do."""
    op, platform = rng.choice(model.OPERATORS), rng.choice(list(model.FAMILY))
    dtypes = model.INTEGERS if rng.random() < 0.5 else model.INPUTS
    x, y, allocate = rng.choice(dtypes), rng.choice(dtypes), generate.misaligned(rng)
    full = generate.shape(rng)
    a, b = generate.operand(rng, full, x, allocate), generate.operand(rng, full, y, allocate)
    if rng.random() < 0.5:
        a, b = generate.related(rng, (x, y), allocate)
    shape = np.broadcast_shapes(a.shape, b.shape)
    if rng.random() < 0.4 and shape:
        a, b = np.broadcast_to(a, shape), np.array(generate.scalar(rng, y), model.DTYPE[y])
    if rng.random() < 0.5:
        a, b = b, a

    def plain(view):  # a 0-d operand stays so, as it promotes differently
        copy = np.broadcast_to(view, shape) if view.ndim else view
        return copy.astype(view.dtype.newbyteorder("="), order="C")

    def outcome(*inputs):
        try:
            return one_call(generate.Call(op, inputs, {"platform": platform}))
        except pyascend.AclnnError as error:
            return np.array(error.status)

    assert_same(outcome(a, b), outcome(plain(a), plain(b)))


def fresh_result(rng, operators=model.OPERATORS):
    """An element-wise result has the memory order that NumPy would give it."""
    call, _ = generate.call(rng, operators, generate.misaligned(rng))
    result = check_new(call)
    if result is None or result.size == 0 or call.op in mask_model.REDUCTIONS:
        return
    dtypes = [None] * len(call.inputs) + [result.dtype]
    numpys = np.nditer([*call.inputs, None], op_dtypes=dtypes).operands[-1]
    for extent, ours, theirs in zip(result.shape, result.strides, numpys.strides, strict=True):
        assert ours == theirs or extent == 1


def overlapping(rng, operators=model.OPERATORS, check=check_into):
    """All operands are views of one buffer."""
    op, *names, out = generate.operator_and_dtypes(rng, operators)
    full = generate.shape(rng)
    target = generate.placement(rng, full, out)
    places = [
        target._replace(dtype=model.DTYPE[name])
        if model.DTYPE[name].itemsize == target.dtype.itemsize and rng.random() < 0.6
        else generate.placement(rng, generate.broadcastable(rng, full) if i else full, name)
        for i, name in enumerate(names)
    ]
    size = max(place.size for place in (target, *places)) + 64
    buffer = values(rng.choice(names), size, rng.randrange(30000)).view(np.uint8)[:size]
    shift, *shifts = (rng.choice([0, 0, 0, 0, 1, 2, 4, 8, 64]) for _ in (out, *names))
    inputs = [place.over(buffer, each) for place, each in zip(places, shifts, strict=True)]
    call = generate.with_options(rng, op, inputs)
    while call.shape != target.shape or target.size + shift > size:  # for a reduction
        target = generate.placement(rng, call.shape, out)
    return check(call, buffer, target, shift)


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
