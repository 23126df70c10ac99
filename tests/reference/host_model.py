"""What a one-call function should give on Host. NumPy and torch themselves say how they promote.

Operands are NumPy's in either case. With the library "torch", each stands for a tensor.
"""

import math
import operator

import numpy as np

from reference import model
from reference.model import DTYPE, FLOATS, INTEGERS, as_array, is_scalar, require


def name_of(value):
    return model.name_of(as_array(value))


def is_python(value):
    return type(value) in (bool, int, float)


def _numpy_type(a, b):
    """bf16 stands where f16 would."""
    names = {name_of(x) for x in (a, b) if not is_python(x)}
    if {"f16", "bf16"} <= names:
        return "f32"
    if is_python(a) and is_python(b):  # as a float or a bool if either is one, or else as an int
        return max(name_of(a), name_of(b), key=["bool", "i64", "u64", "f64"].index)
    # A Python scalar stands as zero, since NumPy 1 would look at its value.
    stand_ins = [
        type(x)() if is_python(x) else DTYPE[name_of(x).replace("bf", "f")] for x in (a, b)
    ]
    name = model.NAME[np.result_type(*stand_ins)]
    require(name not in FLOATS or {name_of(a), name_of(b)} & set(FLOATS))  # u64 beside a signed one
    return "bf16" if name == "f16" and "bf16" in names else name


def _torch_type(a, b):
    import torch

    def stand_in(x):
        if is_python(x):
            return type(x)()
        return torch.empty((1,) * np.ndim(x), dtype=getattr(torch, DTYPE[name_of(x)].name))

    if is_python(a) and is_python(b) and float not in (type(a), type(b)):
        return _numpy_type(a, b)
    try:
        dtype = torch.result_type(stand_in(a), stand_in(b))
    except RuntimeError:
        raise model.Refused from None
    return model.NAME[np.dtype(str(dtype).removeprefix("torch."))]


def result_type(a, b, library):
    name = (_torch_type if library == "torch" else _numpy_type)(a, b)
    return "u64" if {name_of(a), name_of(b)} == {"bool", "u64"} else name  # an int from 2**63 on


def cast(value, name, library):
    """torch takes a lone f64 to f16 through f32."""
    array = as_array(value)
    if library == "torch" and (name_of(array), name, array.ndim) == ("f64", "f16", 0):
        array = model.cast(array, "f32")
    return model.cast(array, name)


def _is_by_value(tensor, other):
    is_integer = name_of(tensor) not in FLOATS and (not is_python(tensor) or is_python(other))
    return is_integer and np.ndim(other) == 0


def compared_dtype(a, b, library):
    """A dtype's name, or "exact" where the comparison is by value."""
    if _is_by_value(a, b) or _is_by_value(b, a):
        return "exact"
    if is_python(a) and is_python(b):
        return "f64"
    is_mixed = (name_of(a) in FLOATS) != (name_of(b) in FLOATS)
    if is_mixed and not (is_python(a) or is_python(b)):
        return _numpy_type(a, b)
    return result_type(a, b, library)


def _as_python_numbers(value):
    name = name_of(value)
    return model.cast(as_array(value), "f64" if name in FLOATS else name).astype(object)


def compare(op, a, b, library):
    compute = compared_dtype(a, b, library)
    if compute == "exact":  # Python compares an int with a float exactly
        a, b = map(_as_python_numbers, (a, b))
    else:
        a, b = (cast(x, compute, library) for x in (a, b))
        if compute in FLOATS:
            a, b = (model.cast(x, "f64") for x in (a, b))
    with np.errstate(all="ignore"):
        return np.asarray(getattr(operator, op)(a, b), bool)


def stored(value, name, library):
    """A scalar in the dtype that is to hold it."""
    own, number = name_of(value), _as_python_numbers(value).item()
    if name in INTEGERS:
        info = np.iinfo(DTYPE[name])
        require(math.isfinite(number) and info.min <= int(number) <= info.max)
        return np.array(int(number), DTYPE[name])
    converted = cast(value, name, library)
    if name in FLOATS and own != name:
        require(math.isfinite(model.cast(converted, "f64")) == math.isfinite(number))
    return converted


def _stands_for_scalar(value, other):
    """As does a 0-d tensor beside one with axes."""
    return is_scalar(value) or (value.ndim == 0 and np.ndim(other) > 0)


def _must_fit(value, other):
    return _stands_for_scalar(value, other) or (value.ndim == 0 and is_scalar(other))


def where(mask, a, b, out, library):
    name = result_type(a, b, library)
    require(name not in FLOATS or (out or name) not in ("bool", *INTEGERS))
    name = {None: name, "c64": "f32", "c128": "f64"}.get(out, out)
    a, b = (
        stored(x, name, library) if _must_fit(x, other) else model.cast(x, name)
        for x, other in ((a, b), (b, a))
    )
    return np.where(mask, a, b)


def bitwise(function, a, b, out, library):
    require(not {name_of(a), name_of(b)} & set(FLOATS))
    name = result_type(a, b, library)
    require(out != "bool" or name == "bool")
    if out in INTEGERS:
        name = out
    elif out not in (None, "bool") and name != "u64":  # a float takes the value that 64 bits give
        signs = {name_of(x)[0] for x in (a, b) if not is_python(x)}
        name = "u64" if "u64" in (name_of(a), name_of(b)) and "i" not in signs else "i64"
    bits = 8 * DTYPE[name].itemsize
    for x, other in ((a, b), (b, a)):
        if _stands_for_scalar(x, other):
            require(-(2 ** (bits - 1)) <= _as_python_numbers(x).item() < 2**bits)
    return function(model.cast(as_array(a), name), model.cast(as_array(b), name))
