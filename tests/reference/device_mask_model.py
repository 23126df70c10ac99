"""What CANN's source does with the operators that use a mask, as device_model.py has the others.

The operands are arrays that are not empty and that broadcast; a fill value may be a scalar. Each
function gives the compute dtype and the (name, unit) stages, or raises Refused.
"""

import numpy as np

from reference import model
from reference.device_model import InnerError, cast_stages, view_copy
from reference.model import FAMILY, LIST, Refused, name_of, require

C = "bool i8 u8 i16 i32 i64 f16 f32 f64"
F = "bool i8 i32 i64 f16 f32"
X = "c64 c128"
ALL = " ".join(model.OUTPUTS)


def _b(chip):
    return "" if FAMILY[chip] == "old" else "bf16"


def _within(array, *lists):
    require(array is None or name_of(array) in " ".join(lists).split())


def _contiguous(*arrays):
    return [("Contiguous", None) for array in arrays if not array.flags.c_contiguous]


def _cast(chip, array, target):
    return cast_stages(chip, name_of(array), target)


def _kernel(name, on_aicpu=False):
    return [(name, "AICPU" if on_aicpu else "AI Core")]


def _store(chip, result, out, new):
    if out is None:
        return cast_stages(chip, result, new)
    copy = [] if out.flags.c_contiguous else [view_copy(out, chip)]
    return cast_stages(chip, result, name_of(out)) + copy


def where(chip, condition, a, b, out=None):
    _within(condition, "bool u8")
    for array in (a, b, out):
        _within(array, ALL.replace("bf16", "") if chip == "Ascend910" else ALL)
    names = {name_of(a), name_of(b)}
    if names & {"c64", "c128"}:
        compute = "c128" if names & {"f64", "c128"} else "c64"
    else:
        compute = LIST[name_of(a), name_of(b)]
    if compute is None or (compute == "bool" and out is not None and name_of(out) != "bool"):
        raise InnerError(561103)
    stages = _contiguous(a, condition, b) + _cast(chip, condition, "bool")
    stages += _cast(chip, a, compute) + _cast(chip, b, compute)
    stages += _kernel("SelectV2", compute in ("i16", "f64", "u16", "u32", "u64", "c64", "c128"))
    return compute.replace("bool", "i8"), stages + _store(chip, compute, out, compute)


def masked_fill_(chip, a, mask, value):
    _within(a, F, _b(chip))
    _within(mask, "bool")
    compute, stages = name_of(a), _contiguous(a, mask)
    if not model.is_scalar(value):
        _within(value, F, "bf16")
        require(value.ndim == 0)
        stages += _cast(chip, value, compute)
    stages += _kernel("MaskedFill", compute == "i64" and chip != "Ascend950")
    return compute, stages + _store(chip, compute, a, compute)


def logical_and(chip, a, b, out=None):
    stages = []
    for array in (a, b):
        _within(array, C, X, "bf16")
        stages += _contiguous(array) + _cast(chip, array, "bool")
    return "bool", stages + _kernel("LogicalAnd") + _store(chip, "bool", out, "bool")


def logical_or(chip, a, b, out=None):
    for array in (a, b) if chip == "Ascend950" else (a, b, out):
        _within(array, C, X, _b(chip))
    keeps = chip == "Ascend950" and a.dtype == b.dtype and name_of(a) not in ("f64", "c64", "c128")
    compute = name_of(a) if keeps else "bool"
    stages = _contiguous(a, b) + _cast(chip, a, compute) + _cast(chip, b, compute)
    return compute, stages + _kernel("LogicalOr") + _store(chip, "bool", out, "bool")


def logical_xor(chip, a, b, out=None):
    _within(out, C, X, _b(chip))
    stages = []
    for array in (a, b):
        _within(array, C, X, _b(chip))
        stages += _contiguous(array)
        if FAMILY[chip] == "a2" and name_of(array) in X.split():
            stages += _kernel("Cast") + _kernel("ReduceAny")
        else:
            stages += _cast(chip, array, "bool")
    return "bool", stages + _kernel("NotEqual") + _store(chip, "bool", out, "bool")


