"""Resolves a call's dtypes. The core's rule table holds every answer from here.

The rules look at two inputs, `a` and `b`: those that are not masks. A lone input counts as both.
They are CANN's, except that the one-call functions on Host follow their arrays' own library.
"""

from __future__ import annotations

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from . import promotion
from .dtypes import (
    ALL,
    BF16,
    BOOL,
    BOOL_AND_INTEGERS,
    C64,
    C128,
    F16,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    NO_DTYPE,
    SIGNED,
    U8,
    U64,
    DType,
)
from .faults import Fault
from .libraries import Library, promote_as_numpy, result_type
from .operators import BY_NAME, DtypeRule, DTypes, Operator, Role, ShapeRule
from .platforms import HOST, Family, Platform
from .promotion import Input as Input, Kind as Kind, ValueClass, promote, promote_with_zero_d


class ScalarRule(IntEnum):
    """What becomes of a scalar, or a fill value, that the compute dtype cannot hold."""

    WRAP = 0
    BY_VALUE = 1  # it compares as the number that it is
    FIT_WIDTH = 2  # it is refused, unless it fits the same width with the other signedness
    FIT_INTEGER = 3  # an integer dtype refuses it, and in a float dtype it becomes infinite
    FIT_RANGE = 4  # it is refused
    NOT_ZERO = 5  # it becomes a bool, which is true unless it is zero
    NOT_TINY = 6  # the same, but a float is true only if it is at least its type's epsilon


class Promoted(NamedTuple):
    """Where two inputs meet."""

    dtype: DType  # NO_DTYPE if they cannot
    scalar: int | None = None  # the input that is one value, converted beforehand: 0 or 1
    scalar_rule: ScalarRule = ScalarRule.WRAP


class ResolvedDtypes(NamedTuple):
    fault: Fault = Fault.NO_FAULT
    culprit: int = 0  # the input at fault: 0 for a, 1 for b
    promoted: Promoted = Promoted(NO_DTYPE)
    compute: DType = NO_DTYPE  # for a new result
    # The compute dtype for an `out` of each dtype; NO_DTYPE where that cannot take the result.
    compute_for_out: DTypes = ()


def lone_scalar(a: Input, b: Input) -> int | None:
    """Which input is a scalar beside a tensor, if one is. Two scalars count as 0-d tensors."""
    if (a.kind >= Kind.SCALAR) == (b.kind >= Kind.SCALAR):
        return None
    return 0 if a.kind >= Kind.SCALAR else 1


def ruling_operator(operator: Operator, a: Input, b: Input) -> Operator:
    """Whose rules apply: a scalar on the left mirrors the operator."""
    return BY_NAME[operator.mirror] if lone_scalar(a, b) == 0 else operator


def _are_integers(a: Input, b: Input) -> bool:
    return a.dtype in BOOL_AND_INTEGERS and b.dtype in BOOL_AND_INTEGERS


# ---- CANN's rules ----


def promote_inputs(
    operator: Operator, platform: Platform, a: Input, b: Input, value: ValueClass
) -> DType:
    """Promotion alone, with no list of dtypes, for any two of the 13 input dtypes."""
    rule, scalar_side = operator.dtype_rule, lone_scalar(a, b)
    if rule is DtypeRule.TRUTH:
        return BOOL
    if rule is DtypeRule.FIRST:
        return a.dtype
    if scalar_side is not None:
        scalar, tensor = (a, b) if scalar_side == 0 else (b, a)
        with_scalar = ruling_operator(operator, a, b).promotion_on(platform)
        return with_scalar(tensor.dtype, scalar.dtype, value)
    if platform.family is Family.A950 and rule is DtypeRule.COMPARE and a.kind is not b.kind:
        leader, zero_d = (a, b) if b.kind is Kind.ZERO_D else (b, a)
        return promote_with_zero_d(leader.dtype, zero_d.dtype)
    return promote(a.dtype, b.dtype)


def _promote_as_cann(
    operator: Operator, platform: Platform, a: Input, b: Input, value: ValueClass
) -> Promoted:
    dtype, scalar = promote_inputs(operator, platform, a, b, value), lone_scalar(a, b)
    if operator.dtype_rule in (DtypeRule.CHOOSE, DtypeRule.APPROXIMATE):
        return Promoted(dtype, scalar, ScalarRule.FIT_INTEGER)
    if platform is not HOST or scalar is None or not _are_integers(a, b):
        return Promoted(dtype, scalar)
    # Host never wraps an integer scalar to compare it, and loses none of its bits.
    is_bitwise = operator.dtype_rule is DtypeRule.BITWISE
    return Promoted(dtype, scalar, ScalarRule.FIT_WIDTH if is_bitwise else ScalarRule.BY_VALUE)


