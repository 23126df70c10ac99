"""Verdicts on the filters."""

from itertools import product
from random import Random

import numpy as np
import pytest

import pyascend
from pyascend import acl
from pyascend._verdict.examination import Examination, examine
from reference import model
from reference.device_filter_model import on_device
from reference.device_model import CHIPS
from reference.model import DTYPE, OUTPUTS

pytestmark = pytest.mark.native  # this is all Python

A2, A950, P310 = "Ascend910B", "Ascend950", "Ascend310P"
SHAPE = (6, 5, 4)


def ones(name, shape=SHAPE):
    return np.ones(shape, DTYPE[name])


def hitting(hits, size):
    return np.arange(size) < hits


def no_data(data_type, *shape):
    return acl.aclCreateTensor(shape, data_type, None, 0, acl.ACL_FORMAT_ND, None, None)


def verdict(*arguments, platform=A2, **keywords):
    return pyascend.verdict(*arguments, platform=platform, **keywords)


def launches(*arguments, **keywords):
    return [stage[:2] for stage in verdict(*arguments, **keywords).stages]


def every_call(random):
    def tensor(name, shape=SHAPE):
        return random.choice([ones(name, shape), ones(name, shape[::-1]).T])

    for x, kind in product(OUTPUTS, ("bool", "u8", "i32")):
        for shape in (SHAPE, (4,), (5, 1), (6, 5, 1), (6, 1, 4), (1, 5, 4)):
            mask, source = tensor(kind, shape), tensor(x, random.choice([(120,), (30, 4)]))
            yield "masked_select", tensor(x), mask
            yield "masked_select", tensor(x, shape), tensor(kind)
            yield "masked_scatter_", tensor(x), mask, source
        for shape, rank in ((SHAPE, 0), (SHAPE, 1), (SHAPE, 3), ((2, 128), 1), ((2, 129), 1)):
            yield "masked_index", tensor(x, shape), tensor(kind, shape[:rank])
            for values in (1, tensor(x, shape[rank:])):
                yield "masked_assign_", tensor(x, shape), tensor(kind, shape[:rank]), values
    for x, y in product(OUTPUTS, OUTPUTS):
        yield "masked_scatter_", tensor(x), ones("bool"), tensor(y)
        yield "masked_assign_", tensor(x), ones("bool"), ones(y, ())
    for op, x, shape in product(("nonzero", "argwhere"), OUTPUTS, (SHAPE, ())):
        yield op, tensor(x, shape)


@pytest.mark.parametrize("chip", CHIPS)
def test_against_the_model(chip, monkeypatch):
    monkeypatch.setattr(Examination, "advice", lambda self: None)  # for speed
    for op, *operands in every_call(Random(chip)):
        found = verdict(op, *operands, platform=chip)
        compute = None if found.compute_dtype is None else model.NAME[found.compute_dtype]
        stages = [stage[:2] for stage in found.stages]
        context = op, [(np.asarray(x).dtype, np.shape(x)) for x in operands]
        assert (found.device_status, compute, stages) == on_device(op, chip, *operands), context
        assert found.waits == (op != "masked_scatter_" and found.device_status == 0), context
        assert found.notes or found.status == found.device_status == 0, context


def test_only_a_size_that_depends_on_the_data_makes_the_host_wait():
    a, mask = ones("f32"), ones("bool")
    assert "the host waits" in str(verdict("masked_index", a, mask))
    assert not verdict("masked_fill_", a, mask, 0).waits
    assert not verdict("masked_scatter", a, mask, a).waits
    assert verdict("masked_select", a[:0], mask[:0])[1:] == (
        0,
        0,
        "f4",
        "AI Core",
        (),
        False,
        (),
        None,
        False,
    )


@pytest.mark.parametrize(("hits", "unit"), [(100, "AI Core"), (101, "AICPU")])
def test_the_number_of_hits_chooses_the_unit(hits, unit):
    found = verdict("masked_assign_", ones("i64", 300), hitting(hits, 300), 0)
    assert (found.unit, found.uses_aicpu) == (unit, unit == "AICPU")
    assert ("the mask has 101" in "".join(found.notes)) == (unit == "AICPU")
    described = no_data(acl.ACL_INT64, 300), no_data(acl.ACL_BOOL, 300)
    assert examine("masked_assign_", *described, 0, platform=A2, hits=hits).stages == found.stages


def test_a_mask_with_no_data_is_not_read_beside_empty_entries():
    a, mask = no_data(acl.ACL_INT64, 3, 0), no_data(acl.ACL_BOOL, 3)
    assert verdict("masked_assign_", a, mask, a).device_status == 0


