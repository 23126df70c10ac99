"""Advice is followed, on real data: it must lead to clean verdicts, and keep its word."""

import warnings
from functools import partial
from itertools import islice, product

import numpy as np
import pytest

import pyascend
from pyascend._rules.entry_points import CAST, ON_CHIPS
from pyascend._verdict.examination import examine
from reference import model
from reference.device_advice import Reader
from reference.model import DTYPE, FLOATS, INPUTS, INTEGERS, MIRROR, OPERATORS, OUTPUTS
from reference.samples import edge_values

pytestmark = pytest.mark.native  # this is all Python

A2, A950, OLD, P310 = "Ascend910B", "Ascend950", "Ascend910", "Ascend310P"
each_chip = pytest.mark.parametrize("chip", [A950, A2, OLD, P310])
for_both = pytest.mark.parametrize("in_torch", [False, True], ids=["chip", "torch"])
NUMBERS = [True, 5, -3, 300, 2**31, 2**63, 0.5, 0.1, -100.1, 2.0**24 - 0.5, 1e30, -np.inf, np.nan]
NUMPY_NAMES = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
}
MASK = np.arange(64) % 3 == 0


def values(name):
    return np.resize(edge_values(name), 64)


def zeros(name, shape=4):
    return np.zeros(shape, DTYPE[name])


def copied(x):
    """With the same gaps."""
    if model.is_scalar(x) or x.flags.c_contiguous:
        return x if model.is_scalar(x) else x.copy()
    copy = np.zeros(2 * x.size, x.dtype)[::2]
    copy[...] = x
    return copy


def listed(array):
    numbers = np.asarray(array).astype(object).flat
    return ["nan" if x != x else x for x in numbers]


def stored(result, out=None, dtype=None):
    name = model.NAME[np.dtype(dtype)] if out is None else model.name_of(out)
    return model.cast(result, name)


# ---- The answers of a call as it was written ----


def on_the_chip(chip, op, *operands, **keywords):
    """By the chip's promotion or, where it has none, of the exact values."""
    promoted = examine(op, *operands, platform=chip, **keywords).dtypes.promoted.short_name
    if op.endswith("_"):
        op, keywords = op[:-1], {"out": operands[0]}

    def met(x):
        x = model.as_array(x)
        return model.cast(x, promoted) if promoted in DTYPE else x.astype(object)

    def truth(x):
        return model.cast(x, "bool")

    if op == "cast":
        result = operands[0]
    elif op == "where":
        result = np.where(truth(operands[0]), met(operands[1]), met(operands[2]))
    elif op == "masked_fill":
        result = np.where(truth(operands[1]), met(operands[2]), met(operands[0]))
    elif op in ("masked_assign", "masked_scatter"):
        result, mask = operands[0].copy(), np.broadcast_to(truth(operands[1]), operands[0].shape)
        values = met(operands[2])
        result[mask] = values.ravel()[: mask.sum()] if op == "masked_scatter" else values
    elif op in ("masked_index", "masked_select"):
        result = operands[0][truth(operands[1])]
    else:
        result = getattr(np, NUMPY_NAMES.get(op, op))(*map(met, operands))
    return stored(result, **keywords) if keywords and result.dtype != object else result


def in_torch_itself(op, *operands, out=None, dtype=None):
    """None where torch refuses the call, or has no kernel for it."""
    torch = pytest.importorskip("torch")

    def to_torch(x):
        if model.is_scalar(x):
            return x.item() if isinstance(x, np.generic) else x
        x = model.cast(x, model.name_of(x))
        return torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, x.dtype.name))

    if op == "cast":
        return stored(operands[0], out, dtype)
    if op in (*OPERATORS, "bitwise_xor") and model.is_scalar(operands[0]):
        op, operands = MIRROR.get(op, op), operands[::-1]
    function = getattr(torch.Tensor if op.endswith("_") else torch, op)
    try:
        result = function(
            *map(to_torch, operands), **({} if out is None else {"out": to_torch(out)})
        )
    except (RuntimeError, OverflowError, TypeError):
        return None
    bits = result.view(getattr(torch, f"int{8 * result.element_size()}"))
    return bits.numpy().view(str(result.dtype).removeprefix("torch."))


# ---- Following advice ----


def run_cleanly(chip, in_torch, op, *operands, **keywords):
    """In torch, a new result has torch's dtype, whichever the chip computes in."""
    is_new = not keywords and not op.endswith("_")
    if in_torch and is_new and (result := in_torch_itself(op, *operands)) is not None:
        keywords = {"out": np.empty_like(result)}
    found = examine(op, *operands, platform=chip, **keywords)
    assert found.is_clean, (op, operands, keywords, found.verdict())
    if op == "cast":
        return stored(operands[0], **keywords)
    return getattr(pyascend, op)(*operands, platform=chip, **keywords)


