"""What CANN's source does with a call: status, compute dtype and launches.

It shares no code with the package. Promotion comes from `model`. Shapes must broadcast.
"""

import math
from functools import cache
from itertools import permutations

import numpy as np

from reference import model
from reference.model import BITWISE, FAMILY, FLOATS, LIST, MIRROR, Refused, name_of, require

CHIPS = [name for name in FAMILY if name != "Host"]

# A cell is a list's letter, or "x/y" for x before the 950 and y on it.
_ENTRIES = """
                   self    other   compute out   bool
lt Tensor          R       R       R       R/All u8
lt Scalar          R       All/R   R       R/All u8
le Tensor          L       L       All     L/All f32
le Scalar          L       L       All     L/All f32/bool
gt Tensor          G       G       R       RX    i8
gt Scalar          R       R       All     RX    i8
ge Tensor          All     All     R       All   i8
ge Scalar          All/R   All     R       All   i8
eq Tensor          G/E     G/E     E       E/All bool
eq Scalar          E       E       All     E/All bool
ne Tensor          N       N       All     N/All bool
ne Scalar          N       N       All     N/All bool
bitwise_or Tensor  I       I       All     All   bool
bitwise_or Scalar  J/I     J/I     All     All   bool
bitwise_and Tensor J       J       All     All   bool
bitwise_and Scalar J       J       All     All   bool
"""
_KERNELS = """
lt          | Less         | i16 u16 u32 u64 f64 | i16 u16 u32 u64 f64 | i16 u16 u32
le          | LessEqual    | i16 u16 f64         | i16 u16 f64         | i16 u16 f64
gt          | Greater      | i16 u16 u32 u64 f64 | i16 u16 u32 u64 f64 | i16 u16 u32 f64
ge          | GreaterEqual | i16 u16 u32 u64 f64 | i16 u16 u32 u64 f64 | i16 u16 u32 f64
eq          | Equal        | i16 bf16 f64        | i16 f64             | i16
ne          | NotEqual     | i16 f64             | i16 f64             | i16 f64
bitwise_or  | BitwiseOr    | i8 u8 u32 i64 u64   | i8 u8 u32 u64       |
bitwise_and | BitwiseAnd   | i8 u8 i64           | i8 u8               | i8 u8
"""
# The first family whose AI Core makes each cast: o for old, P for the 310P and A2, a for A2, 9.
_CASTS = """
     bool i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 c64 c128
bool .    o  o  9   .   o   .   o   .   o   a    o   .   .   .
i8   o    .  a  a   a   o   a   a   .   o   a    o   .   .   .
u8   9    a  .  a   a   o   a   o   .   o   a    o   .   .   .
i16  9    a  a  .   a   a   a   a   .   a   9    P   .   .   .
u16  9    a  a  a   .   a   a   a   .   9   9    9   .   .   .
i32  o    o  o  a   a   .   a   o   .   o   a    o   .   .   .
u32  9    a  a  a   a   a   .   a   .   9   9    9   .   .   .
i64  o    a  o  a   a   o   a   .   .   o   a    a   9   .   .
u64  .    .  .  .   .   .   .   .   .   .   .    .   .   .   .
f16  o    o  o  a   .   o   .   a   .   .   a    o   .   .   .
bf16 a    a  a  9   .   a   .   a   .   a   .    a   .   9   .
f32  o    P  a  P   .   o   .   a   .   o   a    .   .   9   .
f64  .    .  .  .   .   9   .   9   .   .   9    9   .   .   .
c64  .    .  .  .   .   .   .   .   .   .   9    9   .   .   .
"""
ENTRIES = {tuple(row[:2]): row[2:] for row in map(str.split, _ENTRIES.strip().splitlines()[1:])}
KERNELS = {
    op.strip(): (name.strip(), dict(zip(["old", "a2", "950"], map(str.split, lists), strict=True)))
    for op, name, *lists in (line.split("|") for line in _KERNELS.strip().splitlines())
}
CASTS = {
    (row[0], target): cell
    for row in map(str.split, _CASTS.strip().splitlines()[1:])
    for target, cell in zip(model.OUTPUTS, row[1:], strict=True)
}


class InnerError(Exception):
    """The source gives the status in its argument."""


def _lists(chip, op, form):
    family = FAMILY[chip]
    c, x = "bool i8 u8 i16 i32 i64 f16 f32 f64 ", "c64 c128 "
    b = "" if family == "old" else "bf16 "
    u64 = "u64 " if family == "950" else ""
    like_a2 = (op, form) == ("eq", "Scalar") and chip.startswith("Ascend310")
    everything = " ".join(model.OUTPUTS)
    return {
        "All": everything,
        "G": everything.replace("bf16", "") if chip == "Ascend910" else everything,
        "R": c + b + "u16 u32 u64",
        "RX": c + b + x + "u16 u32 u64",
        "L": c + b + u64 + "u16",
        "N": c + b + u64 + x,
        "E": c + x + ("u32 u64" if family == "old" and not like_a2 else "bf16 " + u64),
        "I": "bool i8 u8 i16 u16 i32 u32 i64 u64",
        "J": "bool i8 u8 i16 u16 i32 i64",
    }


