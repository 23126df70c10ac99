"""Advice is followed, on real data: it must lead to a clean verdict, and keep its word."""

import re
import warnings
from itertools import product

import ml_dtypes
import numpy as np
import pytest

import pyascend
from pyascend._verdict.examination import examine
from reference import model
from reference.model import DTYPE, INPUTS, MIRROR, OPERATORS, OUTPUTS
from reference.samples import edge_values

pytestmark = pytest.mark.native  # this is all Python

A2, A950 = "Ascend910B", "Ascend950"
each_chip = pytest.mark.parametrize("chip", [A950, A2, "Ascend910", "Ascend310B", "Ascend310P"])
NUMBERS = [True, 5, -3, 300, 2**31, 2**63, 0.5, 0.1, -100.1, 2.0**24 - 0.5, 1e30, -np.inf, np.nan]


def is_clean(found):
    return found.status == found.device_status == 0 and not found.uses_aicpu


def rewritten(advice, op, a, b, out):
    def change(value):
        if model.is_scalar(value):
            return value if advice.scalar is None else advice.scalar
        if advice.dtype is None:
            return value
        return model.cast(value, advice.dtype.short_name)

    a, b = change(a), change(b)
    if advice.drops_out:
        op, out = op.removesuffix("_"), None
    return (MIRROR[op], b, a, out) if advice.swaps else (op, a, b, out)


def exact_answers(op, a, b):
    a, b = (np.asarray(model.cast(x, model.name_of(x)).tolist(), object) for x in (a, b))
    return getattr(np, {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal",
        "eq": "equal", "ne": "not_equal"}.get(op, op))(a, b)  # fmt: skip


def present_answers(op, a, b, chip):
    """By the chip's promotion or, where it has none, of the exact values."""
    promoted = examine(op, a, b, platform=chip).dtypes.promoted.short_name
    a, b = model.as_array(a), model.as_array(b)
    if promoted in DTYPE:
        a, b = model.cast(a, promoted), model.cast(b, promoted)
    with np.errstate(all="ignore"):
        return exact_answers(op, a, b)


def torchs_answers(op, a, b):
    """Where torch has the operator in that dtype. Its promotion needs no such kernel."""
    torch = pytest.importorskip("torch")

    def to_torch(x):
        if model.is_scalar(x):
            return x.item() if isinstance(x, np.generic) else x
        dtype = getattr(torch, x.dtype.name)
        return torch.from_numpy(x.copy().view(f"i{x.itemsize}")).view(dtype)

    if model.is_scalar(a):
        op, a, b = MIRROR.get(op, op), b, a
    try:
        return getattr(torch, op)(to_torch(a), to_torch(b)).tolist()
    except (RuntimeError, OverflowError):
        return None


def follow(op, a, b, chip, out=None, in_torch=False):
    """Returns whether there was any advice."""
    advice = examine(op, a, b, out=out, platform=chip).advice(in_torch=in_torch)
    is_plain = out is None and not op.endswith("_")
    was_clean = is_clean(pyascend.verdict(op, a, b, out=out, platform=chip))
    context = (op, a, b, out, advice)
    if advice is None:
        if in_torch and was_clean and op in model.COMPARISONS:  # so it already agrees with torch
            with warnings.catch_warnings(action="ignore"):
                now = getattr(pyascend, op)(a, b, platform=chip).tolist()
            assert torchs_answers(op, a, b) in (None, now), context
        return False
    assert in_torch or not was_clean, context
    new_op, x, y, new_out = rewritten(advice, op, a, b, out)
    assert is_clean(pyascend.verdict(new_op, x, y, out=new_out, platform=chip)), context
    promise = re.search("gives torch's answers|The chip's answers do not change", advice.text)
    warning = re.search("can differ from torch's: |The chip's answers can change: ", advice.text)
    assert (bool(promise), bool(warning)) == (not advice.risk, bool(advice.risk))
    assert "torch's" in advice.text or not in_torch
    if isinstance(advice.scalar, np.generic):
        assert not in_torch
        written = re.search(r"scalar as ((np|ml_dtypes)\.\S+\))", advice.text)[1]
        typed = eval(written, {"np": np, "ml_dtypes": ml_dtypes})
        assert (typed.dtype, typed.tobytes()) == (advice.scalar.dtype, advice.scalar.tobytes())
    if promise and is_plain:
        with warnings.catch_warnings(action="error"):  # so no scalar wraps either
            after = getattr(pyascend, new_op)(x, y, platform=chip).tolist()
        if "torch's" in advice.text:
            assert torchs_answers(op, a, b) in (None, after), context
        if not in_torch and "can give others" not in advice.text:
            assert after == present_answers(op, a, b, chip).tolist(), context
    return True


