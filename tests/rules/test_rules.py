"""The chips' promotion and scalars, and the platforms."""

import asyncio
import itertools
import threading
import warnings

import numpy as np
import pytest

import pyascend
from reference import model
from reference.model import DTYPE, FAMILY, INPUTS, OPERATORS
from reference.samples import assert_same, edge_values


def check(op, a, b, platform):
    call = getattr(pyascend, op)
    try:
        compute = model.compute_dtype(op, a, b, platform)
    except model.Refused:
        with pytest.raises(pyascend.AclnnError) as refusal:
            call(a, b, platform=platform)
        assert refusal.value.status == 161002
        return
    if compute == "bool" and op in model.COMPARISONS:
        compute = "u8"
    assert pyascend.explain(op, a, b, platform=platform).compute_dtype == DTYPE[compute], (a, b)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        assert_same(call(a, b, platform=platform), model.apply(op, a, b, platform=platform))


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("platform", [name for name in FAMILY if name != "Host"])
def test_every_dtype_with_every_tensor_0d_tensor_and_scalar(op, platform):
    for x, y in itertools.product(INPUTS, INPUTS):
        tensor, others = edge_values(x), edge_values(y)
        check(op, tensor[:, None], others, platform)
        for value in (others[0], others[len(others) // 3], others[-1]):
            check(op, tensor, value, platform)
        check(op, others[2], tensor, platform)
        check(op, tensor, np.array(others[-1]), platform)
        check(op, np.array(others[0]), tensor, platform)
        check(op, tensor[1], others[-1], platform)


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("platform", ["Ascend950", "Ascend910B", "Ascend910"])
def test_python_scalars(op, platform):
    scalars = [True, False, 0, -1, 128, -129, 300, 2**31, -(2**31) - 1, 2**63, 2**64 - 1, -(2**63)]
    scalars += [0.1, 0.5, 2049.0, 1e300, 1e-45, np.inf, np.nan]
    scalars += [2**64, -(2**63) - 1]
    for name, scalar in itertools.product(INPUTS, scalars):
        check(op, edge_values(name), scalar, platform)
        check(op, scalar, edge_values(name), platform)


def test_on_a_chip_integers_round_before_they_meet_a_float():
    with pyascend.use_platform("Ascend910B"):
        assert not pyascend.lt(np.array([2051]), np.array([2052], "f2"))
        assert not pyascend.lt(np.array([1700000000]), 1700000060.0)
        assert pyascend.eq(np.array([16842753]), np.array([16777216], DTYPE["bf16"]))


def test_a_scalar_wraps_only_on_the_950_and_warns():
    pixels = np.array([7, 200], np.uint8)
    for platform in ("Host", "Ascend910B"):
        assert pyascend.lt(pixels, 300, platform=platform).tolist() == [True, True]
    with pytest.warns(RuntimeWarning, match="300 wraps to 44 in uint8") as caught:
        assert pyascend.lt(pixels, 300, platform="Ascend950").tolist() == [True, False]
    assert caught[0].filename == __file__
    assert pyascend.bitwise_or(pixels, 256, platform="Ascend950").tolist() == [7, 200]


def test_a_warning_made_an_error_writes_nothing():
    pixels = np.array([7, 200], np.uint8)
    with pytest.raises(RuntimeWarning):
        pyascend.lt_(pixels, 300, platform="Ascend950")
    assert pixels.tolist() == [7, 200]


@pytest.mark.parametrize("platform", ["Ascend910", "Ascend310B"])
def test_no_bf16_result_on_old_chips(platform):
    with pytest.raises(pyascend.AclnnError, match=f"out has dtype bfloat16, but on {platform}"):
        pyascend.lt(np.ones(2), 1, out=np.ones(2, DTYPE["bf16"]), platform=platform)


@pytest.mark.parametrize(
    ("platform", "chips"),
    [
        ("Host", "host HOST"),
        ("Ascend950", "ascend950 Ascend950PR Ascend950PR_9599 Ascend950DT_9581"),
        ("Ascend910_93", "Ascend910_9391 ascend910_9362"),
        ("Ascend910B", "Ascend910B1 Ascend910B4 ascend910b2c Ascend910B4-1"),
        ("Ascend310B", "Ascend310B1 Ascend310B4"),
        ("Ascend310P", "Ascend310P1 Ascend310P7"),
        ("Ascend910", "Ascend910A Ascend910ProA Ascend910ProB Ascend910PremiumA"),
    ],
)
def test_chip_names(platform, chips):
    for chip in (platform, *chips.split()):
        pyascend.set_platform(chip)
        assert pyascend.get_platform() == pyascend.acl.aclrtGetSocName() == platform


@pytest.mark.parametrize("name", ["Ascend910B5", "Ascend310", "", "910B", 950, ["Host"]])
def test_unknown_platform(name):
    for call in (
        pyascend.set_platform,
        pyascend.use_platform,
        lambda platform: pyascend.lt(1, 2, platform=platform),
    ):
        with pytest.raises(ValueError, match=r"unknown platform .* Host, Ascend950, Ascend910_93"):
            call(name)


def test_the_argument_beats_the_block_which_beats_the_process():
    pyascend.set_platform("Ascend910")
    elsewhere = []
    with pyascend.use_platform("Ascend310P"):
        thread = threading.Thread(target=lambda: elsewhere.append(pyascend.get_platform()))
        thread.start()
        thread.join()
        with pytest.raises(pyascend.AclnnError, match="do not list Lt for Ascend310P"):
            pyascend.lt(1, 2)
        assert pyascend.lt(1, 2, platform="Host")
    assert elsewhere == [pyascend.get_platform()] == ["Ascend910"]


def test_each_task_has_its_own_platform():
    async def observe(platform):
        with pyascend.use_platform(platform):
            await asyncio.sleep(0)
            return pyascend.get_platform()

    async def both():
        return await asyncio.gather(observe("Ascend950"), observe("Ascend910"))

    assert asyncio.run(both()) == ["Ascend950", "Ascend910"]
