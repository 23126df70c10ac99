"""Bad input gets an error that names the operand and the cause, and nothing is written."""

import numpy as np
import pytest

import pyascend
from reference.mask_model import ELEMENTWISE, REDUCTIONS

SHAPE = (2, 3)
BAD_INPUTS = [
    (None, "is None"),
    ("text", "has dtype <U4"),
    (np.zeros(SHAPE, "c8"), "has dtype complex64"),
    (np.zeros(SHAPE, object), "has dtype object"),
    (np.zeros((1,) * 9, "u1"), "has rank 9"),
]


def good_inputs(op):
    names = {"where": ["condition", "a", "b"], "masked_fill": ["a", "mask", "value"]}.get(op)
    names = names or (["a"] if op.endswith("not") or op in REDUCTIONS else ["a", "b"])
    return {name: 1 if name == "value" else np.ones(SHAPE, "u1") for name in names}


def assert_refused(op, inputs, out, culprit, cause):
    before = out.copy()
    keywords = {} if op == "count_nonzero" else {"out": out}
    with pytest.raises(pyascend.AclnnError, match=rf"^{op}: .*\b{culprit} .*{cause}") as caught:
        getattr(pyascend, op)(
            *inputs.values(), **keywords, **{"axis": ()} if op in REDUCTIONS else {}
        )
    assert caught.value.status == (161001 if cause == "is None" else 161002)
    assert np.array_equal(out, before)


@pytest.mark.parametrize("op", [*ELEMENTWISE, *REDUCTIONS])
def test_a_bad_input(op):
    inputs, out = good_inputs(op), np.full(SHAPE, 7, "u1")
    clash = [(np.ones(4, "u1"), r"has shape \(4,\)")] * (len(inputs) > 1)
    for name in inputs:
        for bad, cause in BAD_INPUTS + clash:
            assert_refused(op, inputs | {name: bad}, out, name, cause)


@pytest.mark.parametrize("op", [*ELEMENTWISE, "any", "all"])
def test_a_bad_out(op):
    sevens = np.full(SHAPE, 7, "u1")
    for out, cause in [
        (sevens.astype(object), "has dtype object"),
        (sevens.T, r"has shape \(3, 2\)"),
        (np.broadcast_to(sevens, SHAPE), "read-only"),
        (np.lib.stride_tricks.as_strided(sevens, SHAPE, (1, 1)), "overlaps itself"),
    ]:
        assert_refused(op, good_inputs(op), out, "out", cause)


@pytest.mark.parametrize("function", [pyascend.masked_assign_, pyascend.masked_scatter_])
def test_the_ints_of_a_list_must_fit_where_they_are_stored(function):
    pixels, mask = np.uint8([7, 8]), np.array([True, True])
    for unfit in (300, -1):
        with pytest.raises(pyascend.AclnnError, match=f"holds {unfit}, which does not fit uint8"):
            function(pixels, mask, [1, unfit])
    assert pixels.tolist() == [7, 8]
    assert function(pixels, mask, (0, 255)).tolist() == [0, 255]