@each_chip
def test_two_tensors(chip):
    for op, x, y in product(OPERATORS, INPUTS, INPUTS):
        a, b = edge_values(x)[::3, None], edge_values(y)[::-4]
        helped = follow(op, a, b, chip)
        is_listed = any(model.tensor_dtypes(name, chip) for name in (op, MIRROR.get(op, op)))
        has_meaning = op in model.COMPARISONS or not {x, y} & set(model.FLOATS)
        if is_listed and has_meaning:
            assert helped or is_clean(pyascend.verdict(op, a, b, platform=chip)), (op, x, y)


@each_chip
@pytest.mark.parametrize("in_torch", [False, True])
def test_a_tensor_and_a_number(chip, in_torch):
    helped = 0
    for turn, (op, x, number) in enumerate(product(OPERATORS, INPUTS, NUMBERS)):
        tensor = edge_values(x)
        if (
            isinstance(number, float) and x in model.FLOATS
        ):  # the values that a wrong rounding shows
            near = model.cast([number], x)
            with np.errstate(all="ignore"):
                sides = np.nextafter(near, np.array([-np.inf, np.inf], near.dtype))
            tensor = np.concatenate([tensor, near, sides])
        a, b = (tensor, number) if turn % 3 else (number, tensor)
        helped += follow(op, a, b, chip, in_torch=in_torch)
    assert helped > 100


@pytest.mark.parametrize("chip", [A950, A2, "Ascend910"])
def test_0d_tensors_and_typed_scalars(chip):
    for op, x, y in product(["lt", "ge", "eq", "bitwise_or"], INPUTS, INPUTS):
        value = edge_values(y)[-2]
        follow(op, edge_values(x), value, chip)
        follow(op, np.array(value), edge_values(x), chip)
        follow(op, edge_values(x), np.array(value), chip, in_torch=True)


@pytest.mark.parametrize("chip", [A950, A2, "Ascend910"])
def test_out_and_in_place(chip):
    for op, x in product(["lt", "gt", "ne", "bitwise_and"], INPUTS):
        a = np.ones(3, DTYPE[x])
        for b in (a, 0.1, 7):
            follow(f"{op}_", a, b, chip)
        for name in OUTPUTS:
            follow(op, a, a, chip, out=np.ones(6, DTYPE[name])[::2])


def zeros(name):
    return np.zeros(4, DTYPE[name])


@pytest.mark.parametrize(
    ("op", "a", "b", "chip", "text"),
    [
        ("gt", zeros("f16"), 0.1, A2, "Pass the scalar as np.float16(0.1). That gives torch's"),
        ("gt", zeros("f16"), 0.3, A2, "np.float16(0.3). That gives torch's answers. As written"),
        ("gt", zeros("i64"), 2.5, A2, "Pass the scalar as np.int64(2). The chip's answers do"),
        ("lt", zeros("u32"), 5, A2, "Cast a to int64. The chip's answers do"),
        ("lt", zeros("i16"), zeros("i16"), A2, "Cast a and b to int32. The chip's answers do"),
        ("gt", zeros("f64"), zeros("f64"), A950, "Write it as lt(b, a). The chip's answers do"),
        ("lt", zeros("f64"), 0.1, A2, "can change: float32 does not hold every float64."),
        ("bitwise_and", zeros("u8"), zeros("u8"), A2, "The result is then int32."),
        ("eq_", zeros("f64"), 1, A950, "Take a new bool result instead of computing in place."),
    ],
)
def test_wording(op, a, b, chip, text):
    assert text in pyascend.verdict(op, a, b, platform=chip).advice


def test_advice_for_torch_has_no_narrow_scalars():
    rounded = examine("gt", zeros("f16"), 0.1, platform=A2).advice(in_torch=True)
    assert rounded.text.startswith("Pass the scalar as 0.0999755859375.")
    nearest = examine("gt", zeros("f16"), 0.3, platform=A2).advice(in_torch=True)
    assert nearest.text == "Pass the scalar as 0.300048828125. That gives torch's answers."
    infinite = examine("gt", zeros("f32"), -np.inf, platform=A2).advice(in_torch=True)
    assert "torch.tensor(float('-inf'), dtype=torch.float32, device=a.device)" in infinite.text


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
