"""Every plan that the planner drafts is right, and not only the one that it would choose."""

import itertools
import platform

import numpy as np
import pytest

import pyascend
from pyascend._bindings.report import forced_draft
from reference import model, properties
from reference.drafts import each_draft
from reference.guard_pages import guarded_copy
from reference.samples import assert_same, edge_values, values

ONE_PASS = "in one pass"
BLOCK_EDGES = [n + d for n in (32, 64, 128, 256) for d in (-1, 0, 1)]


def forms_that_agree(op, a, b, chip="Host"):
    """Runs every draft of the call against the model, and returns the texts of their plans."""
    wanted, texts = model.apply(op, a, b, platform=chip), []
    for plan in each_draft(op, a, b, platform=chip):
        assert_same(getattr(pyascend, op)(a, b, platform=chip), wanted)
        texts.append(str(plan))
    return "\n".join(texts)


def reads_step(isa, name, step):
    """Whether the one-pass loop does. Narrow elements need byte shuffles, which SSE2 lacks."""
    has_shuffles = isa != "baseline" or platform.machine() == "aarch64"
    return model.DTYPE[name].itemsize >= 4 or (has_shuffles and step in (-1, 2, 3, 4))


def test_every_draft_of_seeded_layouts(isa, cases):
    plans = str(properties.seeded(properties.every_draft, f"drafts {isa}", cases // 3))
    assert all(form in plans for form in (ONE_PASS, "vector"))


def test_a_forced_draft_is_the_one_that_runs_and_only_within_its_block():
    a, b = np.zeros(4000, "i4")[::2], np.zeros(2000, "f4")
    chosen = str(pyascend.explain("lt", a, b))
    assert len({str(plan) for plan in each_draft("lt", a, b)}) == 3
    assert ONE_PASS in chosen
    with forced_draft(1000):
        assert ONE_PASS not in str(pyascend.explain("lt", a, b))  # the last one
    assert str(pyascend.explain("lt", a, b)) == chosen


@pytest.mark.parametrize("op", ["lt", "le", "eq", "ne", "bitwise_or", "bitwise_and"])
def test_the_one_pass_loop_converts_every_pair_of_dtypes(isa, op):
    """Its readers are those for CANN's promotion, which only a chip has."""
    for x, y in itertools.permutations(model.tensor_dtypes(op, "Ascend910B"), 2):
        if model.LIST[x, y]:
            a, b = np.broadcast_arrays(np.tile(edge_values(x), 8)[:, None], edge_values(y))
            assert ONE_PASS in forms_that_agree(
                op, a.copy().ravel(), b.copy().ravel(), "Ascend910B"
            )


@pytest.mark.parametrize("name", model.INPUTS)
@pytest.mark.parametrize("at_end", [False, True])
def test_the_one_pass_loop_takes_every_step_up_to_the_edge_of_memory(isa, name, at_end):
    for step, length in itertools.product([-2, -1, 2, 3, 4, 5], [*BLOCK_EDGES, 1000]):
        stepped = guarded_copy(values(name, (length - 1) * abs(step) + 1), at_end)[::step]
        dense = values(name, length, 5)
        plans = forms_that_agree("le", stepped, dense) + forms_that_agree("ne", dense, stepped)
        assert ONE_PASS in plans or length < 256 or not reads_step(isa, name, step)


@pytest.mark.parametrize("name", ["u8", "f16", "f32", "i64"])
@pytest.mark.parametrize("at_end", [False, True])
def test_a_column_is_spread_over_every_short_axis(isa, name, at_end):
    for inner, rows in itertools.product(range(2, 35), [9, 131, 600]):
        a, column = values(name, (rows, inner)), guarded_copy(values(name, rows, 3), at_end)
        forms_that_agree("lt", a, column[:, None])
        forms_that_agree("lt", column[:, None], a)


@pytest.mark.parametrize("name", ["u8", "f16", "f32", "i64"])
@pytest.mark.parametrize("at_end", [False, True])
def test_gaps_that_the_inputs_share_are_spanned(isa, name, at_end):
    for pitch, columns in [(4, 3), (8, 5), (32, 24)]:
        crop = np.s_[:, -columns:] if at_end else np.s_[:, :columns]
        a, b = (guarded_copy(values(name, 999 * pitch, seed), at_end) for seed in (0, 5))
        a, b = a.reshape(999, pitch)[crop], b.reshape(999, pitch)[crop]
        assert "spanned" in forms_that_agree("le", a, b)
        assert "spanned" in forms_that_agree("ne", a[0, 0], b)
        assert "spanned" not in forms_that_agree("le", a, values(name, (999, 2 * pitch))[crop])


def test_a_one_pass_loop_in_place_reads_each_element_before_it_writes_it(isa):
    for length in BLOCK_EDGES:
        a, b = values("u8", length), values("u8", 2 * length, 9)[::2]
        wanted = model.apply("lt", a, b, "u8")
        for _ in each_draft("lt_", a, b):
            assert_same(pyascend.lt_(a.copy(), b), wanted)


@pytest.mark.parametrize(("length", "form"), [(15, "element by element"), (16, "vector-vector")])
def test_explain_names_the_loop_of_a_very_short_row(length, form):
    assert f"less, {form}" in str(pyascend.explain("lt", np.zeros(length), np.ones(length)))
