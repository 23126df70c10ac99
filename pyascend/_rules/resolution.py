"""Resolves a call's dtypes on a platform. The core's rule table holds every answer from here.

The rules look at two inputs, `a` and `b`: those that are not masks. A lone input counts as both.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from . import promotion
from .dtypes import ALL, BOOL, BOOL_AND_INTEGERS, COMPLEX, FLOATS, NO_DTYPE, U8, DType
from .faults import Fault
from .operators import BY_NAME, DTypes, Operator, Role
from .platforms import HOST, Family, Platform
from .promotion import ValueClass, promote, promote_with_zero_d


class Kind(IntEnum):
    TENSOR = 0  # with dimensions
    ZERO_D = 1
    SCALAR = 2


class Input(NamedTuple):
    """What the rules may know of an operand."""

    dtype: DType
    kind: Kind


class ScalarRule(IntEnum):
    """What becomes of a scalar, or a fill value, that the compute dtype cannot hold."""

    WRAP = 0
    BY_VALUE = 1  # it compares as the number that it is
    FIT_WIDTH = 2  # it is refused, unless it fits the same width with the other signedness
    FIT_RANGE = 3  # it is refused
    NOT_ZERO = 4  # it becomes a bool, which is true unless it is zero
    NOT_TINY = 5  # the same, but a float is true only if it is at least its type's epsilon


class ResolvedDtypes(NamedTuple):
    fault: Fault = Fault.NO_FAULT
    culprit: int = 0  # the input at fault: 0 for a, 1 for b
    compute: DType = NO_DTYPE
    result: DType = NO_DTYPE  # of a new result
    scalar_rule: ScalarRule = ScalarRule.WRAP
    out_dtypes: DTypes = ALL  # that can take this result, if the operator lists them too


def lone_scalar(a: Input, b: Input) -> int | None:
    """Which input is a scalar beside a tensor, if one is. Two scalars count as 0-d tensors."""
    if (a.kind is Kind.SCALAR) == (b.kind is Kind.SCALAR):
        return None
    return 0 if a.kind is Kind.SCALAR else 1


def ruling_operator(operator: Operator, a: Input, b: Input) -> Operator:
    """Whose rules apply: a scalar on the left mirrors the operator."""
    return BY_NAME[operator.mirror] if lone_scalar(a, b) == 0 else operator


def promote_inputs(
    operator: Operator, platform: Platform, a: Input, b: Input, value: ValueClass
) -> DType:
    """Promotion alone, with no list of dtypes, for any two of the 13 input dtypes."""
    if Role.TRUTH in operator.roles:
        return BOOL
    if Role.VALUE in operator.roles:
        return a.dtype
    scalar_side = lone_scalar(a, b)
    if scalar_side is not None:
        scalar, tensor = (a, b) if scalar_side == 0 else (b, a)
        with_scalar = ruling_operator(operator, a, b).promotion_on(platform)
        return with_scalar(tensor.dtype, scalar.dtype, value)
    if platform.family is Family.A950 and operator.compares and a.kind is not b.kind:
        leader, zero_d = (a, b) if b.kind is Kind.ZERO_D else (b, a)
        return promote_with_zero_d(leader.dtype, zero_d.dtype)
    return promote(a.dtype, b.dtype)


def _check_inputs(operator: Operator, platform: Platform, a: Input, b: Input) -> ResolvedDtypes:
    operator = ruling_operator(operator, a, b)
    if platform.name in operator.unlisted_on:
        return ResolvedDtypes(Fault.UNLISTED_OPERATOR)
    typed = [parameter for parameter in operator.inputs if parameter.role is not Role.MASK]
    for side, (operand, parameter) in enumerate(((a, typed[0]), (b, typed[-1]))):
        if Role.VALUE in operator.roles:
            is_scalar = parameter.role is Role.VALUE and operand.kind is Kind.SCALAR
        else:
            is_scalar = side == lone_scalar(a, b)
        if is_scalar and operand.dtype not in operator.scalar_dtypes[platform]:
            return ResolvedDtypes(Fault.SCALAR_DTYPE, side)
        if not is_scalar and operand.dtype not in parameter.dtypes[platform]:
            return ResolvedDtypes(Fault.TENSOR_DTYPE, side)
    return ResolvedDtypes()


def _why_no_compute_dtype(operator: Operator, platform: Platform, a: Input, b: Input) -> Fault:
    scalar_side = lone_scalar(a, b)
    if scalar_side is None or not operator.is_bitwise:
        return Fault.UNSIGNED_MIX
    scalar, tensor = (a, b) if scalar_side == 0 else (b, a)
    if scalar.dtype in FLOATS:
        return Fault.FLOAT_SCALAR
    follows_or = operator.promotion_on(platform) is promotion.bitwise_or_before_950
    if follows_or and tensor.dtype in promotion.WITHOUT_SCALAR_FORM:
        return Fault.NO_SCALAR_FORM
    return Fault.UNSIGNED_MIX


def _fill_rule(platform: Platform, filled: Input, value: Input) -> ScalarRule:
    """On a chip, the host converts a scalar, and a Cast converts a tensor."""
    if filled.dtype != BOOL:
        return ScalarRule.FIT_RANGE if platform is HOST else ScalarRule.WRAP
    if platform is not HOST and value.kind is Kind.SCALAR:
        return ScalarRule.NOT_TINY
    return ScalarRule.NOT_ZERO


def _scalar_rule(
    operator: Operator, platform: Platform, a: Input, b: Input, promoted: DType
) -> ScalarRule:
    if Role.TRUTH in operator.roles:
        return ScalarRule.NOT_ZERO
    if Role.VALUE in operator.roles:
        return _fill_rule(platform, a, b)
    if operator.selects:
        return ScalarRule.FIT_RANGE
    # Host never wraps an integer scalar to compare it, and loses none of its bits.
    if platform is not HOST or not {a.dtype, b.dtype}.issubset(BOOL_AND_INTEGERS):
        return ScalarRule.WRAP
    if lone_scalar(a, b) is not None:
        return ScalarRule.BY_VALUE if operator.compares else ScalarRule.FIT_WIDTH
    if a.kind is Kind.SCALAR and operator.compares and promoted == NO_DTYPE:
        return ScalarRule.BY_VALUE  # of two scalars, the second
    return ScalarRule.WRAP


def _out_dtypes(operator: Operator, platform: Platform, result: DType) -> DTypes:
    if operator.result is not None:  # a truth value or a count, which every listed dtype takes
        return ALL
    if "dtype" not in operator.keywords:  # such an operator never casts its result
        return (result,)
    if result in FLOATS:
        return (*FLOATS, *COMPLEX)
    if operator.is_bitwise and result != BOOL:
        return tuple(dtype for dtype in ALL if dtype != BOOL)
    if operator.selects and result == BOOL and platform is not HOST:
        return (BOOL,)  # SWhere moves bools as int8, with no Cast after it
    return ALL


def resolve_dtypes(
    operator: Operator,
    platform: Platform,
    a: Input,
    b: Input,
    value: ValueClass = ValueClass.ANY_VALUE,
) -> ResolvedDtypes:
    """The dtypes that a call computes in and gives, or the fault in its inputs' dtypes."""
    checked = _check_inputs(operator, platform, a, b)
    if checked.fault is not Fault.NO_FAULT:
        return checked
    compute = promote_inputs(operator, platform, a, b, value)
    scalar_rule = _scalar_rule(operator, platform, a, b, compute)
    if compute == NO_DTYPE:
        if scalar_rule is not ScalarRule.BY_VALUE:
            return ResolvedDtypes(_why_no_compute_dtype(operator, platform, a, b), culprit=1)
        compute = a.dtype
    if operator.compares and compute == BOOL:
        compute = U8  # bool compares as uint8, in which any non-zero byte counts as 1
    result = compute if operator.result is None else operator.result
    return ResolvedDtypes(
        compute=compute,
        result=result,
        scalar_rule=scalar_rule,
        out_dtypes=_out_dtypes(operator, platform, result),
    )
