"""Judges a call's dtypes on a platform, and words the refusals."""

from __future__ import annotations

from collections.abc import Collection

from pyascend import _dtypes
from pyascend._dtypes import BF16, BOOL, FLOATS, WIDE_UNSIGNED, DType
from pyascend._errors import Refusal
from pyascend._operators import BY_NAME, Operator
from pyascend._platforms import PLATFORMS, Family, Platform
from pyascend._promotion import Kind, Ruling, Side, promote, promote_with_zero_d


def _available(dtypes: Collection[DType], platform: Platform) -> list[DType]:
    return [dtype for dtype in dtypes if platform.has_bf16 or dtype != BF16]


def _check_dtype(side: Side, allowed: Collection[DType], taker: str, platform: Platform) -> None:
    if not _dtypes.is_among(side.dtype, allowed):
        raise Refusal(
            f"{side.name} has dtype {side.dtype}, but on {platform.name} {taker} "
            f"{_dtypes.names(allowed)}; cast it to one of those"
        )


def _check_inputs(operator: Operator, platform: Platform, tensor: Side, other: Side) -> None:
    allowed = operator.input_dtypes(platform)
    if not allowed:
        homes = ", ".join(home.name for home in PLATFORMS if operator.input_dtypes(home))
        raise Refusal(f"{platform.name} has no {operator.cann_name} operator; it is on {homes}")
    for side in (tensor, other):
        if side.kind is Kind.SCALAR:
            _check_dtype(side, _available(_dtypes.INPUTS, platform), "a scalar may be", platform)
        else:
            _check_dtype(side, allowed, f"{operator.cann_name} takes", platform)


def _promote(operator: Operator, platform: Platform, a: Side, b: Side) -> Ruling:
    if b.kind is Kind.SCALAR:
        return operator.with_scalar(platform)(a.dtype, b)
    if platform.family is Family.A950 and operator.compares and a.kind is not b.kind:
        leader, zero_d = (a, b) if b.kind is Kind.ZERO_D else (b, a)
        return Ruling(promote_with_zero_d(leader.dtype, zero_d.dtype))
    return Ruling(promote(a.dtype, b.dtype))


def _no_compute_dtype(operator: Operator, platform: Platform, a: Side, b: Side) -> Refusal:
    like_a = b._replace(dtype=a.dtype, value=0)
    if b.dtype in FLOATS and not operator.compares:
        why = f"{operator.cann_name} takes no floats; pass an integer"
    elif b.kind is Kind.SCALAR and _promote(operator, platform, a, like_a).compute is None:
        why = f"{operator.cann_name} takes no scalar with {a.dtype}; pass a 0-d {a.dtype} tensor"
    else:
        why = f"{_dtypes.names(WIDE_UNSIGNED)} mix with no other dtype; cast both to one dtype"
    second = f"is a scalar of dtype {b.dtype}" if b.kind is Kind.SCALAR else f"has dtype {b.dtype}"
    return Refusal(
        f"{a.name} has dtype {a.dtype} and {b.name} {second}, which have no compute dtype on "
        f"{platform.name}: {why}"
    )


def judge(operator: Operator, platform: Platform, a: Side, b: Side, out: Side | None) -> Ruling:
    """A ruling that has a compute dtype, or else a Refusal."""
    if a.kind is Kind.SCALAR:
        mirror = BY_NAME[operator.mirror]
        try:
            return judge(mirror, platform, b, a, out)
        except Refusal as refusal:
            if mirror is operator:
                raise
            note = f"a scalar on the left makes this {mirror.cann_name}"
            raise Refusal(f"{refusal} ({note})") from None
    _check_inputs(operator, platform, a, b)
    if out is not None:
        _check_dtype(out, _available(_dtypes.ALL, platform), "a result may be", platform)
    ruling = _promote(operator, platform, a, b)
    if ruling.compute is None:
        raise _no_compute_dtype(operator, platform, a, b)
    if out is not None and out.dtype == BOOL and not operator.compares and ruling.compute != BOOL:
        raise Refusal(
            f"{out.name} has dtype bool, which cannot hold {operator.cann_name}'s "
            f"{ruling.compute} result; any other dtype is allowed"
        )
    return ruling
