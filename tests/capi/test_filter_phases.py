"""Both phases of the filters, in Python and in C, against NumPy."""

import random

import numpy as np
import pytest
from front_ends import DATA_TYPES, placed

from pyascend import acl, aclnn
from reference import generate, model
from reference.samples import assert_same, values

X = np.array([[0, 1, 2], [3, 0, 5]], np.int32)
MASK = X > 1


def check_compaction(front, name, inputs, room, expected):
    out = np.full(room, 77, expected.dtype)
    tensor = front.run(name, *inputs, out)
    assert front.shape(tensor) == front.api.aclGetStorageShape(tensor)[1] == expected.shape
    assert front.api.aclGetViewStrides(tensor)[1] == (*expected.shape[1:], 1)
    assert_same(out.ravel()[: expected.size], expected.ravel())
    assert (out.ravel()[expected.size :] == np.full(1, 77, out.dtype)).all()


def test_seeded_calls(front, cases):
    for seed in range(max(cases // 10, 60)):
        rng = random.Random(seed)
        name = model.INPUTS[seed % len(model.INPUTS)]
        shape = tuple(rng.choice([1, 2, 3, 7, 40]) for _ in range(rng.randint(1, 3)))
        a = placed(rng, values(name, shape, seed))
        chosen = np.random.default_rng(seed).random(generate.broadcastable(rng, shape))
        mask = np.array(chosen < rng.choice([0, 0.1, 0.5, 1]), rng.choice([bool, np.uint8]))
        mask, wide = placed(rng, mask), np.broadcast_to(mask != 0, shape)
        check_compaction(front, "MaskedSelect", (a, mask), a.size, a[wide])

        rows = np.argwhere(a.astype(np.float64))
        check_compaction(front, "Nonzero", (a,), (a.size, a.ndim), rows)
        check_compaction(front, "NonzeroV2", (a,), (a.ndim, a.size), rows.T)

        source = placed(rng, values(name, (2, a.size // 2 + 1), seed + 99))
        expected = a.copy()
        expected[wide] = source.ravel()[: wide.sum()]
        front.run("InplaceMaskedScatter", a, mask, source)
        assert_same(a, expected)


def test_masked_select_broadcasts_both_ways_and_casts(front):
    column, mask = np.array([[1.75], [-2.5]], np.float32), np.array([True, False, True])
    check_compaction(front, "MaskedSelect", (column, mask), 6, np.array([1, 1, -2, -2], np.int16))


def test_out_may_be_an_input(front):
    row = np.array([0, 7, 0, 9], np.int64)
    assert front.shape(front.run("MaskedSelect", row, row != 0, row)) == (2,)
    assert row.tolist() == [7, 9, 0, 9]
    assert front.shape(front.run("Nonzero", row, row)) == (3, 1)
    assert row.tolist() == [0, 1, 3, 9]


def test_rank_0(front):
    one = np.array(5, np.int32)
    check_compaction(front, "MaskedSelect", (one, np.array(True)), 1, one.reshape(1))
    check_compaction(front, "Nonzero", (one,), (), np.argwhere(one))
    check_compaction(front, "NonzeroV2", (one,), (), np.argwhere(one).T)


@pytest.mark.parametrize(("name", "shape"), [("Nonzero", (4, 2)), ("NonzeroV2", (2, 4))])
def test_too_small_an_out_is_refused_in_the_second_phase(front, name, shape):
    x, out = X + 1, np.full(8, 77)
    executor, (_, tensor) = front.plan(name, x, out)
    assert front.launch(name, executor) == 161002
    assert front.says("out has room for 8 elements")
    assert (front.shape(tensor), out.tolist()) == ((8,), [77] * 8)
    x[...] = X
    assert (front.launch(name, executor), front.shape(tensor)) == (0, shape)
    assert front.launch(name, executor) == 161002  # it is spent now


def test_too_short_a_source_is_refused_in_the_second_phase(front):
    name, x, mask = "InplaceMaskedScatter", X.copy(), MASK.copy()
    executor, _ = front.plan(name, x, mask, np.array([8, 9], np.int32))
    assert front.api.aclSetAclOpExecutorRepeatable(executor) == 0
    assert front.launch(name, executor) == 161002
    assert front.says("source has 2 elements, but the mask picks 3")
    assert_same(x, X)
    mask[0] = False
    assert (front.launch(name, executor), x.tolist()) == (0, [[0, 1, 2], [8, 0, 9]])


def test_an_empty_source_needs_no_memory(front):
    nothing = front.api.aclCreateTensor([0], DATA_TYPES["i32"], None, 0, 2, None, None)
    front.run("InplaceMaskedScatter", X.copy(), X > 9, nothing)
    executor, _ = front.plan("InplaceMaskedScatter", X.copy(), MASK, nothing)
    assert front.launch("InplaceMaskedScatter", executor) == 161002


def test_a_call_that_finds_a_shape_is_not_repeatable(front):
    out = np.zeros(6, np.int32)
    executor, _ = front.plan("MaskedSelect", X, MASK, out)
    assert front.api.aclSetAclOpExecutorRepeatable(executor) == 561000
    assert front.says("depends on the data")
    assert [front.launch("MaskedSelect", executor) for _ in range(2)] == [0, 161002]
    assert out[:3].tolist() == [2, 3, 5]


@pytest.mark.parametrize(("shape", "room"), [((0, 3), (5, 2)), ((2, 3), (0, 2))])
def test_nothing_is_launched_for_an_empty_input_or_out(front, shape, room):
    def tensor(shape):
        data = np.ones(shape, np.int64) if all(shape) else None
        kept.append(data)
        return front.api.aclCreateTensor(shape, DATA_TYPES["i64"], None, 0, 2, None, data)

    kept = []
    executor, (_, out) = front.plan("Nonzero", tensor(shape), tensor(room))
    assert front.api.aclSetAclOpExecutorRepeatable(executor) == 0
    assert [front.launch("Nonzero", executor) for _ in range(2)] == [0, 0]
    assert front.shape(out) == room
    assert front.api.aclDestroyAclOpExecutor(executor) == 0


def test_the_tensor_stays_shrunken(front):
    api, storage = front.api, np.zeros(8, np.int32)
    out = api.aclCreateTensor([6], DATA_TYPES["i32"], None, 2, 2, [8], storage)
    earlier, _ = front.plan("InplaceBitwiseOrTensor", out, np.arange(6, dtype=np.int32))
    front.run("MaskedSelect", X, MASK, out)
    assert storage.tolist() == [0, 0, 2, 3, 5, 0, 0, 0]
    front.run("BitwiseNot", out, inverted := np.zeros(3, np.int32))
    assert inverted.tolist() == [~2, ~3, ~5]
    assert api.aclnnMaskedSelectGetWorkspaceSize(*map(front.tensor, (X, MASK)), out)[0] == 161002
    assert front.says("out has shape (3,)")
    # The earlier executor still has six elements, for which this address has no room.
    assert api.aclSetInputTensorAddr(earlier, 0, out, storage[:5]) == 161002
    assert front.says("changed tensor's shape")


def test_out_may_be_moved_or_destroyed_between_the_phases(front):
    api, storage = front.api, np.zeros(6, np.int32)
    for is_destroyed in (False, True):
        storage[:] = 0
        out = api.aclCreateTensor([6], DATA_TYPES["i32"], None, 0, 2, None, None)
        executor, _ = front.plan("MaskedSelect", X, MASK, out)
        assert api.aclSetOutputTensorAddr(executor, 0, out, storage) == 0
        assert not is_destroyed or api.aclDestroyTensor(out) == 0
        assert (front.launch("MaskedSelect", executor), storage[:3].tolist()) == (0, [2, 3, 5])
        assert front.shape(out) == (None if is_destroyed else (3,))


@pytest.mark.parametrize(
    ("name", "operands", "cause"),
    [
        ("MaskedSelect", (X, MASK, np.zeros(7, np.int32)), "in the shape (6,)"),
        ("MaskedSelect", (X, MASK, X.copy()), "in the shape (6,)"),
        ("MaskedSelect", (X, X, np.zeros(6, np.int32)), "mask has dtype int32"),
        ("MaskedSelect", (X, MASK.T, np.zeros(6, np.int32)), "do not broadcast"),
        ("Nonzero", (X, np.zeros((6, 2), np.int32)), "out has dtype int32"),
        ("NonzeroV2", (X, np.zeros((6, 2), np.int64).T), "must be contiguous"),
        ("InplaceMaskedScatter", (X[0].copy(), MASK, X), "selfRef has shape (3,)"),
    ],
)
def test_refusals_in_the_first_phase(front, name, operands, cause):
    first_phase = getattr(front.api, f"aclnn{name}GetWorkspaceSize")
    handles = [*map(front.tensor, operands)]
    assert first_phase(*handles)[0] == 161002
    assert front.says(cause)
    assert first_phase(*handles[:-1], None)[0] == 161001


def test_python_takes_a_plain_array_as_out():
    out = np.zeros(6, np.int32)
    _, size, executor = aclnn.aclnnMaskedSelectGetWorkspaceSize(X, MASK, out)
    assert aclnn.aclnnMaskedSelect(None, size, executor) == acl.ACL_SUCCESS
    assert out.tolist() == [2, 3, 5, 0, 0, 0]
