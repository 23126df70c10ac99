"""Verdicts on the operators that use a mask, and on a cast."""

from itertools import product
from random import Random

import numpy as np
import pytest

import pyascend
from pyascend import acl
from pyascend._verdict.examination import Examination
from reference import model
from reference.device_mask_model import on_device
from reference.device_model import CHIPS
from reference.model import DTYPE, INPUTS, OUTPUTS

pytestmark = pytest.mark.native  # this is all Python

A2, A950 = "Ascend910B", "Ascend950"
LOGICAL = ["logical_and", "logical_or", "logical_xor"]


def ones(name, shape=(3, 2)):
    return np.ones(shape, DTYPE[name])


MASK = ones("bool")


def verdict(*arguments, platform=A2, **keywords):
    return pyascend.verdict(*arguments, platform=platform, **keywords)


def statuses(*arguments, **keywords):
    return verdict(*arguments, **keywords)[1:3]


def notes(*arguments, **keywords):
    return "\n".join(verdict(*arguments, **keywords).notes)


def stages(*arguments, **keywords):
    return [str(stage) for stage in verdict(*arguments, **keywords).stages]


def every_call(random):
    """Each operator with each combination of input dtypes, in some layout and with some `out`."""

    def tensor(name):
        return random.choice([ones(name), ones(name, (2, 3)).T, ones(name, (3, 5))[:, :4:2]])

    def out():
        return {"out": tensor(random.choice(OUTPUTS))} if random.random() < 0.5 else {}

    def a_mask():
        return tensor(random.choice(["bool", "bool", "bool", "u8", "i32"]))

    for x, y in product(INPUTS, INPUTS):
        for value in (ones(y, ()), DTYPE[y].type(1)):
            yield "masked_fill_", (tensor(x), a_mask(), value), {}
        yield "bitwise_xor", (tensor(x), DTYPE[y].type(1)), out()
        yield "bitwise_xor", (tensor(x), tensor(y)), out()
    for x, y in product(OUTPUTS, OUTPUTS):
        yield "where", (a_mask(), tensor(x), random.choice([tensor(y), ones(y, ())])), out()
        for op in LOGICAL:
            yield op, (tensor(x), tensor(y)), out()
        yield f"{random.choice(LOGICAL)}_", (tensor(x), tensor(y)), {}
        for op in ("logical_not", "bitwise_not", "cast"):
            yield op, (tensor(x),), {"out": tensor(y)}
    for x, op in product(OUTPUTS, ("logical_not", "bitwise_not", "logical_not_", "bitwise_not_")):
        yield op, (tensor(x),), {}
    for x, op, y in product(OUTPUTS, ("any", "all"), ("bool", "u8", "i32")):
        yield op, (tensor(x),), {"axis": -1, "out": ones(y, 6)[::2]}
        yield op, (tensor(x)[:, :1],), {"axis": random.choice([0, 1, None])}


@pytest.mark.parametrize("chip", CHIPS)
def test_against_the_model(chip, monkeypatch):
    monkeypatch.setattr(Examination, "advice", lambda self: None)  # for speed
    for op, operands, keywords in every_call(Random(chip)):
        found = verdict(op, *operands, platform=chip, **keywords)
        compute = None if found.compute_dtype is None else model.NAME[found.compute_dtype]
        launches = [(stage.name, stage.unit) for stage in found.stages]
        expected = on_device(op, chip, *operands, **keywords)
        assert (found.device_status, compute, launches) == expected, (op, operands, keywords)
        assert found.notes or found.status == found.device_status == 0


def test_the_traps():
    assert stages("masked_fill_", ones("i64"), MASK, -1) == ["MaskedFill in int64, on the AICPU"]
    assert stages("bitwise_not", ones("i64")) == ["Invert in int64, on the AICPU"]
    assert statuses("masked_fill", ones("u8"), MASK, 0) == (161002, 161002)
    cast = verdict("cast", ones("u8"), dtype=np.bool_)
    assert cast[1:5] == (0, 0, np.bool_, "AICPU")
    assert not verdict("cast", ones("u8"), dtype=np.bool_, platform=A950).uses_aicpu


def test_operands_go_by_the_functions_own_names():
    x = ones("f16")
    assert verdict("where", condition=MASK, a=x, b=0) == verdict("where", MASK, x, 0)
    assert verdict("masked_fill", x, mask=MASK, value=0) == verdict("masked_fill", x, MASK, 0)
    assert verdict("any", x, 1) == verdict("any", a=x, axis=1)
    assert verdict("gt", a=x, b=0.1) == verdict("gt", x, 0.1)
    for op, operands in [("where", (MASK, x)), ("logical_not", (x, x)), ("cast", (x,))]:
        with pytest.raises(TypeError, match=op):
            verdict(op, *operands)
    with pytest.raises(ValueError, match="no entry point for count_nonzero"):
        verdict("count_nonzero", x)


