"""Subclasses of ndarray that carry a unit or a mask, as astropy's do."""

import numpy as np
import pytest
from entry_points import assert_pair_refused, assert_unreadable, assert_unwritable, raises

import pyascend
from pyascend import acl, aclnn
from reference.samples import assert_same, failed

u = pytest.importorskip("astropy.units")
masked = pytest.importorskip("astropy.utils.masked")
nddata = pytest.importorskip("astropy.nddata")
table = pytest.importorskip("astropy.table")


def doubles(data):
    return acl.aclCreateTensor([2], acl.ACL_DOUBLE, None, 0, acl.ACL_FORMAT_ND, None, data)


def test_different_units_are_refused():
    for a, b in [
        (1 * u.km, 500 * u.m),
        ([1, 2] * u.km, [1, 2] * u.s),
        ([50] * u.percent, [1] * u.one),
        (table.Column([1], unit="km"), [500] * u.m),
    ]:
        assert_pair_refused(a, b, r"has the unit .* convert them to one unit")
    raises("a part of a has the unit", pyascend.lt, [[1] * u.km, [500] * u.m], [1] * u.km)


def test_a_quantity_against_a_plain_number_is_refused_as_in_astropy():
    for quantity in ([1, 2] * u.km, [50, 200] * u.percent, [1, 2] * u.deg):
        for plain in (1, np.ones(2)):
            assert_pair_refused(quantity, plain, "has none; give both that unit")


def test_what_astropy_compares_by_value_gives_its_answer():
    km = [-1, 1, 3] * u.km
    for a, b in [
        (km, 2 * u.km),
        (km, km[::-1]),
        (km, 1 * u.Unit("1000 m")),
        (km, 0),
        (np.zeros(3), km),
        (km, np.array(np.inf)),
        (np.inf, km),
        ([1, 3] * u.one, 2),
        (table.Column([1, 3], unit="km"), 2),
    ]:
        assert_same(pyascend.lt(a, b), np.asarray(a < b))


def test_a_result_has_no_unit():
    km = [1, 3] * u.km
    raises("a has the unit 'km', but the result has none", pyascend.lt_, km, 2 * u.km)
    raises("out has the unit", pyascend.lt, np.ones(2), 2, out=km)
    assert km.value.tolist() == [1, 3]


def test_a_unit_is_seen_behind_an_acl_tensor_and_between_the_phases():
    km, other, out = [1, 3] * u.km, [2, 2] * u.km, np.zeros(2, bool)
    plan = aclnn.aclnnLtTensorGetWorkspaceSize
    assert failed(plan(doubles(km), doubles(other.to(u.m)), out), 161002, "one unit")
    executors = [plan(km, other, out)[2], plan(doubles(km), doubles(other), out)[2]]
    for executor in executors:
        aclnn.aclSetAclOpExecutorRepeatable(executor)
        assert (aclnn.aclnnLtTensor(None, 0, executor), out.tolist()) == (0, [True, False])
    other <<= u.m
    for executor in executors:
        assert failed(aclnn.aclnnLtTensor(None, 0, executor), 161002, "one unit")
    scalar = acl.aclCreateScalar(500 * u.m, acl.ACL_DOUBLE)
    assert aclnn.aclnnLtScalarGetWorkspaceSize(np.ones(2), scalar, out)[0] == 161002


def test_beside_a_dask_operand():
    da = pytest.importorskip("dask.array")
    km = da.from_array([1, 3] * u.km, 1, asarray=False)
    raises("one unit", pyascend.lt, km, 500 * u.m)
    raises("has none", pyascend.lt, da.ones(2), 500 * u.m)
    assert pyascend.lt(km, 2 * u.km).compute().tolist() == [True, False]


@pytest.mark.parametrize(
    "make",
    [
        np.ma.array,
        masked.Masked,
        lambda data, mask: masked.Masked(data * u.m, mask),
        table.MaskedColumn,
        lambda data, mask: nddata.CCDData(data, mask=mask, unit="adu"),
    ],
)
def test_masks_are_refused(make):
    array = make(np.array([1.0, 2, 3]), mask=np.array([False, True, False]))
    assert_unreadable(array, "mask would be lost")
    raises("mask would be lost", pyascend.lt, [array, array], 0)


def test_an_astropy_mask_that_hides_nothing_loses_nothing():
    assert pyascend.lt(masked.Masked([1, 3]), 2).tolist() == [True, False]


def test_a_subclass_that_adds_nothing_is_an_array():
    class Tagged(np.ndarray):
        def mask(self):
            """A method, as pandas has."""

    tagged = np.arange(3).view(Tagged)
    assert pyascend.lt_(tagged, 1) is tagged
    assert tagged.tolist() == [1, 0, 0]
    tagged.flags.writeable = False
    assert_unwritable(tagged, "read-only")


def test_pint():
    units = pytest.importorskip("pint").UnitRegistry()
    km = np.array([1, 3]) * units.km
    assert pyascend.lt(km, 2 * units.km).tolist() == [True, False]
    raises("one unit", pyascend.lt, km, 500 * units.m)
    raises("has none", pyascend.lt, km, 500)


@pytest.mark.parametrize("unit", ["degC", "dB"])
def test_a_plain_zero_is_not_the_zero_of_an_offset_or_logarithmic_unit(unit):
    units = pytest.importorskip("pint").UnitRegistry()
    values = units.Quantity(np.array([-1.0, 2.0]), unit)
    raises("has none", pyascend.lt, values, 0)
    assert pyascend.lt(values, units.Quantity(0.0, unit)).tolist() == [True, False]
    assert pyascend.lt(values.magnitude * units.km, 0).tolist() == [True, False]
