"""The worked examples, the Less kernel in docs/examples, and long calls that threads share."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import pyascend
from pyascend.ascendc import (
    CMPMODE,
    SELMODE,
    And,
    Compare,
    Compares,
    Duplicate,
    LocalTensor,
    Not,
    Or,
    Select,
    UnaryRepeatParams,
)
from reference import lane_model, model
from reference.samples import assert_same, values

DOCS = Path(__file__).parents[2] / "docs"
needs_docs = pytest.mark.skipif(not DOCS.exists(), reason="a wheel's tests come without the docs")
COMPARED_ON_950 = lane_model.dtypes("Compare", "Ascend950", masked=False)


def test_less_with_a_ragged_tail(isa):
    x1, x2 = np.arange(70, dtype="f4") % 5, np.full(70, 2, "f4")
    bits, (ones, zeros, y) = np.full(32, 77, "u1"), (np.full(70, 9, "u1") for _ in range(3))
    with pyascend.use_platform("Ascend950"):
        Compare(bits, x1, x2, CMPMODE.LT, 70)
        Duplicate(ones, 1, 70)
        Duplicate(zeros, 0, 70)
        Select(y, bits, ones, zeros, 2, 70)
    assert bits.tolist() == [99, 140, 49, 198, 24, 99, 140, 49, 6] + [0] * 7 + [77] * 16
    assert y.tolist() == [1, 1, 0, 0, 0] * 14


def test_less_as_the_910b_runs_it(isa):
    """Its bits are int8, and it selects in float16, since that chip has no Select on bytes."""
    x1, x2 = np.arange(320, dtype="f4") % 5, np.full(320, 2, "f4")
    bits, (ones, y) = np.zeros(64, "i1"), np.full((2, 320), 9, "f2")
    with pyascend.use_platform("Ascend910B"):
        Compare(bits, x1, x2, CMPMODE.LT, 320)
        Duplicate(ones, 1, 320)
        with pytest.warns(RuntimeWarning, match="for packed bits"):
            Select(y, bits, ones, 0, 1, 320)
    assert y.tolist() == [1, 1, 0, 0, 0] * 64


@pytest.mark.parametrize(
    ("platform", "wanted"),
    [
        ("Ascend950", [0, 12, 0, 0, 0, 0, 0, 0, 0, 15, 0, 0, 0, 0, 0, 0]),
        ("Ascend910B", [0, 252, *[255] * 6, 0, *[255] * 7]),
    ],
)
def test_a_comparison_and_its_mask(isa, platform, wanted):
    bits, params = np.full(16, 77, "u1"), UnaryRepeatParams(1, 2, 8, 1)
    Compares(bits, np.arange(128, dtype="f4"), 18, CMPMODE.GE, 12, 2, params, platform=platform)
    assert bits.tolist() == wanted


def test_nan_and_zeros(isa):
    x, bits = np.array([np.nan, -0.0, 1, np.inf, -1, 0, 2, np.nan], "f2"), np.zeros(16, "u1")
    for name, wanted in {"LT": 16, "GT": 76, "EQ": 34, "LE": 50, "GE": 110, "NE": 221}.items():
        Compares(bits, x, 0, CMPMODE[name], 8)
        assert bits[0] == wanted, name


@pytest.mark.parametrize(("mode", "taken"), [(0, [0, 2, 64, 66]), (1, [0, 2, 65]), (2, [0, 2, 65])])
def test_the_select_modes(isa, mode, taken):
    bits, dst = np.array([5, 0, 0, 0, 0, 0, 0, 0, 2], "u1"), np.full(67, 7, "f4")
    Select(dst, bits, np.ones(67, "f4"), 0 if mode == 1 else np.zeros(67, "f4"), SELMODE(mode), 67)
    assert np.flatnonzero(dst).tolist() == taken


def test_combining_masks(isa):
    x = np.arange(128, dtype="f2")
    from_3, below_10 = (LocalTensor(np.zeros(16, "u1")) for _ in range(2))
    both = np.zeros(8, "u2")
    with pyascend.use_platform("Ascend910B"):
        Compares(from_3, x, 3, CMPMODE.GE, 128)
        Compares(below_10, x, 10, CMPMODE.LT, 128)
        assert [np.asarray(t)[:2].tolist() for t in (from_3, below_10)] == [[248, 255], [255, 3]]
        And(both, from_3.ReinterpretCast("u2"), below_10.ReinterpretCast("u2"), 8)
        assert both.tolist() == [1016] + [0] * 7
        Not(both, both, 8)
        assert both.tolist() == [64519] + [65535] * 7


def test_duplicate_with_a_mask_list(isa):
    dst = np.zeros(160, "i4")
    Duplicate(dst, -1, [1 + 2**9 + 2**63, 0], 2, 2, 5)
    assert np.flatnonzero(dst).tolist() == sorted([0, 17, 119, 40, 57, 159])


@needs_docs
@pytest.mark.parametrize("name", [*COMPARED_ON_950, "bool"])
def test_the_less_kernel_is_lt(isa, name):
    kernel = runpy.run_path(DOCS / "examples/less_kernel.py")
    tile = kernel["TILE"]
    for length in (0, 1, 70, 255, tile - 1, tile, tile + 1, 3 * tile + 333):
        x1, x2 = values(name, length), values(name, length, 1234)
        assert_same(kernel["less"](x1, x2), pyascend.lt(x1, x2, platform="Ascend950"))


@pytest.mark.parametrize("name", COMPARED_ON_950)
def test_long_comparisons(isa, name):
    count = 700_001
    a, b = values(name, count), values(name, count, 77)
    for mode in CMPMODE:
        bits = np.full(count // 8 + 64, 0xFF, "u1")
        Compare(bits, a, b, mode, count)
        wanted = np.packbits(model.apply(mode.name.lower(), a, b), bitorder="little")
        assert_same(bits[: len(wanted)], wanted)


@pytest.mark.parametrize("name", ["u8", "i16", "u32", "i64"])
def test_long_selections_and_bitwise_calls(isa, name):
    count = 1_400_003 // model.DTYPE[name].itemsize
    a, b, dst = (values(name, count + 1, start) for start in (0, 77, 999))
    bits = np.random.default_rng(0).integers(0, 256, count // 8 + 1, "u1")
    each = np.resize(np.unpackbits(bits, bitorder="little"), count + 1)
    reused = np.resize(each[: 256 // a.itemsize], count + 1)
    for instruction, arguments, wanted in [
        (Select, (bits, a, b, 0), np.where(reused, a, b)),
        (Select, (bits, 5, b, 1), np.where(each, 5, b)),
        (Select, (bits, a, b, 2), np.where(each, a, b)),
        (And, (a, b), a & b),
        (Or, (a, b), a | b),
        (Not, (a,), ~a),
        (Duplicate, (99,), np.full_like(a, 99)),
    ]:
        wanted[-1] = dst[-1]
        instruction(dst, *arguments, count)
        assert_same(dst, wanted)


@needs_docs
def test_the_dtype_table_in_the_docs():
    table = (DOCS / "ascendc.md").read_text("utf-8").partition("## Chips and dtypes")[2]
    rows = [row.strip("| ").split(" | ") for row in table.split("\n\n")[2].splitlines()[2:]]
    cells = {name: rest for names, *rest in rows for name in names.split(", ")}
    for name in lane_model.INSTRUCTIONS:
        all_forms, count_only, *older = (cell.strip("-").split() for cell in cells[name])
        chips = ["Ascend950", "Ascend910B", "Ascend310B", "Ascend310P", "Ascend910"]
        assert all_forms == lane_model.dtypes(name, "Ascend950", masked=True)
        for chip, listed in zip(chips, [all_forms + count_only, *older], strict=True):
            assert set(listed) == {
                dtype + "*" * lane_model.is_eq_only(name, chip, dtype)
                for dtype in lane_model.dtypes(name, chip, masked=False)
            }