def test_a_scalar_in_where_is_sent_in_the_results_dtype():
    assert stages("where", MASK, ones("f16"), 0.5) == ["SelectV2 in float16, on the AI Core"]
    assert verdict("where", MASK, 0.5, ones("i32")).compute_dtype == np.float32
    assert verdict("where", MASK, 1.0, 0.0)[3:5] == (np.float64, "AICPU")


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_two_python_scalars_take_the_librarys_dtype(device):
    torch = pytest.importorskip("torch")
    mask = torch.ones(3, dtype=torch.bool, device=device)
    assert stages("where", mask, 0, -np.inf) == ["SelectV2 in float32, on the AI Core"]
    assert stages("where", mask, True, 2) == ["SelectV2 in int64, on the AI Core"]
    assert stages("where", MASK, 0, -np.inf) == ["SelectV2 in float64, on the AICPU"]


def test_complex_inputs():
    c64, cast, reduce = ones("c64"), ("Cast", "AI Core"), ("ReduceAny", "AI Core")
    launches = [stage[:2] for stage in verdict("logical_xor", c64, ones("c128")).stages]
    assert launches == [cast, reduce, cast, reduce, ("NotEqual", "AI Core")]
    for name in ("f32", "bf16"):
        assert verdict("cast", c64, dtype=DTYPE[name], platform=A950).unit == "AI Core"
        assert verdict("cast", c64, dtype=DTYPE[name]).unit == "AICPU"
    for name in ("u16", "u32", "u64"):
        assert verdict("where", MASK, ones(name), c64)[2:5] == (0, np.complex64, "AICPU")


@pytest.mark.parametrize(
    ("shape", "strides", "is_read_as_it_lies"),
    [
        ((4, 3), (5, 2), True),  # though a row of 3 would reach past the next one's start
        ((4, 3), (4, 2), False),
        ((4, 1, 3), (16, 8, 2), True),
        ((4, 1, 3), (16, 1, 2), False),
        ((4, 1, 3), (16, 32, 2), False),
        ((4, 3), (8, 0), False),
    ],
)
def test_the_950s_any_reads_ordered_strides(shape, strides, is_read_as_it_lies):
    a = np.lib.stride_tricks.as_strided(ones("f32", 128), shape, [4 * each for each in strides])
    names = [stage.name for stage in verdict("any", a, platform=A950).stages]
    assert names == (["ReduceAny"] if is_read_as_it_lies else ["Contiguous", "Cast", "ReduceAny"])


def test_where_the_source_gives_an_inner_error():
    assert statuses("where", MASK, ones("u16"), ones("i32")) == (161002, 561103)
    assert statuses("where", MASK, MASK, MASK, dtype="i4") == (161002, 561103)
    assert statuses("where", MASK[:0], ones("u16")[:0], ones("i32")[0]) == (161002, 0)
    assert statuses("where", MASK, ones("u16", 5), ones("i32")) == (161002, 161002)
    assert statuses("bitwise_not", None) == (161001, 561103)
    assert statuses("where", MASK, None, 1) == statuses("any", None) == (161001, 161001)


def test_what_only_pyascend_refuses():
    assert statuses("where", MASK, ones("f32"), 0, dtype="i4") == (161002, 0)
    assert statuses("logical_and", ones("c64"), MASK) == (161002, 0)
    found = verdict("where", MASK, ones("c64"), ones("f64"))
    assert found[1:5] == (161002, 0, np.complex128, "AICPU")


def test_an_unlisted_chip_is_only_a_note():
    x = ones("f32")
    assert statuses("where", MASK, x, x, platform="Ascend310B") == (0, 0)
    assert "do not list it" in notes("where", MASK, x, x, platform="Ascend310B")
    assert "do not list it" in notes(
        "masked_fill_", x, MASK, ones("f32", ()), platform="Ascend310P"
    )
    assert not notes("masked_fill_", x, MASK, 1.0, platform="Ascend310P")
    assert not notes("any", x, platform="Ascend310B")