def follow(chip, op, *operands, in_torch=False, **keywords):
    """Returns whether the call is clean, or was given advice."""
    found = examine(op, *operands, platform=chip, **keywords)
    advice = found.advice(in_torch=in_torch)
    run = partial(run_cleanly, chip, in_torch)
    given = [*map(copied, operands)], {key: copied(value) for key, value in keywords.items()}
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        if advice is None:
            if in_torch and found.is_clean and op in model.COMPARISONS:  # it agrees with torch
                wanted = in_torch_itself(op, *operands, **keywords)
                assert wanted is None or listed(run(op, *given[0], **given[1])) == listed(wanted)
            return found.is_clean
        text = advice.text
        context = op, [getattr(x, "dtype", x) for x in operands], keywords.keys(), text
        assert in_torch or not found.is_clean, context
        assert "torch's" in text or not in_torch, context
        assert ("an differ" in text or "can change" in text) == (advice.risk is not None), context
        result = np.asarray(Reader(run, op, *given).follow(text))
        promises = []
        if "gives torch's answers" in text:
            promises.append(in_torch_itself(op, *operands, **keywords))
        if not advice.risk and not in_torch and "can give others" not in text:
            promises.append(on_the_chip(chip, op, *operands, **keywords))
    for wanted in (np.asarray(each) for each in promises if each is not None):
        assert wanted.dtype in (result.dtype, object), context
        assert listed(result) == listed(wanted), context
    return True


@each_chip
def test_two_tensors(chip):
    for op, x, y in product(OPERATORS, INPUTS, INPUTS):
        is_helped = follow(chip, op, edge_values(x)[::3, None].copy(), edge_values(y)[::-4].copy())
        is_listed = any(model.tensor_dtypes(name, chip) for name in (op, MIRROR.get(op, op)))
        has_meaning = op in model.COMPARISONS or not {x, y} & set(FLOATS)
        assert is_helped or not (is_listed and has_meaning), (op, x, y)


@each_chip
@for_both
def test_a_tensor_and_a_number(chip, in_torch):
    helped = 0
    every_other = islice(product(OPERATORS, INPUTS, NUMBERS), chip in (A2, P310), None, 2)
    for turn, (op, x, number) in enumerate(every_other):
        tensor = edge_values(x)
        if isinstance(number, float) and x in FLOATS:  # the values that a wrong rounding shows
            near = model.cast([number], x)
            with np.errstate(all="ignore"):
                sides = np.nextafter(near, np.array([-np.inf, np.inf], near.dtype))
            tensor = np.concatenate([tensor, near, sides])
        a, b = (tensor, number) if turn % 3 else (number, tensor)
        helped += follow(chip, op, a, b, in_torch=in_torch)
    assert helped > 300


@pytest.mark.parametrize("chip", [A950, A2])
def test_0d_tensors_and_typed_scalars(chip):
    for op, x, y in product(["lt", "ge", "eq", "bitwise_or"], INPUTS, INPUTS):
        value = edge_values(y)[-2]
        follow(chip, op, edge_values(x), value)
        follow(chip, op, np.array(value), edge_values(x))
        follow(chip, op, edge_values(x), np.array(value), in_torch=True)


@each_chip
@for_both
def test_out_and_in_place(chip, in_torch):
    for op, x in product(["gt", "ne", "bitwise_and"], INPUTS):
        a = values(x)
        for b in (a[::-1].copy(), 0.1, 7):
            follow(chip, f"{op}_", a, b, in_torch=in_torch)
        for name in OUTPUTS[:-2]:
            follow(chip, op, a, a[::-1].copy(), out=zeros(name, 128)[::2], in_torch=in_torch)
    for x in INPUTS:
        assert follow(chip, "masked_fill_", values(x), MASK, 1, in_torch=in_torch), x
        follow(chip, "bitwise_not_", values(x), in_torch=in_torch)
        follow(chip, "logical_not_", values(x), in_torch=in_torch)


