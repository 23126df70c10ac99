"""What each call should compute by CANN's rules. It shares no code with the package."""

import operator

import ml_dtypes
import numpy as np

NAMED = {
    "bool": "?",
    **{f"{kind}{8 * size}": f"{kind}{size}" for size in (1, 2, 4, 8) for kind in "iu"},
    "f16": "f2",
    "bf16": ml_dtypes.bfloat16,
    "f32": "f4",
    "f64": "f8",
    "c64": "c8",
    "c128": "c16",
}
DTYPE = {name: np.dtype(spelling) for name, spelling in NAMED.items()}
NAME = {dtype: name for name, dtype in DTYPE.items()}
OUTPUTS = list(DTYPE)
INPUTS = OUTPUTS[:13]
INTEGERS = INPUTS[1:9]
FLOATS = INPUTS[9:]

COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]
BITWISE = ["bitwise_or", "bitwise_and"]
OPERATORS = [*COMPARISONS, *BITWISE]
MIRROR = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}

_TENSOR_LIST = """
     bool i8   u8   i16  u16 i32  u32 i64  u64 f16 bf16 f32 f64
bool bool i8   u8   i16  -   i32  -   i64  -   f16 bf16 f32 f64
i8   i8   i8   i16  i16  -   i32  -   i64  -   f16 bf16 f32 f64
u8   u8   i16  u8   i16  -   i32  -   i64  -   f16 bf16 f32 f64
i16  i16  i16  i16  i16  -   i32  -   i64  -   f16 bf16 f32 f64
u16  -    -    -    -    u16 -    -   -    -   -   -    -   -
i32  i32  i32  i32  i32  -   i32  -   i64  -   f16 bf16 f32 f64
u32  -    -    -    -    -   -    u32 -    -   -   -    -   -
i64  i64  i64  i64  i64  -   i64  -   i64  -   f16 bf16 f32 f64
u64  -    -    -    -    -   -    -   -    u64 -   -    -   -
f16  f16  f16  f16  f16  -   f16  -   f16  -   f16 f32  f32 f64
bf16 bf16 bf16 bf16 bf16 -   bf16 -   bf16 -   f32 bf16 f32 f64
f32  f32  f32  f32  f32  -   f32  -   f32  -   f32 f32  f32 f64
f64  f64  f64  f64  f64  -   f64  -   f64  -   f64 f64  f64 f64
"""
LIST = {
    (row[0], column): None if cell == "-" else cell
    for row in map(str.split, _TENSOR_LIST.strip().splitlines()[1:])
    for column, cell in zip(INPUTS, row[1:], strict=True)
}

FAMILY = {
    "Host": "host",
    "Ascend950": "950",
    "Ascend910_93": "a2",
    "Ascend910B": "a2",
    "Ascend310B": "old",
    "Ascend910": "old",
    "Ascend310P": "old",
}
_COMMON = "bool i8 u8 i16 i32 i64 f16 f32 f64 "
_ORDERING = {"old": "u16 u32 u64", "a2": "u16 u32 u64 bf16", "950": "u16 u32 u64 bf16"}
_EXTRA = {
    **dict.fromkeys(["lt", "gt", "ge"], _ORDERING),
    "le": {"old": "u16", "a2": "u16 bf16", "950": "u16 bf16 u64"},
    "eq": {"old": "u32 u64", "a2": "bf16", "950": "bf16 u64"},
    "ne": {"old": "", "a2": "bf16", "950": "bf16 u64"},
}
_ONLY = {"Ascend310B": ["lt"], "Ascend310P": ["gt", "ge", "le", "eq", "ne", *BITWISE]}


class Refused(Exception):
    pass


def require(condition):
    if not condition:
        raise Refused


def name_of(array):
    return NAME[array.dtype.newbyteorder("=")]


def tensor_dtypes(op, platform):
    if op not in _ONLY.get(platform, OPERATORS):
        return []
    if op == "bitwise_and" and platform != "Host":
        return ["bool", "i8", "u8", "i16", "u16", "i32", "i64"]
    if op in BITWISE:
        return ["bool", *INTEGERS]
    return INPUTS if platform == "Host" else (_COMMON + _EXTRA[op][FAMILY[platform]]).split()


