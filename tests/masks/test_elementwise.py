"""Each loop of the element-wise operators that use a mask: every dtype, form and tail."""

import itertools

import numpy as np
import pytest

import pyascend
from pyascend._bindings import settings
from reference import model
from reference.generate import Call, Placement
from reference.guard_pages import guarded_copy
from reference.mask_model import ELEMENTWISE, LOGICAL
from reference.model import DTYPE, FLOATS, INPUTS, OUTPUTS
from reference.properties import check_every_draft, check_into, check_new, one_call
from reference.samples import assert_same, edge_values, values

LENGTHS = [1, 7, *(n + d for n in (16, 32, 64, 128) for d in (-1, 1)), 256, 1001]


def dtypes_of(op, name):
    if op.endswith("not"):
        return [name]
    return {"where": ["u8", name, name], "masked_fill": [name, "bool"]}.get(op, [name, name])


def check(op, *inputs, **options):
    return check_new(Call(op, inputs, options))


def dense(array):
    return Placement(array.shape, array.dtype, 0, array.strides, array.nbytes)


def any_bits(name, count):
    """Among them are subnormals, and quiet and signalling NaNs with payloads."""
    bytes_ = np.random.default_rng(0).choice([0, 1, 0x7C, 0x7F, 0x80, 0xA5, 0xF0, 0xFF], 8 * count)
    return bytes_.astype(np.uint8).view(DTYPE[name])[:count]


@pytest.mark.parametrize("op", ELEMENTWISE)
def test_every_form_and_tail_against_guard_pages(isa, op):
    names = ["bool", *model.INTEGERS] if op.startswith("bitwise") else INPUTS
    for name, length in itertools.product(names, LENGTHS):
        rows = [
            guarded_copy(values(each, length, 100 * i + length), at_end=True)
            for i, each in enumerate(dtypes_of(op, name))
        ]
        value = [edge_values(name)[-2]] * (op == "masked_fill")
        for inputs in itertools.product(*[(row, row[-1:]) for row in rows]):
            assert check(op, *inputs, *value) is not None


@pytest.mark.parametrize("op", ["bitwise_xor_", "bitwise_not_", "logical_xor_", "logical_not_"])
def test_in_place_no_element_is_done_twice(isa, op):
    """As it would be if a last vector overlapped the one before. These operators would undo it."""
    for name, length in itertools.product(["bool", "i16", "i32", "u64"], [*LENGTHS, 257, 513]):
        for other in (values(name, length, 9), values(name, 2 * length, 9)[::2]):
            a = values(name, length)
            call = Call(op, (a,) if "not" in op else (a, other), {})
            assert check_every_draft(call, a.view(np.uint8), dense(a))


@pytest.mark.parametrize("op", ["where", "logical_and", "logical_or", "logical_xor", "bitwise_xor"])
def test_every_dtype_pair_on_edge_values(isa, op):
    for x, y in itertools.product(INPUTS, INPUTS):
        a, b = (np.array(v) for v in np.broadcast_arrays(edge_values(x)[:, None], edge_values(y)))
        check(op, *[values("bool", a.shape)] * (op == "where"), a, b)


@pytest.mark.parametrize("platform", ["Host", "Ascend950", "Ascend910B", "Ascend310B"])
def test_scalars_of_every_dtype(platform):
    mask = np.array([True, False])
    for x, y in itertools.product(INPUTS, INPUTS):
        a = values(x, 2)
        for scalar in values(y, 3, 7 * INPUTS.index(x)):
            check("where", mask, scalar, a, platform=platform)
            check("masked_fill", a, mask, scalar, platform=platform)
            check("masked_fill", a, mask, np.array(scalar), platform=platform)
            check("bitwise_xor", a, scalar, platform=platform)


def test_where_into_every_dtype(isa):
    for name, out in itertools.product(INPUTS, OUTPUTS):
        inputs = values("bool", 301), values(name, 301), values(name, 301, 50)
        target = values(out, 301)
        check_into(Call("where", inputs, {}), target.view(np.uint8), dense(target))


@pytest.mark.parametrize("name", FLOATS)
def test_a_value_that_needs_no_cast_keeps_its_bits(isa, name):
    a, mask = any_bits(name, 2000), values("bool", 2000)
    assert np.isnan(model.cast(a, "f64")).any()
    for b in (a[::-1].copy(), a[::-1], a.astype(a.dtype.newbyteorder()) if name != "bf16" else a):
        check("where", mask, a, b)
    for i in np.flatnonzero(np.isnan(model.cast(a, "f64")))[:10]:
        for value in (a[i], a[i, ...]):
            check("where", mask, value, a)
            check("masked_fill", a, mask, value)


@pytest.mark.parametrize("name", INPUTS)
def test_any_bit_but_the_sign_of_a_float_makes_a_value_true(isa, name):
    size = DTYPE[name].itemsize
    single_bits = np.tile(1 << np.arange(8 * size, dtype=f"u{size}"), 9).view(DTYPE[name])
    assert check("count_nonzero", single_bits) == single_bits.size - 9 * (name in FLOATS)
    for op in LOGICAL:
        check(op, *[single_bits, np.roll(single_bits, 1)][: len(dtypes_of(op, name))])


@pytest.mark.parametrize(("name", "out"), list(itertools.permutations(FLOATS, 2)))
def test_a_nan_is_cast_alike_by_every_instruction_set_and_loop(isa, name, out):
    a = any_bits(name, 3000)
    found = pyascend.where(True, a, a, dtype=DTYPE[out])
    assert_same(pyascend.where(True, a[::-1], a, dtype=DTYPE[out])[::-1], found)
    settings.limit_isa(b"baseline")
    assert_same(pyascend.where(True, a, a, dtype=DTYPE[out]), found)


@pytest.mark.parametrize("name", FLOATS)
def test_subnormals_survive_in_a_thread_that_flushes_them(isa, name):
    torch = pytest.importorskip("torch")
    tiny, mask = np.ones(300, f"u{DTYPE[name].itemsize}").view(DTYPE[name]), values("bool", 300)
    calls = [Call("count_nonzero", (a,), {}) for a in (tiny, tiny[::7], tiny[0])]
    for value in (tiny, tiny[0], float(tiny[0])):
        calls += [Call("where", (mask, np.ones(300), value), {})]
        calls += [Call("logical_and", (mask, value), {})]
    for a, value in itertools.product((mask, tiny), (tiny[0], tiny[0, ...], float(tiny[0]))):
        calls += [Call("masked_fill", (a, mask[::-1], value), {})]
    assert torch.set_flush_denormal(True)
    try:
        results = [one_call(call) for call in calls]
    finally:
        torch.set_flush_denormal(False)
    for call, result in zip(calls, results, strict=True):
        assert_same(result, call.expected())