@each_chip
@for_both
def test_every_dtype_of_a_mask_operator_is_helped(chip, in_torch):
    is_helped = partial(follow, chip, in_torch=in_torch)
    for x, y in product(INPUTS, INPUTS):
        assert is_helped("where", MASK, values(x), values(y)[::-1].copy()), (x, y)
        assert is_helped("logical_or", values(x), values(y)[::-1].copy()), (x, y)
    for x in INPUTS:
        assert is_helped("where", values(x), values("f32"), 0.5), x
        assert is_helped("where", MASK, values(x), 3), x
        for op in ("logical_not", "any", "all"):
            assert is_helped(op, values(x)), (op, x)
        for fill, mask in product((1, 2.6), (MASK, MASK.view("u1"))):
            assert is_helped("masked_fill", values(x), mask, fill), (x, fill)
    unhelped = {x for x in INTEGERS if not is_helped("bitwise_not", values(x))}
    assert unhelped <= {"u32", "u64"}


@each_chip
def test_every_cast_between_the_usual_dtypes_is_helped(chip):
    for x, y in product(INPUTS, INPUTS):
        a = values(x)
        if x in FLOATS and y in INTEGERS:  # which is defined only for values that fit
            wide, limits = a.astype("f8"), np.iinfo(DTYPE[y])
            a = a[(wide >= limits.min) & (wide < limits.max)]
            a = np.concatenate([a, np.array([3.999, 126.9999], a.dtype)])
        is_helped = follow(chip, "cast", a, dtype=DTYPE[y])
        assert is_helped or not {x, y} <= {"bool", "i8", "u8", "i32", "i64", "f16", "f32"}, (x, y)


@pytest.mark.parametrize("chip", [A950, A2])
def test_every_dtype_of_a_filter_is_helped(chip):
    table = np.arange(64).reshape(16, 4)
    for x, mask in product(INPUTS, (MASK, MASK.view("u1"))):
        a = values(x)
        assert follow(chip, "argwhere", a), x
        assert follow(chip, "masked_index", a, mask), x
        assert follow(chip, "masked_select", a, mask), x
        assert follow(chip, "masked_assign_", a, mask, 1), x
        assert follow(chip, "masked_scatter_", a, mask, a[::-1].copy()), x
        assert follow(chip, "masked_scatter", a[table], mask[:4], a), x


# ---- Its words ----

SAME, CHANGED = " The chip's answers do not change.", " The chip's answers can change: "
FROM_THE_START = "from the start (a cast to it would itself run on the AICPU)."


@pytest.mark.parametrize(
    ("arguments", "keywords", "text"),
    [
        (("gt", zeros("f16"), 0.1), {}, "Pass the scalar as np.float16(0.1). That gives torch's"),
        (("gt", zeros("f16"), 0.3), {}, "np.float16(0.3). That gives torch's answers. As written"),
        (("gt", zeros("i64"), 2.5), {}, "Pass the scalar as np.int64(2)." + SAME),
        (("lt", zeros("u32"), 5), {}, "Cast a to int64." + SAME),
        (("lt", zeros("i16"), zeros("i16")), {}, "Cast a and b to int32." + SAME),
        (("gt", zeros("f64"), zeros("f64")), {"platform": A950}, "Write it as lt(b, a)." + SAME),
        (("lt", zeros("f64"), 0.1), {}, CHANGED + "float32 does not hold every float64."),
        (
            ("bitwise_and", zeros("u8"), zeros("u8")),
            {},
            "Cast a and b to int32, and cast the result back to uint8." + SAME,
        ),
        (
            ("bitwise_and_", zeros("u8"), zeros("u8")),
            {},
            "Cast a and b to int32, and take a new result and copy it into a." + SAME,
        ),
        (
            ("eq_", zeros("f64"), 1),
            {"platform": A950},
            f"Take a new bool result instead of computing in place.{CHANGED}a is no longer",
        ),
        (
            ("masked_fill_", zeros("i64"), zeros("bool"), -1),
            {},
            "Write it as where(mask, value, a, out=a)." + SAME,
        ),
        (
            ("masked_fill", zeros("u8"), zeros("bool"), 0.0),
            {},
            "Pass the scalar as np.uint8(0), and write it as where(mask, value, a)." + SAME,
        ),
        (
            ("masked_fill", zeros("bf16"), zeros("bool"), 0),
            {"platform": P310},
            "Create a in float32 " + FROM_THE_START,
        ),
        (("bitwise_not", zeros("i64")), {}, "Write it as bitwise_xor(a, -1)." + SAME),
        (("bitwise_not", zeros("i64")), {"out": zeros("i64")}, "bitwise_xor(a, -1, out=out)."),
        (("where", zeros("u8"), zeros("f16"), 0), {}, "Replace condition with condition != 0."),
        (
            ("where", zeros("bool"), 1.0, 0.0),
            {},
            f"Pass a as np.float32(1.0), and pass b as np.float32(0.0).{CHANGED}the result is then",
        ),
        (("masked_select", zeros("i64"), zeros("bool")), {"dtype": "c8"}, "Take a new int64"),
        (("nonzero", zeros("i64")), {}, "Replace a with a != 0." + SAME),
        (
            ("masked_scatter_", zeros("f32", (2, 4)), zeros("bool"), zeros("f32")),
            {},
            "Broadcast mask to the shape (2, 4)." + SAME,
        ),
        (("any", zeros("i16")), {}, "Cast a to int32 and then to bool."),
        (("logical_and", zeros("bool"), 1.0), {}, "Pass b as True or False."),
        (("logical_not", zeros("bool")), {"dtype": "f8"}, "Take a new bool result"),
        (("cast", zeros("u8")), {"dtype": bool}, "Replace a with a != 0." + SAME),
        (("cast", zeros("u16")), {"dtype": "f4"}, "First cast a to int32." + SAME),
        (("cast", zeros("f16")), {"dtype": "f8"}, "Cast to float32 instead." + CHANGED),
        (("cast", zeros("f16")), {"dtype": "i8", "platform": P310}, "cast a to int32." + SAME),
        (("cast", zeros("f32")), {"dtype": "i8", "platform": P310}, "cast a to int32." + CHANGED),
        (("cast", zeros("i64")), {"dtype": "f4", "platform": P310}, "cast a to int32." + CHANGED),
    ],
)
def test_wording(arguments, keywords, text):
    assert text in pyascend.verdict(*arguments, **{"platform": A2} | keywords).advice


