"""The kinds of bug that other libraries have shipped in their filters, and bad input."""

import numpy as np
import pytest

from pyascend import (
    AclnnError,
    argwhere,
    masked_assign_,
    masked_fill,
    masked_index,
    masked_scatter,
    masked_scatter_,
    masked_select,
    nonzero,
)
from reference.samples import assert_same

A, T, F = np.array, True, False

# ---- masked_index and masked_select ----


@pytest.mark.parametrize("choose", [masked_index, masked_select])
def test_results_are_in_row_major_order_whatever_the_memory_order(choose):
    transposed, backwards = A([[1, 2, 3], [4, 5, 6]]).T, np.arange(5)[::-1]
    assert choose(transposed, transposed > 1).tolist() == [4, 2, 5, 3, 6]
    assert choose(backwards, A([F, F, T, T, T])[::-1]).tolist() == [4, 3, 2]


def test_a_mask_of_the_leading_axes_chooses_rows():
    a = np.arange(12).reshape(1, 4, 3)
    assert masked_index(a, A([[T, F, T, F]])).tolist() == [[0, 1, 2], [6, 7, 8]]


def test_the_two_forms_align_a_short_mask_at_opposite_ends():
    square = A([[1, 2], [3, 4]])
    assert masked_index(square, A([T, F])).tolist() == [[1, 2]]
    assert masked_select(square, A([T, F])).tolist() == [1, 3]
    assert masked_select(A([7, 8]), A([[T], [T]])).tolist() == [7, 8, 7, 8]


def test_rank_0_and_nothing_chosen():
    assert masked_index(A(5), A(T)).tolist() == [5]
    assert masked_index(A([5, 6]), A(T)).tolist() == [[5, 6]]
    assert masked_index(A([5, 6]), A(F)).shape == (0, 2)
    assert masked_index(np.ones((2, 3)), A([F, F])).shape == (0, 3)
    assert masked_index(np.ones((2, 0)), A([T, F])).shape == (1, 0)
    assert masked_select(A(5), A(F)).shape == (0,)


def test_a_uint8_mask_is_never_taken_as_indices():
    assert masked_index(A([7, 8, 9]), A([0, 1, 1], np.uint8)).tolist() == [8, 9]


@pytest.mark.parametrize("repeats", [1, 3000])
def test_any_byte_but_0_is_true(isa, repeats):
    mask = np.tile(A([2, 0, 128, 255], np.uint8), repeats).view(bool)
    assert masked_index(np.tile(np.arange(4), repeats), mask).tolist() == [0, 2, 3] * repeats


def test_a_result_holds_no_more_memory_than_it_needs():
    a = np.arange(100_000)
    for result in (
        masked_index(a, a < 3),
        masked_select(a, a < 3),
        argwhere(a < 3),
        *nonzero(a < 3),
    ):
        owner = result if result.base is None else result.base
        assert owner.nbytes <= 3 * 8 + 64


def test_values_keep_their_bits(isa):
    """Nothing is multiplied by the mask, and no NaN is made quiet."""
    bits = np.tile(A([0x7F800001, 0xFFC12345, 0x7F800000, 0x80000000, 1], np.uint32), 1000)
    mask, target = np.arange(5000) % 3 > 0, np.full(5000, np.inf, np.float32)
    chosen = masked_index(bits.view(np.float32), mask)
    assert_same(chosen.view(np.uint32), bits[mask])
    masked_assign_(target, mask, chosen)
    assert_same(target.view(np.uint32), np.where(mask, bits, np.uint32(0x7F800000)))


# ---- nonzero and argwhere ----


def test_indices_pass_through_no_float_and_no_narrow_counter():
    mask = np.zeros(2**24 + 9, bool)
    mask[2**24 + 1] = T
    assert nonzero(mask)[0].tolist() == [2**24 + 1]
    assert_same(nonzero(np.ones(70_000, bool))[0], np.arange(70_000))


def test_an_empty_result_keeps_its_shape_and_dtype():
    assert_same(argwhere(np.zeros((2, 0, 4))), np.zeros((0, 3), np.int64))
    assert [(axis.shape, axis.dtype) for axis in nonzero(np.zeros((1, 1)))] == [((0,), "i8")] * 2


def test_coordinates_of_rank_0():
    assert (argwhere(A(3)).shape, argwhere(A(0)).shape) == ((1, 0), (0, 0))
    with pytest.raises(AclnnError, match="nonzero"):
        nonzero(A(3))


@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8"])
def test_floats_are_tested_by_value(isa, dtype):
    tiny = np.finfo(dtype).smallest_subnormal
    a = np.tile(A([-0.0, np.nan, tiny, 0.0, 128 * tiny]), 20).astype(dtype)
    assert (nonzero(a)[0] % 5).tolist() == [1, 2, 4] * 20


# ---- masked_assign_ ----


def test_values_are_used_in_order_and_not_by_position():
    assert masked_assign_(np.zeros(3), A([F, T, T]), A([5.0, 6.0])).tolist() == [0, 5, 6]


