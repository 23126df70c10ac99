"""Statuses, compute dtypes, units and stages, for every combination."""

from itertools import cycle, islice, product
from random import Random

import numpy as np
import pytest

import pyascend
from pyascend._verdict.examination import Examination, examine
from reference import model
from reference.device_model import CHIPS, InnerError, on_device, view_copy
from reference.model import DTYPE, INPUTS, OPERATORS, OUTPUTS

pytestmark = pytest.mark.native  # this is all Python

TENSORS = {name: np.ones(3, DTYPE[name]) for name in OUTPUTS}
ZERO_D = {name: np.ones((), DTYPE[name]) for name in OUTPUTS}
SCALARS = {name: DTYPE[name].type(1) for name in INPUTS}
each_chip = pytest.mark.parametrize("chip", CHIPS)


@pytest.fixture(autouse=True)
def without_advice(monkeypatch):
    """It takes most of a verdict's time, and has tests of its own."""
    monkeypatch.setattr(Examination, "advice", lambda self: None)


def assert_as_modelled(op, a, b, chip, out=None, in_place=False):
    found = pyascend.verdict(f"{op}_" if in_place else op, a, b, out=out, platform=chip)
    compute = None if found.compute_dtype is None else model.NAME[found.compute_dtype]
    stages = [(stage.name, stage.unit) for stage in found.stages]
    expected = on_device(op, a, b, a if in_place else out, chip)
    assert (found.device_status, compute, found.unit, stages) == expected, (op, a, b, out)
    assert found.uses_aicpu == any(unit == "AICPU" for _, unit in stages)
    assert found.notes or found.status == found.device_status == 0
    return found


def own_status(op, a, b, chip, out=None):
    try:
        model.apply(op, a, b, out, chip)
    except model.Refused:
        return 161002
    return 0


@each_chip
def test_every_pair_of_dtypes_in_every_kind(chip):
    kinds = [(TENSORS, TENSORS), (TENSORS, ZERO_D), (ZERO_D, TENSORS), (TENSORS, SCALARS)]
    kinds += [(SCALARS, TENSORS), (SCALARS, SCALARS)]
    for op, x, y, (first, second) in product(OPERATORS, INPUTS, INPUTS, kinds):
        found = assert_as_modelled(op, first[x], second[y], chip)
        assert found.status == own_status(op, first[x], second[y], chip)


@pytest.mark.heavy
@each_chip
def test_every_out_dtype_and_in_place(chip):
    outs = cycle(OUTPUTS)
    for op, x, y, others in product(OPERATORS, INPUTS, INPUTS, (TENSORS, ZERO_D, SCALARS)):
        a, b = TENSORS[x], others[y]
        assert_as_modelled(op, a, b, chip, in_place=True)
        for name in islice(outs, 4):  # each operator and form meets them all in turn
            found = examine(op, a, b, out=TENSORS[name], platform=chip)
            status, _, _, stages = on_device(op, a, b, TENSORS[name], chip)
            assert found.device_status == status, (op, a, b, name)
            assert [(stage.name, stage.unit) for stage in found.stages] == stages
            assert status != 0 or found.answering_call is not None


@each_chip
def test_scalars_whose_value_matters(chip):
    values = [0.5, 0.1, 100.1, 1e-9, 1e30, 1e300, np.inf, -np.inf, np.nan, 1 + 2**-23, 1 + 2**-22]
    values += [True, -1, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**63]
    for op, x, value in product(OPERATORS, INPUTS, values):
        assert_as_modelled(op, TENSORS[x], value, chip)


@each_chip
def test_strided_operands(chip):
    def strided(name):
        return np.ones((2, 3), DTYPE[name]).T

    for op, name in product(OPERATORS, INPUTS):
        a = strided(name)
        for b in (a, np.ones((1, 2), DTYPE[name]), strided("f32"), SCALARS[name]):
            assert_as_modelled(op, a, b, chip)
            assert_as_modelled(op, b, a, chip)
        assert_as_modelled(op, a, SCALARS[name], chip, in_place=True)
    for op, name in product(OPERATORS, OUTPUTS):
        assert_as_modelled(op, np.ones((3, 2), "i4"), 1, chip, out=strided(name))


def test_the_copy_into_any_strided_out(cases):
    random, seen = Random(0), set()
    for _ in range(cases):
        y, z = random.choice([3, 4, 8, 6144]), random.randrange(1, 40)
        shape = [random.choice([1, 2, 3, 32]) for _ in range(random.randint(1, 4))]
        shape, strides = random.choice(
            [
                (shape, [random.choice([0, 1, 2, 3, 32, 64, 96, 4096, -1]) for _ in shape]),
                ((3, y, 2), (2 * y + z // 2, 1, y)),
                ((1, y, 3), (1, 1, y + z // 2)),
            ]
        )
        chip, dtype = random.choice(CHIPS), DTYPE[random.choice(OUTPUTS)]
        steps = [stride * dtype.itemsize for stride in strides]
        out = np.lib.stride_tricks.as_strided(np.zeros(1, dtype), shape, steps)  # never read
        a = np.broadcast_to(np.int32(0), shape)
        if not out.flags.c_contiguous:
            found = examine("ge", a, 1, out=out, platform=chip)
            try:
                expected = view_copy(out, chip)
            except InnerError:
                expected = 561103
            assert (found.device_status or found.stages[-1][:2]) == expected, (chip, dtype, strides)
            seen.add(expected)
    assert len(seen) >= 4


@pytest.mark.parametrize("chip", ["Ascend910", "Ascend310B", "Ascend310P"])
def test_an_unlisted_call_has_a_platform_that_computes_in_the_chips_dtype(chip):
    seen = 0
    for op, x, y, others in product(OPERATORS, INPUTS, INPUTS, (TENSORS, SCALARS)):
        found = examine(op, TENSORS[x], others[y], platform=chip)
        assert found.is_unlisted == (found.device_status == 0 and found.own_refusal is not None)
        if found.is_unlisted:
            seen += 1
            promoted = found.dtypes.promoted.short_name
            platform = found.answering_call.platform.name
            assert model.compute_dtype(op, TENSORS[x], others[y], platform) == promoted
    assert seen