def test_any_input_may_be_a_scalar():
    samples = zeros("bool"), zeros("i16"), zeros("f64", ()), 2**63, -1e300, np.uint16(7), 1j
    advised = 0
    for operator in ON_CHIPS:
        op, keywords = next(iter(operator.function_names)), {}
        if operator is CAST:
            keywords = {"dtype": "f8"}
        for operands in product(samples, repeat=len(operator.inputs)):
            found = examine(op, *operands, platform=A2, **keywords)
            advised += bool(found.verdict().advice and found.advice(in_torch=True))
    assert advised > 300


def for_torch(*arguments, platform=A2, **keywords):
    return examine(*arguments, platform=platform, **keywords).advice(in_torch=True).text


def test_for_torch_it_is_written_as_torch_takes_it():
    assert for_torch("gt", zeros("f16"), 0.1).startswith("Pass the scalar as 0.0999755859375.")
    assert "torch.tensor(float('-inf'), dtype=torch.float32, device=a.device)" in for_torch(
        "gt", zeros("f32"), -np.inf
    )
    assert "as a.copy_(where(mask, value, a))." in for_torch(
        "masked_fill_", zeros("i64"), zeros("bool"), 1
    )
    assert "bitwise_xor(a, 255). That gives" in for_torch("bitwise_not", zeros("u8"))


def test_advice_never_leads_to_an_operator_that_is_reported_to_fail():
    fill = "masked_fill", zeros("u8"), zeros("bool"), 1
    assert "where" in for_torch(*fill, platform=P310)
    assert for_torch(*fill, platform="Ascend310B").startswith("Cast a to int32")


def test_pixels_reach_uint8_through_int32_and_not_through_float16():
    pixels = np.linspace(0, 255, 12288, dtype="f4")
    text = for_torch("cast", pixels, dtype="u1", platform=P310)
    assert text == "First cast a to int32. That gives torch's answers."
    assert follow(P310, "cast", pixels, dtype=DTYPE["u8"], in_torch=True)


def test_a_wider_bitwise_result_is_cast_back():
    text = for_torch("bitwise_and", zeros("u8"), 240, platform=P310)
    assert text.endswith("and cast the result back to uint8. That gives torch's answers.")


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        (("cast", zeros("f64")), {"dtype": "f4"}),
        (("where", zeros("bool"), zeros("f16"), zeros("f64", ())), {}),
        (("lt", zeros("i16"), zeros("i16")), {"platform": OLD}),
    ],
)
def test_nothing_is_promised_of_a_tensor_that_is_created_in_another_dtype(arguments, keywords):
    assert f"{FROM_THE_START} Answers can differ" in for_torch(*arguments, **keywords)


@pytest.mark.parametrize(
    ("op", "a", "b"),
    [
        ("lt", zeros("f16"), 0.1),
        ("lt", zeros("f64"), np.zeros(5)),
        ("lt", zeros("c64"), 1),
        ("bitwise_or", zeros("i32"), 0.5),
    ],
)
def test_no_advice_where_none_is_needed_or_no_dtype_would_help(op, a, b):
    assert pyascend.verdict(op, a, b, platform=A2).advice is None
