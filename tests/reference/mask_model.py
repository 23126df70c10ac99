"""What the operators that use a mask should compute. It shares no code with the package.

Each operator gives its result in its own dtype, or raises Refused. `apply` casts that to `out`'s.
"""

import math
import operator
from functools import partial

import numpy as np

from reference import device_mask_model, host_model, model
from reference.model import DTYPE, FLOATS, INTEGERS, LIST, as_array, cast, is_scalar, require

LOGICAL = ["logical_and", "logical_or", "logical_xor", "logical_not"]
ELEMENTWISE = ["where", "masked_fill", *LOGICAL, "bitwise_xor", "bitwise_not"]
REDUCTIONS = ["any", "all", "count_nonzero"]
MASKS = ["bool", "u8"]


def name_of(value):
    return model.name_of(as_array(value))


def truth(value):
    return cast(as_array(value), "bool")


def _kind(name):
    return 0 if name == "bool" else 1 if name in INTEGERS else 2


def _fits(number, name):
    return np.iinfo(DTYPE[name]).min <= number <= np.iinfo(DTYPE[name]).max


def _beside(scalar, tensor):
    """The dtype that torch would give the pair."""
    name, own = name_of(tensor), name_of(scalar)
    if _kind(own) > _kind(name):
        name = "f32" if own in FLOATS else "i64"
    require(name not in INTEGERS or _fits(int(scalar), name))
    return name


def _require_on_chip(op, platform, inputs, out):
    """A chip takes the dtypes that CANN's source takes."""
    if platform != "Host":
        stand_ins = [x if is_scalar(x) else np.zeros((1,) * x.ndim, x.dtype) for x in inputs]
        keywords = {"out": np.zeros(1, DTYPE[out])} if out else {}
        require(device_mask_model.on_device(op, platform, *stand_ins, **keywords)[0] == 0)


def where(condition, a, b, out, platform):
    require(name_of(condition) in MASKS)
    if is_scalar(a) != is_scalar(b):
        compute = _beside(a, b) if is_scalar(a) else _beside(b, a)
    else:
        compute = LIST[name_of(a), name_of(b)]
    require(compute and (compute not in FLOATS or _kind(out or compute) == 2))
    if is_scalar(a) != is_scalar(b):  # torch converts both before the chip sees them
        a, b = (cast(as_array(each), compute) for each in (a, b))
    _require_on_chip("where", platform, map(as_array, (condition, a, b)), out)
    return np.where(truth(condition), cast(as_array(a), compute), cast(as_array(b), compute))


def _fill_value(value, name, platform):
    own, given = name_of(value), as_array(value)
    require(given.ndim == 0)
    if own in FLOATS and name in INTEGERS:
        number = float(cast(given, "f64"))
        require(math.isfinite(number) and _fits(int(number), name))
        return np.array(int(number), DTYPE[name])
    if own in INTEGERS and name in INTEGERS and platform == "Host":
        require(_fits(int(given), name))
    if own in FLOATS and name == "bool" and platform != "Host" and is_scalar(value):
        return np.array(abs(float(given)) >= (2.0**-52 if own == "f64" else 2.0**-23))
    return cast(given, name)


def masked_fill(a, mask, value, out, platform):
    name = name_of(a)
    require(name_of(mask) in MASKS and out in (None, name))
    _require_on_chip("masked_fill_", platform, (as_array(a), as_array(mask), value), None)
    return np.where(truth(mask), _fill_value(value, name, platform), cast(as_array(a), name))


def logical(op, function, *inputs, out, platform):
    if not all(
        map(is_scalar, inputs)
    ):  # a scalar beside a tensor may have any of the chip's dtypes
        scalars = [name_of(each) for each in inputs if is_scalar(each)]
        require(model.FAMILY[platform] != "old" or "bf16" not in scalars)
        inputs = [truth(each) if is_scalar(each) else each for each in inputs]
    _require_on_chip(op, platform, map(as_array, inputs), out)
    return function(*map(truth, inputs))


def bitwise_xor(a, b, out, platform):
    if is_scalar(a):
        a, b = (as_array(a), as_array(b)) if is_scalar(b) else (b, a)
    with_or = "Ascend910" if platform == "Ascend310B" else platform  # which has no BitwiseOr
    compute = model.compute_dtype("bitwise_or", a, b, with_or)
    require(out != "bool" or compute == "bool")
    require(out != "bf16" or model.FAMILY[platform] != "old")
    _require_on_chip("bitwise_xor", platform, (a, b), out)
    return cast(a, compute) ^ cast(as_array(b), compute)


def bitwise_not(a, out, platform):
    name = name_of(a)
    require(name not in FLOATS and out in (None, name))
    _require_on_chip("bitwise_not", platform, [as_array(a)], out)
    return ~cast(as_array(a), name)


def count_nonzero(a, out=None, platform=None, axis=None, keepdims=False):
    return np.sum(truth(a), axis, np.int64, keepdims=keepdims)


def any_or_all(op, a, out, platform, axis=None, keepdims=False):
    require(out in (None, *MASKS))
    _require_on_chip(op, platform, [np.zeros((), a.dtype)], out)
    return getattr(np, op)(truth(a), axis, keepdims=keepdims)


_FUNCTIONS = {
    **{f.__name__: f for f in (where, masked_fill, bitwise_xor, bitwise_not, count_nonzero)},
    **{op: partial(any_or_all, op) for op in ("any", "all")},
    **{
        op: partial(logical, op, function)
        for op, function in zip(
            LOGICAL, [operator.and_, operator.or_, operator.xor, operator.invert], strict=True
        )
    },
}


_BIT_FUNCTIONS = {
    "bitwise_or": operator.or_,
    "bitwise_and": operator.and_,
    "bitwise_xor": operator.xor,
}


def _as_library(op, inputs, out, library):
    """None where the libraries' rules are CANN's."""
    if op in model.COMPARISONS:
        return host_model.compare(op, *inputs, library)
    if op in _BIT_FUNCTIONS:
        return host_model.bitwise(_BIT_FUNCTIONS[op], *inputs, out, library)
    if op == "where":
        require(name_of(inputs[0]) in MASKS)
        return host_model.where(truth(inputs[0]), *inputs[1:], out, library)
    if op == "masked_fill":
        a, mask, value = inputs
        require(np.ndim(value) == 0)
        value = host_model.stored(value, name_of(a), library)
        return masked_fill(a, mask, value, out, "Host")
    return None


def apply(op, *inputs, out=None, platform="Host", library="numpy", **axes):
    """The result of any operator, model.py's too, in the dtype named `out`.

    With no `library`, Host follows CANN's rules, as the aclnn calls do.
    """
    result = _as_library(op, inputs, out, library) if library and platform == "Host" else None
    if op == "where" and library == "torch" and {type(x) for x in inputs[1:]} <= {bool, int, float}:
        inputs = [inputs[0], *(cast(x, "f32")[()] if type(x) is float else x for x in inputs[1:])]
    if result is None and op in model.OPERATORS:
        return model.apply(op, *inputs, out, platform)
    if result is None:
        result = _FUNCTIONS[op](*inputs, out=out, platform=platform, **axes)
    return cast(result, out) if out else np.asarray(result)