def test_shapes_of_a_fill_and_of_a_cast():
    row = ones("f32", 2)
    assert statuses("masked_fill_", row, MASK, 0) == (161002, 161002)
    assert stages("masked_fill", row, MASK, 0)[0] == "BroadcastTo of a, unit unknown"
    assert statuses("masked_fill", row, MASK, ones("f32", 1)) == (161002, 161002)
    assert [s.name for s in verdict("cast", row, out=MASK).stages] == ["Cast", "BroadcastTo"]
    assert statuses("cast", MASK, out=row) == statuses("cast", row, dtype="U1") == (161002, 161002)
    assert verdict("cast", row, dtype="f4")[1:6] == (0, 0, np.float32, None, ())


def test_ranks():
    deep = ones("bool", (2,) * 9)
    assert statuses("logical_not", deep) == (161002, 0)
    assert statuses("logical_not", deep.T) == statuses("bitwise_not", deep) == (161002, 161002)
    assert statuses("logical_xor", ones("c64", (1,) * 8), MASK) == (161002, 161002)


def test_axes():
    assert statuses("any", MASK, axis=(1, -1)) == (161002, 0)
    assert statuses("all", MASK, axis=(1, -1)) == statuses("any", MASK, axis=2) == (161002, 161002)
    assert statuses("any", MASK, axis=0.5) == (161002, 161002)
    assert statuses("all", MASK, axis=0, keepdims=True, out=ones("bool", (1, 2))) == (0, 0)
    assert statuses("any", MASK, out=ones("bool", (1, 1, 1))) == (0, 0)
    assert statuses("all", MASK, out=ones("bool", (1, 1, 1))) == (161002, 161002)
    assert [stage.name for stage in verdict("any", ones("f16"), axis=()).stages] == ["Cast"]


def test_an_empty_reduction_fills_its_result():
    empty = ones("f64", (0, 2))
    assert stages("all", empty, axis=0) == ["Fill in bool, on the AI Core"]
    assert stages("any", empty, axis=0, out=ones("u8", 2)) == ["Fill in uint8, on the AICPU"]
    assert stages("any", empty, axis=1) == []
    assert statuses("any", empty, axis=0, out=ones("bool", 7)) == (161002, 0)
    assert statuses("all", empty, axis=0, out=ones("bool", 7)) == (161002, 161002)


def test_private_formats():
    tensor = acl.aclCreateTensor((2,), acl.ACL_BOOL, None, 0, acl.ACL_FORMAT_FRACTAL_NZ, None, None)
    found = {op: statuses(op, tensor)[1] for op in ("any", "all", "logical_not", "bitwise_not")}
    assert found == {"any": 0, "all": 161002, "logical_not": 0, "bitwise_not": 161002}


def test_a_fill_value_with_no_memory():
    value = acl.aclCreateTensor((), acl.ACL_FLOAT, None, 0, acl.ACL_FORMAT_ND, None, None)
    assert statuses("masked_fill", ones("i32"), MASK, value) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "keywords", "note"),
    [
        (("masked_fill", ones("f16"), MASK, -1e9), {}, "overflows float16, so it fills with -inf"),
        (("masked_fill", ones("f16"), MASK, -(2**31)), {}, "into the float16 -0.5"),
        (("masked_fill", ones("i8"), MASK, 300), {}, "300 wraps to 44"),
        (("masked_fill", ones("i32"), MASK, -np.inf), {}, "-inf in int32 is undefined"),
        (("masked_fill", MASK, MASK, np.nan), {}, "fills a bool tensor with False"),
        (("where", MASK, ones("bf16"), 0), {"platform": "Ascend310P"}, "may find no kernel"),
        (("where", MASK, ones("f16"), 0), {"platform": "Ascend310B"}, "failing with 561000"),
        (("logical_not", ones("bf16")), {"platform": "Ascend910"}, "may find no kernel"),
        (
            ("masked_fill", ones("f32"), MASK, ones("bf16", ())),
            {"platform": "Ascend910"},
            "may find no kernel",
        ),
        (("cast", ones("f32")), {"dtype": "i4"}, "turns NaN into 0"),
        (("cast", ones("i32")), {"dtype": "i1"}, "between -2048 and 1920"),
        (("bitwise_xor_", ones("i8"), 2049), {}, "between -2048 and 1920"),
        (("bitwise_or", ones("i16"), 1), {"dtype": "i1"}, "between -2048 and 1920"),
        (("where", MASK, ones("f16"), ones("bf16")), {"dtype": "i4"}, "turns NaN into 0"),
    ],
)
def test_notes(arguments, keywords, note):
    assert note in notes(*arguments, **keywords)


def test_small_results_survive_a_narrowing_cast():
    assert not notes("bitwise_xor_", ones("i8"), -1)
    assert not notes("logical_not_", ones("i8"))
