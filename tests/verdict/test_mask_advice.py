"""Advice on the operators that use a mask is followed: it must be clean, and keep its word."""

from itertools import product

import numpy as np
import pytest

import pyascend
from pyascend._verdict.examination import examine
from reference import model
from reference.model import DTYPE, FLOATS, INPUTS, INTEGERS, LIST
from reference.samples import edge_values

pytestmark = pytest.mark.native  # this is all Python

A2 = "Ascend910B"
NAMES = {"where": ("condition", "a", "b"), "masked_fill": ("a", "mask", "value")}


def values(name):
    return np.resize(edge_values(name), 64)


def is_true(x):
    return np.asarray(x).astype("f8") != 0


def answers(op, *operands, dtype=None):
    """By NumPy, as exact Python numbers."""
    a = operands[0]
    if op == "where":
        _, x, y = operands
        common = model.name_of(x) if model.is_scalar(y) else model.name_of(y)
        if not model.is_scalar(x) and not model.is_scalar(y):
            common = LIST[model.name_of(x), model.name_of(y)]
        x, y = (model.cast(v, common) if common else v.astype(object) for v in (x, y))
        result = np.where(is_true(a), x, y)
    elif op == "masked_fill":
        result = np.where(is_true(operands[1]), a.dtype.type(operands[2]), a)
    elif op == "cast":
        result = is_true(a) if dtype == np.bool_ else a.astype(dtype)
    elif op == "bitwise_xor":
        result = a.astype(object) ^ operands[1]
    else:
        result = getattr(np, op)(*(operands if op == "bitwise_not" else map(is_true, operands)))
    return ["nan" if x != x else x for x in np.asarray(result).astype(object).flat]


def follow(op, *operands, chip, **keywords):
    """Returns the advice."""
    advice = examine(op, *operands, platform=chip, **keywords).advice()
    if advice is None:
        return None
    changed = []
    for name, value in zip(NAMES.get(op, "ab"), operands, strict=False):
        if name in advice.masks:
            value = is_true(value)
        elif advice.dtype is not None and name not in ("condition", "mask"):
            value = value if model.is_scalar(value) else model.cast(value, advice.dtype.short_name)
        changed.append(value)
    new_op = advice.call.operator.name
    if (op, new_op) == ("masked_fill", "where"):
        a, mask, value = changed
        changed = [mask, value if advice.scalar is None else advice.scalar, a]
    elif new_op == "bitwise_xor":
        changed.append(advice.scalar)
    new_keywords = {"dtype": "f4"} if advice.drops_out else keywords
    found = pyascend.verdict(new_op, *changed, platform=chip, **new_keywords)
    context = (op, [getattr(x, "dtype", x) for x in operands], keywords, advice.text)
    assert (found.status, found.device_status, found.uses_aicpu) == (0, 0, False), context
    assert ("do not change" in advice.text) == (advice.risk is None)
    if advice.risk is None:
        with np.errstate(all="ignore"):
            before = answers(op, *operands, **keywords)
            assert answers(new_op, *changed, **new_keywords) == before, context
    return advice


def is_helped(op, *operands, chip, **keywords):
    found = pyascend.verdict(op, *operands, platform=chip, **keywords)
    is_clean = found.status == found.device_status == 0 and not found.uses_aicpu
    return is_clean != (follow(op, *operands, chip=chip, **keywords) is not None)


@pytest.mark.parametrize("chip", ["Ascend950", A2, "Ascend910", "Ascend310P"])
def test_every_dtype_is_helped(chip):
    mask = np.arange(64) % 3 == 0
    for x, y in product(INPUTS, INPUTS):
        assert is_helped("where", mask, values(x), values(y)[::-1], chip=chip), (x, y)
        assert is_helped("logical_or", values(x), values(y)[::-1], chip=chip), (x, y)
        if y not in INTEGERS or x not in FLOATS:  # or much of the data has no defined result
            follow("cast", values(x), chip=chip, dtype=DTYPE[y])
    for x in INPUTS:
        assert is_helped("where", values(x), values("f32"), 0.5, chip=chip), x
        assert is_helped("cast", values(x), chip=chip, dtype=np.bool_), x
        for op in ("logical_not", "any", "all"):
            assert is_helped(op, values(x), chip=chip), (op, x)
        for fill, each in product((1, 2.6), (mask, mask.view("u1"))):
            assert is_helped("masked_fill", values(x), each, fill, chip=chip), (x, fill)
    helped = [x for x in INTEGERS if is_helped("bitwise_not", values(x), chip=chip)]
    assert {*INTEGERS} - {*helped} <= {"u32", "u64"}


