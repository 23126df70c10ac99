"""Verdicts on the tests of floats."""

from itertools import product

import numpy as np
import pytest

import pyascend
from pyascend._verdict.examination import examine
from reference.device_filter_model import on_device
from reference.device_model import CHIPS
from reference.model import DTYPE, INPUTS

pytestmark = pytest.mark.native  # this is all Python

A2, A950 = "Ascend910B", "Ascend950"
X = np.ones(3, "f4")


def statuses(*arguments, platform=A2, **keywords):
    return pyascend.verdict(*arguments, platform=platform, **keywords)[1:3]


def every_call():
    outs = [None, np.ones((2, 3), bool).T, np.ones((3, 2), "i4")]
    for x, out in product(INPUTS, outs):
        for a in (np.ones((3, 2), DTYPE[x]), np.ones((2, 3), DTYPE[x]).T):
            yield from ((op, (a,), out) for op in ("isnan", "isinf", "isfinite"))
            yield from (("isclose", (a, np.ones(2, DTYPE[y])), out) for y in INPUTS)


@pytest.mark.parametrize("chip", CHIPS)
def test_against_the_model(chip):
    for op, operands, out in every_call():
        found = examine(op, *operands, out=out, platform=chip)
        compute = None if found.device_status else found.dtypes.compute.short_name
        actual = found.device_status, compute, [stage[:2] for stage in found.stages]
        assert actual == on_device(op, chip, *operands, out=out), (op, operands, out)
        assert not found.waits


def test_only_the_950s_kernel_minds_a_negative_tolerance():
    assert statuses("isclose", X, X, 0.1, atol=0, equal_nan=True) == (0, 0)
    assert statuses("isclose", X, X, rtol=-1) == (161002, 0)
    assert statuses("isclose", X, X, atol=-1, platform=A950) == (161002, 561103)
    assert statuses("isclose", X, X, atol=np.nan, platform=A950) == (161002, 0)
    assert statuses("isclose", X, X[:2], atol=-1, platform=A950) == (161002, 161002)


def test_inner_errors():
    assert statuses("isinf", X.reshape((1,) * 8 + (3,))) == (161002, 561002)
    assert statuses("isclose", X, X, dtype="u1")[1] == 561103
    assert statuses("isclose", X[:0], X[:0], dtype="u1")[1] == 0
    assert statuses("isnan", None) == (161001, 161001)


def test_a_scalar_is_sent_to_isclose_in_the_tensors_dtype():
    found = pyascend.verdict("isclose", X.astype("f2"), 0.5, platform=A2)
    assert [str(stage) for stage in found.stages] == ["IsClose in float16, on the AI Core"]


def test_advice():
    def advice(op, *operands):
        return pyascend.verdict(op, *operands, platform=A2).advice

    short = X.astype("i2")
    assert advice("isnan", short) == "Cast a to int32. The chip's answers do not change."
    assert advice("isinf", short) == "Cast a to float32. The chip's answers do not change."
    assert "can change: float32 does not hold every float64" in advice("isfinite", X.astype("f8"))
    assert "can change: the tolerance" in advice("isclose", short, short)