# ---- NumPy's and torch's ----


def _value_beside_integer(a: Input, b: Input) -> int | None:
    """Which input is a single value that an integer input is compared with, if one is."""
    # The more tensor-like input gets the first turn as the integer.
    for value_side in (0, 1) if a.kind > b.kind else (1, 0):
        value, other = (a, b) if value_side == 0 else (b, a)
        yields = other.kind is Kind.PYTHON_SCALAR and value.kind is not Kind.PYTHON_SCALAR
        if other.dtype in BOOL_AND_INTEGERS and value.kind is not Kind.TENSOR and not yields:
            return value_side
    return None


def _promote_as_library(operator: Operator, library: Library, a: Input, b: Input) -> Promoted:
    dtype = result_type(a, b, library)
    scalar = None if a.kind is b.kind else 0 if a.kind > b.kind else 1
    if operator.dtype_rule is DtypeRule.CHOOSE:
        # A scalar must always fit. So must a lone 0-d tensor, which torch.compile makes of one.
        if (a.kind is Kind.ZERO_D) != (b.kind is Kind.ZERO_D):
            scalar = 0 if a.kind is Kind.ZERO_D else 1
        return Promoted(dtype, scalar, ScalarRule.FIT_RANGE)
    if operator.dtype_rule is DtypeRule.BITWISE:
        return Promoted(dtype if _are_integers(a, b) else NO_DTYPE, scalar, ScalarRule.FIT_WIDTH)

    # Here we do better than the libraries: a comparison never rounds or wraps an integer tensor.
    value_side = _value_beside_integer(a, b)
    if value_side is not None:
        return Promoted((a, b)[1 - value_side].dtype, value_side, ScalarRule.BY_VALUE)
    if (a.dtype in FLOATS) != (b.dtype in FLOATS) and Kind.PYTHON_SCALAR not in (a.kind, b.kind):
        dtype = promote_as_numpy(a.dtype, b.dtype)
    return Promoted(dtype, scalar)


# ---- Either ----


def _store_in(
    platform: Platform, library: Library | None, target: Input, value: Input
) -> ScalarRule:
    """For a fill value. On a chip, the host converts a scalar, and a Cast converts a tensor."""
    if target.dtype == BOOL:
        is_by_host = platform is not HOST and value.kind is Kind.SCALAR
        return ScalarRule.NOT_TINY if is_by_host else ScalarRule.NOT_ZERO
    if library is not None:
        return ScalarRule.FIT_RANGE
    return ScalarRule.FIT_INTEGER if platform is HOST or target.dtype in FLOATS else ScalarRule.WRAP


def _promote(
    operator: Operator,
    platform: Platform,
    library: Library | None,
    a: Input,
    b: Input,
    value: ValueClass,
) -> Promoted:
    if operator.dtype_rule is DtypeRule.TRUTH:
        return Promoted(BOOL, lone_scalar(a, b), ScalarRule.NOT_ZERO)
    if operator.dtype_rule is DtypeRule.FIRST:
        last = operator.inputs[-1].role
        if last is Role.VALUE or (last is Role.SOURCE and b.kind >= Kind.SCALAR):
            return Promoted(a.dtype, 1, _store_in(platform, library, a, b))
        # A 0-d source that becomes a fill value must fit as one does.
        return Promoted(a.dtype, None, ScalarRule.FIT_RANGE if library else ScalarRule.WRAP)
    if library is not None:
        return _promote_as_library(operator, library, a, b)
    return _promote_as_cann(operator, platform, a, b, value)


def _check_listings(operator: Operator, platform: Platform, a: Input, b: Input) -> ResolvedDtypes:
    operator, scalar_side = ruling_operator(operator, a, b), lone_scalar(a, b)
    if operator.dtype_rule is DtypeRule.FIRST:  # only what it converts can be a scalar
        scalar_side = 1 if b.kind >= Kind.SCALAR else None
    scalar = Promoted(NO_DTYPE, scalar_side)
    if platform.name in operator.unlisted_on:
        return ResolvedDtypes(Fault.UNLISTED_OPERATOR, 0, scalar)
    for side, (operand, place) in enumerate(zip((a, b), operator.typed_inputs, strict=True)):
        if side == scalar_side:
            if operand.dtype not in operator.scalar_dtypes[platform]:
                return ResolvedDtypes(Fault.SCALAR_DTYPE, side, scalar)
        elif operand.dtype not in operator.inputs[place].dtypes[platform]:
            return ResolvedDtypes(Fault.TENSOR_DTYPE, side, scalar)
    return ResolvedDtypes()