def test_a_mask_of_rows_fills_rows_where_masked_fill_fills_columns():
    assert masked_assign_(np.ones((2, 2)), A([T, F]), 0).tolist() == [[0, 0], [1, 1]]
    assert masked_fill(np.ones((2, 2)), A([T, F]), 0).tolist() == [[0, 1], [0, 1]]


def test_assignment_keeps_the_targets_dtype():
    assert_same(masked_assign_(A([1, 2]), A([T, F]), 2.75), A([2, 2]))
    assert_same(masked_assign_(np.zeros(2, "f2"), A([T, F]), A([0.1])), A([0.1, 0], "f2"))


@pytest.mark.parametrize("write", [masked_assign_, masked_scatter_])
@pytest.mark.parametrize("size", [4, 100_000])
def test_values_or_a_mask_that_overlap_the_target_are_as_if_copied(write, size):
    x = np.arange(size)
    assert write(x, x > 0, x[:-1]).tolist() == [0, *range(size - 1)]
    x = np.arange(size) == 0
    write(x[1:], x[:-1], A([T]))
    assert np.flatnonzero(x).tolist() == [0, 1]


def test_a_scalar_under_a_mask_that_overlaps_the_target():
    x = A([T, F, F, F])
    masked_assign_(x[1:], x[:-1], T)
    assert x.tolist() == [T, T, F, F]


def test_one_value_broadcasts_to_no_hits():
    assert masked_assign_(np.ones(2), A([F, F]), A([9.0])).tolist() == [1, 1]


# ---- masked_scatter ----


def test_the_source_is_used_up_in_order_and_a_surplus_is_ignored():
    a = np.zeros(3)
    assert masked_scatter(a, A([F, T, T]), A([[5.0, 7.0], [6.0, 8.0]]).T).tolist() == [0, 5, 6]
    assert not a.any()


def test_a_mask_of_the_same_rank_broadcasts():
    rows = masked_scatter(np.zeros((3, 2)), A([[T], [F], [T]]), A([1.0, 2.0, 3.0, 4.0]))
    assert rows.tolist() == [[1, 2], [0, 0], [3, 4]]


# ---- Bad input ----


def expanded(a):
    return np.lib.stride_tricks.as_strided(a, strides=(0, a.itemsize))


def read_only(a):
    return np.broadcast_to(a, a.shape)


ROWS, ALL, SIX = A([T, T]), np.ones((2, 3), bool), np.ones(6, np.uint8)
REFUSED = {
    "an integer mask": (lambda a: masked_index(a, A([0, 1])), "mask"),
    "a float mask": (lambda a: masked_scatter_(a, np.ones((2, 3)), SIX), "mask"),
    "a mask for masked_select": (
        lambda a: masked_index(a, A([T, F, T])),
        r"(?=.*\(2, 3\))(?=.*\(3,\)).*masked_select",
    ),
    "a mask for masked_index": (
        lambda a: masked_select(a, ROWS),
        r"(?=.*\(2, 3\))(?=.*\(2,\)).*masked_index",
    ),
    "a mask that only broadcasts": (lambda a: masked_assign_(a, ROWS[:, None], 1), r"\(2, 1\)"),
    "a mask with more axes": (lambda a: masked_index(a[0], ALL), r"\(2, 3\)"),
    "a mask that would enlarge a": (lambda a: masked_scatter_(a[0], ALL, SIX), r"\(2, 3\)"),
    "too many values": (lambda a: masked_assign_(a[0], A([F, T, T]), SIX[:3]), r"\(3,\)"),
    "too few values": (lambda a: masked_assign_(a, ALL, SIX[:5]), r"\(5,\)"),
    "too short a source": (lambda a: masked_scatter_(a, A([T, T, T]), SIX[:5]), r"(?=.*5).*6"),
    "an empty source": (lambda a: masked_scatter(a, ALL, SIX[:0]), "source"),
    "floats as integers": (lambda a: masked_assign_(a, ROWS, np.ones(3)), "float"),
    "a scalar that does not fit": (lambda a: masked_assign_(a, ROWS, -1), "-1"),
    "a scalar that would be infinite": (
        lambda a: masked_assign_(a.ravel().view("f2"), A([T, F, T]), -1e9),
        "float16",
    ),
    "an expanded target": (lambda a: masked_assign_(expanded(a), ALL, SIX), "overlap"),
    "a read-only target": (lambda a: masked_scatter_(read_only(a), ALL, SIX), "read-only"),
    "a mask with hidden elements": (
        lambda a: masked_assign_(a, np.ma.array(ROWS, mask=[T, F]), SIX[:3]),
        "(?i)masked ?array",
    ),
    "nine axes": (lambda a: argwhere(a.reshape(2, 3, *[1] * 7)), "8"),
}


@pytest.mark.parametrize(("call", "cause"), REFUSED.values(), ids=REFUSED)
def test_bad_input_is_refused_with_nothing_written(call, cause):
    a = np.zeros((2, 3), np.uint8)
    with pytest.raises(AclnnError, match=cause):
        call(a)
    assert not a.any()