def cast(array, name):
    array = np.asarray(array)
    source = name_of(array)
    with np.errstate(all="ignore"):
        if source == "bool":
            array = array.view(np.uint8) != 0
        elif source != name and ("bf16" in (source, name) or (name == "f16" and source != "f64")):
            array = array.astype(np.float32)
        return np.asarray(array).astype(DTYPE[name])


def is_scalar(value):
    return not isinstance(value, np.ndarray)


def as_array(value):
    if type(value) is int:
        require(-(2**63) <= value < 2**64)
        return np.array(value, np.int64 if value < 2**63 else np.uint64)
    return np.asarray(value)


def _bitwise_with_scalar(op, family, t, s, value):
    require(s not in FLOATS)
    if family in ("a2", "old") and op == "bitwise_and":
        return LIST[t, s]
    if family in ("a2", "old"):
        require(t not in ("u32", "u64"))
        return LIST[t, "i32" if s == "i64" and -(2**31) <= int(value) < 2**31 else s]
    if t == "bool":
        return LIST[t, s]
    bits = 8 * DTYPE[t].itemsize
    require(family == "950" or -(2 ** (bits - 1)) <= int(value) < 2**bits)
    return t


def _greater_with_scalar(t, s, value):
    if t in FLOATS and s == "f64":
        rounded, exact = float(cast(value, t)), float(value)
        if rounded == exact or abs(rounded - exact) <= 2.0**-23:
            return t
    return LIST[t, s]


def with_scalar(op, family, t, s, value):
    if op in BITWISE:
        return _bitwise_with_scalar(op, family, t, s, value)
    if family in ("a2", "old") and op != "lt":
        if op in ("gt", "ge"):
            return _greater_with_scalar(t, s, value)
        if op == "le":
            return t if t in FLOATS else "f32" if s == "f64" else LIST[t, s]
        require(op == "ne" or LIST[t, s])
        return t if t in FLOATS or (t in INTEGERS and s not in FLOATS) else LIST[t, s]
    if t in FLOATS:
        return t
    if s in FLOATS:
        require(family == "host" or t not in ("u16", "u32", "u64"))
        return s if family in ("a2", "old") and s in ("f16", "bf16") else "f32"
    if family == "host":
        return "exact"
    return t if family == "950" and t != "bool" else LIST[t, s]


def compute_dtype(op, a, b, platform="Host"):
    """A dtype's name, or "exact" where the comparison is by value."""
    if is_scalar(a) and not is_scalar(b):
        return compute_dtype(MIRROR.get(op, op), b, a, platform)
    family, taken = FAMILY[platform], tensor_dtypes(op, platform)
    has_scalar = is_scalar(b) and not is_scalar(a)
    a, b = as_array(a), as_array(b)
    x, y = name_of(a), name_of(b)
    require(x in taken)
    if has_scalar:
        require(y in INPUTS and (y != "bf16" or family != "old"))
        compute = with_scalar(op, family, x, y, b)
    else:
        require(y in taken)
        compute = LIST[x, y]
        if family == "950" and op in COMPARISONS and (a.ndim == 0) != (b.ndim == 0):
            high, low = (x, y) if a.ndim else (y, x)
            if high in FLOATS or (high != "bool" and low not in FLOATS):
                compute = high
    require(compute)
    return compute


def apply(op, a, b, out=None, platform="Host"):
    """The result, in the dtype named `out`. Raises Refused where the call should be."""
    compute = compute_dtype(op, a, b, platform)
    require(out != "bf16" or FAMILY[platform] != "old")
    a, b = as_array(a), as_array(b)
    if compute == "exact":
        a, b = (cast(x, name_of(x)).astype(object) for x in (a, b))
    else:
        a, b = cast(a, compute), cast(b, compute)
    if op in BITWISE:
        require(out != "bool" or compute == "bool")
        return cast(a | b if op == "bitwise_or" else a & b, out or compute)
    with np.errstate(all="ignore"):
        if compute in FLOATS:
            a, b = cast(a, "f64"), cast(b, "f64")
        return cast(np.asarray(getattr(operator, op)(a, b), bool), out or "bool")
