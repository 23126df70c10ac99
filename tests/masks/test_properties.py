"""Seeded calls of the operators that use a mask, against the model."""

import random

import pytest

import pyascend
from reference import generate, properties
from reference.mask_model import ELEMENTWISE, REDUCTIONS
from reference.properties import check_every_draft, seeded

LARGE = [500_000, 1_000_000]  # enough for several threads, even in bytes
KINDS = pytest.mark.parametrize(
    "operators", [ELEMENTWISE, REDUCTIONS], ids=["element-wise", "reductions"]
)


def paths_of(plans):
    return {step for plan in plans for route in ([plan.strategy], *plan.routes) for step in route}


@KINDS
def test_any_layout(isa, operators, cases):
    plans = seeded(properties.any_layout, isa, max(cases // 8, 180), operators)
    assert paths_of(plans) >= {"dense", "rows", "folded", "empty", "cast", "byte swap"}


@KINDS
def test_every_draft_against_guard_pages(isa, operators, cases):
    plans = seeded(properties.every_draft, f"drafts {isa}", max(cases // 10, 150), operators)
    assert paths_of(plans) >= {"dense", "rows", "folded", "transposed", "transpose", "runs"}


@KINDS
def test_every_draft_on_several_threads(isa, operators, cases):
    plans = seeded(properties.every_draft, f"large {isa}", max(cases // 250, 6), operators, LARGE)
    assert any(plan.threads > 1 for plan in plans)


@KINDS
def test_a_new_result_on_one_thread(isa, operators, cases):
    pyascend.set_num_threads(1)
    seeded(properties.fresh_result, f"new {isa}", cases // 15, operators)


def test_every_draft_in_place(isa, cases):
    assert seeded(
        properties.in_place,
        f"in place {isa}",
        max(cases // 15, 100),
        ELEMENTWISE,
        check_every_draft,
    )


def test_every_draft_of_operands_that_overlap(isa, cases):
    operators = [*ELEMENTWISE, "any", "all"]
    plans = seeded(
        properties.overlapping,
        f"overlap {isa}",
        max(cases // 15, 100),
        operators,
        check_every_draft,
    )
    assert {plan.workspace_size > 0 for plan in plans} == {False, True}


def test_the_generated_reductions_are_often_true_and_often_false():
    """Or a kernel that gave a constant would pass."""
    for op in ("any", "all"):
        answers = []
        for seed in range(60):
            rng = random.Random(seed)
            call, _ = generate.call(rng, [op], generate.misaligned(rng), [3000])
            result = properties.check_new(call)
            answers += [result.mean()] if result is not None and result.size else []
        assert 0.25 < sum(answers) / len(answers) < 0.75
