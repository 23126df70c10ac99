"""Resolves a call's dtypes on a platform. The core's rule table holds every answer from here."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from .dtypes import BOOL, BOOL_AND_INTEGERS, INPUTS, NO_DTYPE, U8, DType
from .faults import Fault
from .operators import BY_NAME, Operator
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
    """What becomes of an integer scalar that the compute dtype cannot hold."""

    WRAP = 0
    BY_VALUE = 1  # it compares as the number that it is
    FIT_WIDTH = 2  # it is refused, unless it fits the same width with the other signedness


class ResolvedDtypes(NamedTuple):
    fault: Fault = Fault.NO_FAULT
    culprit: int = 0  # the input at fault: 0 for a, 1 for b
    compute: DType = NO_DTYPE
    result: DType = NO_DTYPE  # of a new result
    scalar_rule: ScalarRule = ScalarRule.WRAP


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
    scalar_side = lone_scalar(a, b)
    if scalar_side is not None:
        scalar, tensor = (a, b) if scalar_side == 0 else (b, a)
        promotion = ruling_operator(operator, a, b).scalar_promotion(platform)
        return promotion(tensor.dtype, scalar.dtype, value)
    if platform.family is Family.A950 and operator.compares and a.kind is not b.kind:
        leader, zero_d = (a, b) if b.kind is Kind.ZERO_D else (b, a)
        return promote_with_zero_d(leader.dtype, zero_d.dtype)
    return promote(a.dtype, b.dtype)


def _check_inputs(operator: Operator, platform: Platform, a: Input, b: Input) -> ResolvedDtypes:
    taken = ruling_operator(operator, a, b).input_dtypes(platform)
    if not taken:
        return ResolvedDtypes(Fault.UNLISTED_OPERATOR)
    scalar_side = lone_scalar(a, b)
    for side, operand in enumerate((a, b)):
        if side == scalar_side and operand.dtype not in platform.available(INPUTS):
            return ResolvedDtypes(Fault.SCALAR_DTYPE, side)
        if side != scalar_side and operand.dtype not in taken:
            return ResolvedDtypes(Fault.TENSOR_DTYPE, side)
    return ResolvedDtypes()


def _scalar_rule(
    operator: Operator, platform: Platform, a: Input, b: Input, promoted: DType
) -> ScalarRule:
    """Host never wraps an integer scalar to compare it, and loses none of its bits."""
    if platform is not HOST or not {a.dtype, b.dtype}.issubset(BOOL_AND_INTEGERS):
        return ScalarRule.WRAP
    if lone_scalar(a, b) is not None:
        return ScalarRule.BY_VALUE if operator.compares else ScalarRule.FIT_WIDTH
    if a.kind is Kind.SCALAR and operator.compares and promoted == NO_DTYPE:
        return ScalarRule.BY_VALUE  # of two scalars, the second
    return ScalarRule.WRAP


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
            return ResolvedDtypes(Fault.NO_COMPUTE_DTYPE)
        compute = a.dtype
    if not operator.compares:
        return ResolvedDtypes(compute=compute, result=compute, scalar_rule=scalar_rule)
    if compute == BOOL:  # bool compares as uint8, in which any non-zero byte counts as 1
        compute = U8
    return ResolvedDtypes(compute=compute, result=BOOL, scalar_rule=scalar_rule)
