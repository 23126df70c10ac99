"""What a chip does with the filters and the tests of floats, as device_mask_model.py has the rest.

The operands are arrays that are not empty, and whose shapes suit each other. Each function gives
the compute dtype and the (name, unit) stages, or raises Refused or InnerError.
"""

import numpy as np

from reference import device_model, model
from reference.device_mask_model import C, _b, _cast, _contiguous, _kernel, _store, _within
from reference.device_model import InnerError
from reference.model import FAMILY, Refused, name_of, require

W = "u16 u32 u64"


def _is_among(array, chip, *, old="", a2="", a950=""):
    listed = {"old": old, "a2": a2, "950": a950}[FAMILY[chip]]
    return listed == "all" or name_of(array) in listed.split()


def masked_select(chip, a, mask):
    _within(a, C, _b(chip), W if chip == "Ascend950" else "")
    _within(mask, "bool u8")
    stages = _contiguous(a, mask) + _cast(chip, mask, "bool")
    if FAMILY[chip] == "old":
        return name_of(a), stages + _kernel("MaskedSelect", True)
    if a.shape != mask.shape:
        stages += _kernel("BroadcastTo", _is_among(a, chip, a2="i16 f64", a950="i16 u16 u64 f64"))
        stages += _kernel("BroadcastTo")
    return name_of(a), stages + _kernel("MaskedSelectV3")


def _nonzero(chip, a):
    is_slow = _is_among(a, chip, old="all", a2=f"i16 i32 i64 {W} f64", a950="u64 f64")
    is_slow |= a.ndim == 0 and FAMILY[chip] == "a2"
    return name_of(a), _contiguous(a) + _kernel("NonZero", is_slow)


def argwhere(chip, a):
    _within(a, C, _b(chip), W if chip == "Ascend950" else "")
    return _nonzero(chip, a)


def nonzero(chip, a):
    _within(a, C, W, _b(chip))
    return _nonzero(chip, a)


def masked_scatter_(chip, a, mask, source):
    _within(a, C, _b(chip))
    _within(mask, "bool u8")
    require(source.dtype == a.dtype)
    stages = _contiguous(a, mask, source) + _cast(chip, mask, "bool")
    if chip != "Ascend950":
        by_rows = mask.shape == (*a.shape[:-1], 1) and source.shape[-1] == a.shape[-1]
        has_kernel = mask.shape == a.shape or (by_rows and FAMILY[chip] == "a2")
        stages += _kernel("MaskedScatter", name_of(a) in ("bool", "f64") or not has_kernel)
    elif mask.shape == a.shape:
        stages += _kernel("MaskedScatter")
    else:
        steps = np.broadcast_to(mask, a.shape).strides
        marks = "".join(
            "m" if step else "s" for step, n in zip(steps, a.shape, strict=True) if n > 1
        )
        if "s" in marks.lstrip("s") and "s" in marks.rstrip("s"):
            stages += _kernel("BroadcastTo") + _kernel("MaskedScatter")
        else:
            stages += _kernel("Cast") + _kernel("Cumsum") + _kernel("MaskedScatterWithPosition")
    return name_of(a), stages + _store(chip, name_of(a), a, None)


def _before_indexing(chip, a, mask, *values, extra=""):
    _within(a, C, "" if chip == "Ascend910" else "bf16", extra)
    _within(mask, "bool u8")
    check = [("IndexCheck", None)] if FAMILY[chip] == "a2" else []
    return _nonzero(chip, mask)[1] + _contiguous(a, *values) + check


def masked_index(chip, a, mask):
    stages = _before_indexing(chip, a, mask, extra="c64" if chip == "Ascend950" else "")
    is_slow = _is_among(a, chip, old="i16 bf16 f64", a2="i16 f64", a950="i16 f64")
    is_slow |= FAMILY[chip] == "old" and mask.ndim == a.ndim and np.count_nonzero(mask) > 500_000
    return name_of(a), stages + _kernel("Index", is_slow)


def masked_assign_(chip, a, mask, values):
    tensors = [] if model.is_scalar(values) else [values]
    stages = _before_indexing(chip, a, mask, *tensors)
    require(all(tensor.dtype == a.dtype for tensor in tensors))
    is_large = np.count_nonzero(mask) > 100 or a.size // mask.size > 128
    old = "i8 u8 i64" if chip == "Ascend310B" else "all"
    is_slow = name_of(a) in ("i16", "f64") or (
        is_large and _is_among(a, chip, old=old, a2="u8 i64")
    )
    return name_of(a), stages + _kernel("IndexPutImpl", is_slow) + _store(chip, name_of(a), a, None)


def isnan(chip, a, out=None):
    status, compute, _, stages = device_model.on_device("ne", a, a, out, chip)
    if status:
        raise InnerError(status)
    return compute, stages


def isinf(chip, a, out=None):
    if chip in ("Ascend910", "Ascend310B"):
        raise InnerError(561003)
    _within(a, "f16 f32", _b(chip))
    _within(out, "bool")
    return name_of(a), _contiguous(a) + _kernel("IsInf") + _store(chip, "bool", out, "bool")


def isfinite(chip, a, out=None):
    _within(a, C, _b(chip))
    _within(out, "bool")
    stages = _kernel("Fill")
    if name_of(a) in model.FLOATS:
        is_slow = name_of(a) == "f64" or chip in ("Ascend910", "Ascend310B")
        stages = _contiguous(a) + _kernel("IsFinite", is_slow)
    return name_of(a), stages + _store(chip, "bool", out, "bool")


def isclose(chip, a, b, out=None):
    _within(a, C, _b(chip))
    require(a.dtype == b.dtype)
    if out is not None and name_of(out) != "bool":
        raise InnerError(561103)
    kernel = _kernel("IsClose", name_of(a) not in ("i32", "f16", "bf16", "f32"))
    return name_of(a), _contiguous(a, b) + kernel + _store(chip, "bool", out, "bool")


def on_device(op, chip, *operands, **keywords):
    """The status, the compute dtype and the stages."""
    try:
        return 0, *globals()[op](chip, *operands, **keywords)
    except Refused:
        return 161002, None, []
    except InnerError as error:
        return error.args[0], None, []
