"""Shapes, strides and overlap."""

import itertools
import platform

import numpy as np
import pytest
from hypothesis import given, strategies as st

import pyascend
from pyascend._bindings.report import MOVERS, STRATEGIES
from reference import generate, model, properties
from reference.samples import assert_same, values

PROPERTIES = [
    properties.any_layout,
    properties.agrees_with_plain_copies,
    properties.fresh_result,
    properties.overlapping,
    properties.self_overlap,
]


@pytest.mark.parametrize("holds", PROPERTIES)
@given(rng=st.randoms(use_true_random=False))
def test_property_under_hypothesis(isa, holds, rng):
    holds(rng)


@pytest.mark.parametrize("holds", PROPERTIES[1:])
def test_property_on_seeded_cases(isa, holds, cases):
    properties.seeded(holds, isa, cases)


def test_seeded_layouts_are_right_and_reach_every_fast_path(isa, cases):
    reached = set()
    for explanation in properties.seeded(properties.any_layout, isa, max(cases, 1500)):
        reached |= {explanation.strategy, f"{min(explanation.threads, 2)} threads"}
        reached.update(*explanation.routes)
    paths = {*STRATEGIES, *MOVERS, "scalar", "step", "cast", "byte swap", "cached"}
    if isa == "baseline" and platform.machine() != "aarch64":
        paths.remove("shuffle")  # SSE2 cannot shuffle bytes
    assert reached == paths | {"1 threads", "2 threads"}


@pytest.mark.parametrize("chip", model.FAMILY)
def test_narrowing_keeps_the_cast_to_the_compute_dtype(chip):
    """A 0-d operand need not widen the compute dtype, so a negative one may wrap in it."""
    narrowed = 0
    for x, y in itertools.product(model.INTEGERS, repeat=2):
        row = np.arange(100).astype(model.DTYPE[x])
        for limit in (np.array(-5), np.array(50), np.array([-5]), np.full((800, 1), -5)):
            a, b = np.broadcast_to(row, (800, 100)), limit.astype(model.DTYPE[y])
            where = generate.Placement(a.shape, np.dtype(bool), 0, (100, 1), a.size)
            call = generate.Call("lt", (a, b), {"platform": chip})
            plan = properties.check_into(call, np.zeros(a.size, np.uint8), where)
            narrowed += plan is not None and plan.strategy == "narrowed"
    assert narrowed or chip == "Ascend310P"  # which refuses Lt


@pytest.mark.parametrize("name", ["u8", "u16", "f32", "i64"])
def test_every_small_block_transposed(isa, name):
    """Each side of a plane may be under half a square, under a whole one, or over two."""
    for rows, columns in itertools.product([2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33], repeat=2):
        a = values(name, (40, columns, rows)).transpose(0, 2, 1)
        for b in (
            values(name, a.shape, 3),
            values(name, (40, columns, rows), 3).transpose(0, 2, 1),
        ):
            assert_same(pyascend.lt(a, b, out=np.empty(a.shape, bool)), model.apply("lt", a, b))


@pytest.mark.parametrize("name", ["u8", "f16", "f32", "i64"])
def test_every_short_inner_axis(isa, name):
    for inner in range(2, 70):
        a = values(name, (301, inner))
        partners = [values(name, shape, 9) for shape in [(inner,), (301, 1)]]
        partners += [values(name, (inner, 301), 9).T, values(name, (301, inner + 3), 9)[:, 3:]]
        for b in partners:
            assert_same(pyascend.le(a, b), model.apply("le", a, b))


@pytest.mark.parametrize("name", ["u8", "bf16", "f32", "f64"])
def test_transposes_of_many_tiles(isa, name):
    a, b = values(name, (701, 1030)).T, values(name, (1030, 701), 5)
    for out in (np.empty((1030, 701), bool), np.empty((701, 1030), bool).T):
        assert_same(pyascend.lt(a, b, out=out), model.apply("lt", a, b))


def test_rank_8_broadcast(isa):
    a, b = values("f32", (5, 1) * 4), values("i16", (1, 4) * 4, 3)
    assert_same(pyascend.ge(a, b), model.apply("ge", a, b))


def test_a_broadcast_operand_is_staged_afresh_by_each_call():
    """Here every tile has the same elements of `b`, so only a new call stages them again."""
    pyascend.set_num_threads(1)
    a, b = values("f32", (50, 300)), np.zeros(300, ">f4")
    assert pyascend.explain("lt", a, b).routes[1] == ("runs", "byte swap", "cached")
    for level in range(3):
        b[:] = level
        assert_same(pyascend.lt(a, b), model.apply("lt", a, b))


@pytest.mark.parametrize("op", model.OPERATORS)
def test_in_place(isa, op):
    for name in model.tensor_dtypes(op, "Host"):
        a, b = values(name, (3, 333)), values(name, 333, 7)
        wanted = model.apply(op, a, b, name)
        assert getattr(pyascend, op + "_")(a, b) is a
        assert_same(a, wanted)


@pytest.mark.parametrize(
    ("source", "target", "needs_workspace"),
    [
        (np.s_[:, :], np.s_[:, :], False),
        (np.s_[:, ::2], np.s_[:, 1::2], False),
        (np.s_[:, :50], np.s_[:, 50:], False),
        (np.s_[:50], np.s_[50:], False),
        (np.s_[1:], np.s_[:-1], True),
        (np.s_[::-1], np.s_[:], True),
        (np.s_[:1], np.s_[:], True),
    ],
)
def test_only_real_overlap_needs_a_workspace(source, target, needs_workspace):
    x = values("f32", (100, 100))
    other = values("f32", x[target].shape, 1)
    wanted = model.apply("lt", x[source], other, "f32")
    size = pyascend.explain("lt", x[source], other, out=x[target]).workspace_size
    assert size == (wanted.size if needs_workspace else 0)
    assert_same(pyascend.lt(x[source], other, out=x[target]), wanted)


def test_a_result_of_rank_0_is_an_array():
    assert_same(pyascend.lt(1, 2.5), np.array(True))
    assert type(pyascend.lt(np.array(1), 2)) is np.ndarray