def logical_not(chip, a, out=None):
    _within(a, C, "bf16")
    _within(out, C, "bf16")
    stages = _contiguous(a) + _cast(chip, a, "bool") + _kernel("LogicalNot")
    return "bool", stages + _store(chip, "bool", out, "bool")


def _integers(chip):
    return "bool i8 u8 i16 i32 i64" + (" u16 u32 u64" if chip == "Ascend950" else "")


def bitwise_not(chip, a, out=None):
    name = name_of(a)
    _within(a, _integers(chip))
    _within(out, name)
    on_aicpu = chip != "Ascend950" and name in ("i8", "u8", "i32", "i64")
    stages = _contiguous(a) + _kernel("LogicalNot" if name == "bool" else "Invert", on_aicpu)
    return name, stages + _store(chip, name, out, name)


def bitwise_xor(chip, a, b, out=None):
    tensors = [a] if model.is_scalar(b) else [a, b]
    for array in (a, model.as_array(b)):
        _within(array, _integers(chip))
    compute = LIST[name_of(a), name_of(model.as_array(b))]
    if model.is_scalar(b):
        scalar = model.as_array(b)
        compute = model.with_scalar("bitwise_or", FAMILY[chip], name_of(a), name_of(scalar), scalar)
    require(compute is not None)
    require(out is None or name_of(out) != "bool" or compute == "bool")
    slow = {"old": ("i8", "u8", "i64"), "a2": ("i8", "u8"), "950": ()}[FAMILY[chip]]
    stages = _contiguous(*tensors) + [s for t in tensors for s in _cast(chip, t, compute)]
    stages += _kernel("NotEqual" if compute == "bool" else "BitwiseXor", compute in slow)
    return compute, stages + _store(chip, compute, out, compute)


def _reduce(kernel, chip, a, out, axis):
    _within(a, C, _b(chip))
    _within(out, "bool u8")
    name, is_950 = name_of(a), chip == "Ascend950"
    if is_950 and kernel == "ReduceAny" and name == "f32" and 1 <= a.ndim <= 4:
        axes = range(a.ndim) if axis is None else np.atleast_1d(axis)
        n, s = a.shape, a.strides
        is_ordered = list(s) == sorted(s, reverse=True) and s[-1] > 0
        is_apart = all((n[i] - 1) * s[i] < s[i - 1] for i in range(1, a.ndim))
        if any(n[each] > 1 for each in axes) and is_ordered and is_apart:
            return name, _kernel(kernel) + _store(chip, "bool", out, "bool")
    compute = result = "bool"
    if name in ("f16", "bf16", "f32") and FAMILY[chip] == "a2":
        compute, result = name, name.replace("bf16", "f32")
    if name in ("f16", "bf16", "f32") and is_950 and kernel == "ReduceAll":
        compute = name
    stages = _contiguous(a) + _cast(chip, a, compute) + _kernel(kernel)
    return compute, stages + _store(chip, result, out, "bool")


def any_of(chip, a, out=None, axis=None):
    return _reduce("ReduceAny", chip, a, out, axis)


def all_of(chip, a, out=None, axis=None):
    return _reduce("ReduceAll", chip, a, out, axis)


def cast(chip, a, out):
    name = name_of(out)
    return name, _contiguous(a) + _cast(chip, a, name) + _store(chip, name, out, name)


def on_device(op, chip, *operands, **keywords):
    """The status, the compute dtype and the stages."""
    if op != "masked_fill_" and op.endswith("_"):
        op, keywords = op.removesuffix("_"), {"out": operands[0]}
    function = globals()[f"{op}_of" if op in ("any", "all") else op]
    try:
        return 0, *function(chip, *operands, **keywords)
    except Refused:
        return 161002, None, []
    except InnerError as error:
        return error.args[0], None, []