@cache
def _entry(chip, op, form):
    side = -1 if chip == "Ascend950" else 0
    *letters, stand_in = (cell.split("/")[side] for cell in ENTRIES[op, form])
    lists = _lists(chip, op, form)
    return *(lists[letter].split() for letter in letters), stand_in


def cast_stages(chip, source, target):
    marks = {"old": "oP" if chip == "Ascend310P" else "o", "a2": "oPa", "950": "oPa9"}[FAMILY[chip]]
    if source == target:
        return []
    return [("Cast", "AI Core" if CASTS.get((source, target), ".") in marks else "AICPU")]


def _promoted(op, family, form, a, b):
    x, y = name_of(a), name_of(b)
    if form == "Scalar":
        if op in ("gt", "ge") and family != "950" and y == "f64" and not np.isfinite(b):
            return LIST[x, y]
        return model.with_scalar(op, family, x, y, b)
    if family == "950" and op not in BITWISE and (a.ndim == 0) != (b.ndim == 0):
        high, low = (x, y) if a.ndim else (y, x)
        if high in FLOATS or (high != "bool" and low not in FLOATS):
            return high
    return LIST[x, y]


def view_copy(out, chip):
    """The stage that writes into an array which is not contiguous."""
    name, n = name_of(out), out.shape
    s = tuple(stride // out.itemsize for stride in out.strides)
    is_slow = name in ("f64", "c64", "c128")
    if 0 not in s and any(out.transpose(p).flags.c_contiguous for p in permutations(range(len(n)))):
        return "Transpose", "AICPU" if is_slow else "AI Core"
    if is_slow or (name, FAMILY[chip]) == ("bf16", "old"):
        return "ViewCopy", "AICPU"
    breaks = [i for i in range(len(n)) if s[i] != (s[i + 1] * n[i + 1] if i + 1 < len(n) else 1)]
    r = math.prod(n[max(breaks) + 1 :])
    fast = min(s[i] for i in breaks) >= r and len(breaks) <= (3 if r >= 32 else 1)
    if len(n) == 3:
        b = 8 if name == "bool" else out.itemsize
        e, y = 32 // b, n[1]
        if n[2] == 2 and s[1:] == (1, y) and 4 * y * b < 196608:
            fast |= 2 * y % e == 0 or s[0] - 2 * y >= e
        if n[0] == 1 and s[:2] == (1, 1) and y * (n[2] + 1) * b < 196608:
            fast |= y % e == 0 or s[2] - y >= e
    if fast or chip == "Ascend950":
        return "ViewCopy", "AI Core"
    if name in ("u16", "u32", "u64"):
        raise InnerError(561103)
    return "ViewCopy", "AICPU"


def _launches(op, chip, form, a, b, out, compute, unit):
    stages, is_950 = [], chip == "Ascend950"
    for tensor in (a, b) if form == "Tensor" else (a,):
        takes_strides = is_950 and (op, form) in [("ge", "Tensor"), ("gt", "Scalar")]
        as_it_lies = takes_strides and name_of(tensor) == compute and unit == "AI Core"
        if not tensor.flags.c_contiguous and not as_it_lies:
            stages.append(("Contiguous", None))
        stages += cast_stages(chip, name_of(tensor), compute)
    if (op, form) == ("lt", "Scalar") and not is_950:
        sent = name_of(a) if name_of(a) in FLOATS else name_of(b).replace("f64", "f32")
        stages += cast_stages(chip, sent, compute)
    kernel = KERNELS[op][0]
    stages.append((kernel.replace("Bitwise", "Logical") if compute == "bool" else kernel, unit))
    if out is not None:
        stages += cast_stages(chip, compute if op in BITWISE else "bool", name_of(out))
        if not out.flags.c_contiguous:
            stages.append(view_copy(out, chip))
    return stages


def _accepted(op, a, b, out, chip):
    form = "Scalar" if model.is_scalar(a) != model.is_scalar(b) else "Tensor"
    if form == "Scalar" and model.is_scalar(a):
        op, a, b = MIRROR.get(op, op), b, a
    a, b = model.as_array(a), model.as_array(b)
    selves, others, computes, outs, stand_in = _entry(chip, op, form)
    require(name_of(a) in selves and name_of(b) in others)
    compute = _promoted(op, FAMILY[chip], form, a, b)
    require(compute in computes)
    if out is not None:
        require(name_of(out) in outs)
        require(op not in BITWISE or name_of(out) != "bool" or compute == "bool")
    if compute == "bool":
        compute = stand_in
    unit = "AICPU" if compute in KERNELS[op][1][FAMILY[chip]] else "AI Core"
    return 0, compute, unit, _launches(op, chip, form, a, b, out, compute, unit)


def on_device(op, a, b, out, chip):
    """For inputs that are not empty: the status, compute dtype, unit and (name, unit) stages."""
    try:
        return _accepted(op, a, b, out, chip)
    except Refused:
        return 161002, None, None, []
    except InnerError as error:
        return error.args[0], None, None, []