def zeros(name, shape=4):
    return np.zeros(shape, DTYPE[name])


@pytest.mark.parametrize(
    ("arguments", "keywords", "text"),
    [
        (
            ("masked_fill_", zeros("i64"), zeros("bool"), -1),
            {},
            "Write it as where(mask, value, a, out=a). The chip's answers do not change.",
        ),
        (("masked_fill", zeros("u8"), zeros("bool"), 0.0), {}, "Write it as where(mask, 0, a)."),
        (("bitwise_not", zeros("i64")), {}, "Write it as bitwise_xor(a, -1)."),
        (("where", zeros("u8"), zeros("f16"), 0), {}, "Replace condition with condition != 0."),
        (("where", zeros("bool"), zeros("i16"), 0), {}, "Cast a to int32. The result is then"),
        (
            ("masked_fill", zeros("i64"), zeros("bool"), 1),
            {"out": zeros("i64")},
            "Write it as where(mask, value, a, out=out).",
        ),
        (
            ("bitwise_not", zeros("i64")),
            {"out": zeros("i64")},
            "Write it as bitwise_xor(a, -1, out=out).",
        ),
        (("cast", zeros("u8")), {"dtype": bool}, "Replace a with a != 0."),
        (("cast", zeros("u16")), {"dtype": "f4"}, "First cast a to int32."),
        (
            ("cast", zeros("f64")),
            {"dtype": "f4"},
            "Create a in float32 from the start (a cast to it would itself run on the AICPU). "
            "The chip's answers do not change.",
        ),
        (("any", zeros("i16")), {}, "Cast a to int32 and then to bool."),
        (("cast", zeros("f16")), {"dtype": "f8"}, "Cast to float32 instead."),
        (("logical_and", zeros("bool"), 1.0), {}, "Pass b as True or False."),
        (("logical_not", zeros("bool")), {"dtype": "f8"}, "Take a new bool result"),
    ],
)
def test_wording(arguments, keywords, text):
    assert pyascend.verdict(*arguments, platform=A2, **keywords).advice.startswith(text)


@pytest.mark.parametrize(("value", "is_exact"), [(1.0, True), (-np.inf, True), (0.1, False)])
def test_two_scalars_change_the_answers_only_if_one_rounds(value, is_exact):
    mask = zeros("bool")
    advice = pyascend.verdict("where", mask, value, 0.0, platform=A2).advice
    assert advice.startswith("Pass a and b with the dtype float32.")
    assert advice.endswith("do not change.") == is_exact
    followed = pyascend.verdict("where", mask, np.float32(value), np.float32(0), platform=A2)
    assert (followed.status, followed.uses_aicpu) == (0, False)


def test_advice_leads_away_from_bfloat16_on_a_chip_that_lacks_it():
    found = pyascend.verdict("masked_fill", zeros("bf16"), zeros("bool"), 0, platform="Ascend310P")
    assert found.advice.startswith("Create a in float32")


@pytest.mark.parametrize(("source", "is_exact"), [("f16", True), ("f32", False)])
def test_an_old_chip_casts_floats_to_int64_through_int32(source, is_exact):
    advice = follow("cast", np.array([-7.5, 65504], DTYPE[source]), chip="Ascend310P", dtype="i8")
    assert advice.text.startswith("First cast a to int32.")
    assert (advice.risk is None) == is_exact


def test_for_torch_a_0d_double_takes_the_tensors_dtype():
    found = examine("where", zeros("bool"), zeros("f16"), zeros("f64", ()), platform=A2)
    advice = found.advice(in_torch=True)
    assert advice.text.startswith("Create b in float16")
    assert advice.text.endswith("That gives torch's answers.")


def test_for_torch_it_is_written_as_torch_takes_it():
    def text(*arguments):
        return examine(*arguments, platform=A2).advice(in_torch=True).text

    assert "as a.copy_(where(mask, value, a))." in text(
        "masked_fill_", zeros("i64"), zeros("bool"), 1
    )
    assert "(a, 255). That gives" in text("bitwise_not", zeros("u8"))
    assert "The result is then int32." in text("bitwise_not", zeros("u16"))