def test_index_has_a_limit_only_on_old_chips_and_for_a_mask_of_every_axis():
    size = 600_000
    a = np.broadcast_to(np.float32(0), (size, 1))
    for hits, unit in ((500_000, "AI Core"), (500_001, "AICPU")):
        mask = hitting(hits, size)
        assert verdict("masked_index", a, mask[:, None], platform=P310).unit == unit
        assert verdict("masked_index", a, mask, platform=P310).unit == "AI Core"
        assert verdict("masked_index", a, mask[:, None]).unit == "AI Core"


def test_a_broadcast_mask_is_counted_without_reading_it_out():
    shape = (2**20, 2**20)
    a, mask = np.broadcast_to(np.float32(0), shape), np.broadcast_to(hitting(1, 2**20), shape)
    assert "has 1,048,576" in verdict("masked_index", a, mask, platform=P310).notes[0]


def test_with_no_data_a_note_gives_the_condition():
    def assigning(*shape):
        a, mask = no_data(acl.ACL_INT64, *shape), no_data(acl.ACL_BOOL, shape[0])
        found = verdict("masked_assign_", a, mask, 0)
        return found.unit, found.uses_aicpu, found.notes

    condition = "IndexPutImpl runs on the AICPU above 100 hits, and the mask has no data."
    assert assigning(101) == (None, False, (condition,))
    assert assigning(100, 128) == ("AI Core", False, ())
    assert assigning(100, 129) == ("AICPU", True, ())


def test_assigning_a_tensor_is_reported_to_crash_the_310p():
    def crashes(values, chip):
        found = verdict("masked_assign_", ones("f16"), ones("bool"), values, platform=chip)
        return "507018" in "".join(found.notes)

    assert crashes(ones("f16", 120), P310)
    assert not crashes(1.0, P310)
    assert not crashes(ones("f16", 120), "Ascend910")


def test_the_chip_does_not_check_a_sources_length():
    operands = ones("f32", 8), hitting(5, 8), ones("f32", 4)
    found = verdict("masked_scatter_", *operands)
    assert found[1:3] == (161002, 0)
    assert "5 hits, and source only 4 elements. The other places may stay" in found.notes[-1]
    assert "may fail" in verdict("masked_scatter_", *operands, platform=A950).notes[-1]
    assert launches("masked_scatter_", *operands[:2], ones("f32", 0)) == [
        ("MaskedScatter", "AI Core")
    ]
    assert verdict("masked_scatter_", *operands[:2], ones("f32", 5))[1:3] == (0, 0)


def test_shapes():
    def statuses(*arguments, **keywords):
        return verdict(*arguments, **keywords)[1:3]

    a, refused = ones("f32"), (161002, 161002)
    assert statuses("masked_index", a, ones("bool", 4)) == refused
    assert statuses("masked_select", a, ones("bool", 6)) == refused
    assert statuses("masked_assign_", a, hitting(2, 6), ones("f32", (2, 1, 4))) == (0, 0)
    assert statuses("masked_assign_", a, hitting(2, 6), ones("f32", (3, 1, 4))) == refused
    assert statuses("masked_assign_", a, no_data(acl.ACL_BOOL, 6), ones("f32", (3, 1, 4))) == (0, 0)
    assert statuses("masked_assign_", a, no_data(acl.ACL_BOOL, 6), ones("f32", 3))[1] == 161002
    assert statuses("nonzero", ones("bool", ())) == (161002, 0)
    long = no_data(acl.ACL_BOOL, 2**31)
    assert statuses("argwhere", long) == statuses("masked_index", long, long) == (0, 161002)

    row, square = ones("f32", 3), ones("bool", (3, 3))
    assert statuses("masked_scatter_", row, square, a) == (161002, 0)
    assert "undefined" in verdict("masked_scatter_", row, square, a).notes[-1]
    assert statuses("masked_scatter_", row, square[:2], a) == refused
    assert launches("masked_scatter", row, square, a)[0] == ("BroadcastTo", None)


def test_the_hits_are_found_even_if_there_is_nothing_to_move():
    for found in (
        verdict("masked_index", ones("f32", (3, 0)), ones("bool", 3)),
        verdict("masked_assign_", ones("f32", 3), hitting(0, 3), ones("f32", 0)),
    ):
        assert ([stage.name for stage in found.stages], found.waits) == (["NonZero"], True)


def test_masked_select_casts_all_of_its_input_first():
    found = verdict("masked_select", ones("f32"), ones("u8"), dtype="i4")
    assert [str(stage) for stage in found.stages] == [
        "Cast of mask from uint8 to bool, on the AICPU",
        "Cast of a from float32 to int32, on the AI Core",
        "MaskedSelectV3 in int32, on the AI Core",
    ]
