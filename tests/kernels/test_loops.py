"""Every operator is right on every loop that it can reach."""

import itertools

import numpy as np
import pytest

import pyascend
from pyascend._dtypes import to_numpy
from pyascend._rules.loops import LOOPS, LoopKind, Operation
from pyascend._rules.operators import OPERATORS, Role, ShapeRule
from pyascend._rules.platforms import HOST
from reference.drafts import each_draft
from reference.samples import assert_same, values

LOOPING = [row for row in OPERATORS if row.shape_rule in (ShapeRule.BROADCAST, ShapeRule.REDUCE)]


def isclose(a, b):
    wide = np.float32 if a.dtype.name in ("float16", "bfloat16", "float32") else np.float64
    return np.isclose(a.astype(wide), b.astype(wide))


IN_NUMPY = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "masked_fill": lambda a, mask, value: np.where(mask, value, a),
    "isclose": isclose,
}


def operand(role, dtype, length, step, start):
    if role is Role.VALUE:
        return to_numpy(dtype).type(1)
    name = "bool" if role is Role.MASK else dtype.name.lower()
    array = values(name, length * step, start)
    return (array.view("u1") != 0 if name == "bool" else array)[::step]


def loops_that_agree(operator, name, dtype):
    """Runs calls of all sizes by every draft, and yields the loop of each."""
    reference = IN_NUMPY.get(operator.name) or getattr(np, operator.name)
    for length, steps in itertools.product([9, 600], [(1, 1, 1), (2, 1, 1), (1, 3, 2)]):
        inputs = [
            operand(parameter.role, dtype, length, step, 50 * place)
            for place, (parameter, step) in enumerate(zip(operator.inputs, steps, strict=False))
        ]
        with np.errstate(all="ignore"):
            wanted = np.asarray(reference(*inputs))
        first = inputs[0].copy()
        if name != operator.name:
            wanted = wanted.astype(first.dtype)
        for plan in itertools.chain([pyascend.explain(name, *inputs)], each_draft(name, *inputs)):
            assert_same(getattr(pyascend, name)(*inputs), wanted)
            inputs[0][...] = first
            yield plan._loop


@pytest.mark.parametrize("operator", LOOPING, ids=lambda operator: operator.name)
def test_an_operator_is_right_on_every_loop_that_it_can_reach(isa, operator):
    typed = next(each for each in operator.inputs if each.role is not Role.MASK)
    names = [operator.name] + [operator.name + "_"] * operator.has_in_place
    for name, dtype in itertools.product(names, typed.dtypes[HOST]):
        ran = set(loops_that_agree(operator, name, dtype))
        operation, compute, _ = min(ran)
        assert operation in (operator.operation, Operation.FILL, Operation.COPY)
        kinds = set(LOOPS[operation].kinds)
        if name != operator.name and dtype in LOOPS[operation].wide:  # in place, on a dense row
            kinds.add(LoopKind.WIDE)
        if operation == Operation.COPY:  # of a constant
            assert operator.result_for_integers is not None
        elif compute != dtype or (isa == "baseline" and dtype.itemsize < 4):
            # The inputs are cast first, or SSE2 cannot take their steps: one pass may gain nothing.
            assert {kind for *_, kind in ran} >= kinds - {LoopKind.ONE_PASS}, (name, dtype)
        else:
            assert ran == {(operation, compute, kind) for kind in kinds}, (name, dtype)