def _check_promotion(
    operator: Operator,
    platform: Platform,
    library: Library | None,
    a: Input,
    b: Input,
    promoted: Promoted,
) -> Fault:
    tensors = {x.dtype for side, x in enumerate((a, b)) if side != promoted.scalar}
    if operator.inputs[-1].role is Role.SOURCE and len(tensors) > 1:
        if library is None:
            return Fault.DIFFERENT_DTYPES
        if b.dtype in FLOATS and a.dtype not in FLOATS:
            return Fault.FLOAT_SOURCE
    if operator.dtype_rule is DtypeRule.APPROXIMATE and library is None:
        return Fault.NO_FAULT if tensors == {promoted.dtype} else Fault.DIFFERENT_DTYPES
    if promoted.dtype != NO_DTYPE:
        return Fault.NO_FAULT
    if operator.dtype_rule is DtypeRule.BITWISE and promoted.scalar is not None:
        if not _are_integers(a, b):
            return Fault.FLOAT_SCALAR
        follows_or = operator.promotion_on(platform) is promotion.bitwise_or_before_950
        if follows_or and tensors.issubset(promotion.WITHOUT_SCALAR_FORM):
            return Fault.NO_SCALAR_FORM
    return Fault.UNSIGNED_MIX


def _compute_dtype(rule: DtypeRule, platform: Platform, promoted: DType) -> DType:
    if rule is DtypeRule.COMPARE and promoted == BOOL:
        return U8  # bool compares as uint8, in which any non-zero byte counts as 1
    if rule is DtypeRule.APPROXIMATE:
        is_on_ai_core = platform is not HOST and promoted == I32
        return F32 if promoted in (F16, BF16, F32) or is_on_ai_core else F64
    return promoted


def _takes_result(operator: Operator, platform: Platform, compute: DType, out: DType) -> bool:
    """Whether an `out` can take the result, if the operator lists its dtype."""
    if operator.result is not None or operator.shape_rule is ShapeRule.COMPACT or out == compute:
        return True
    if "dtype" not in operator.keywords:  # such an operator never casts its result
        return False
    if compute in FLOATS:
        return out not in BOOL_AND_INTEGERS
    if operator.dtype_rule is DtypeRule.BITWISE:
        return out != BOOL
    return compute != BOOL or platform is HOST  # SWhere moves bools as int8, with no Cast after it


def _straight_to(out: DType, rule: DtypeRule, promoted: DType, a: Input, b: Input) -> DType:
    """A compute dtype that loses nothing of the inputs that `out` would keep."""
    if rule is DtypeRule.CHOOSE:
        return {C64: F32, C128: F64}.get(out, out)
    if out in INTEGERS:
        return out
    if promoted == U64:  # even beside a signed scalar, which yields to it in torch
        return U64
    is_signed = any(x.dtype in SIGNED and x.kind is not Kind.PYTHON_SCALAR for x in (a, b))
    return U64 if U64 in (a.dtype, b.dtype) and not is_signed else I64


@cache
def _out_dtypes(name: str, platform: Platform, compute: DType) -> DTypes:
    return tuple(out for out in ALL if _takes_result(BY_NAME[name], platform, compute, out))


def resolve_dtypes(
    operator: Operator,
    platform: Platform,
    a: Input,
    b: Input,
    value: ValueClass = ValueClass.ANY_VALUE,
    library: Library | None = None,
) -> ResolvedDtypes:
    """The dtypes that a call computes in, or the fault in its inputs' dtypes.

    Only Host may have a `library`, and only with one may an input be a PYTHON_SCALAR.
    """
    checked = _check_listings(operator, platform, a, b)
    if checked.fault is not Fault.NO_FAULT:
        return checked
    promoted = _promote(operator, platform, library, a, b, value)
    fault = _check_promotion(operator, platform, library, a, b, promoted)
    if fault is not Fault.NO_FAULT:
        return ResolvedDtypes(fault, 1, promoted)

    rule = operator.dtype_rule
    compute = _compute_dtype(rule, platform, promoted.dtype)
    if rule is DtypeRule.APPROXIMATE and promoted.scalar_rule is ScalarRule.BY_VALUE:
        promoted = Promoted(compute, promoted.scalar)  # a tolerance leaves no exact comparison
    fitting = _out_dtypes(operator.name, platform, compute)
    goes_straight = (
        library is not None
        and rule in (DtypeRule.CHOOSE, DtypeRule.BITWISE)
        and not a == b == Input(compute, Kind.TENSOR)  # one cast of the result is then cheaper
    )
    for_out = [compute if out in fitting else NO_DTYPE for out in ALL]
    if goes_straight:
        for out in fitting:
            for_out[out] = compute if out == compute else _straight_to(out, rule, compute, a, b)
    return ResolvedDtypes(promoted=promoted, compute=compute, compute_for_out=tuple(for_out))
