"""The operators: one row each. Every interface, table, header and stub is made from these rows."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from . import promotion
from .dtypes import (
    BF16,
    BOOL,
    BOOL_AND_INTEGERS,
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    INPUTS,
    U8,
    U16,
    U32,
    U64,
    DType,
)
from .platforms import Family, Platform
from .promotion import ScalarPromotion


class Operation(IntEnum):
    """What a kernel does to a pair of elements."""

    LESS = 0
    LESS_EQUAL = 1
    EQUAL = 2
    NOT_EQUAL = 3
    OR = 4
    AND = 5


COMPARISONS = (Operation.LESS, Operation.LESS_EQUAL, Operation.EQUAL, Operation.NOT_EQUAL)


class Operator(NamedTuple):
    name: str  # of the one-call function
    cann_name: str
    symbol: str
    operation: Operation
    mirror: str  # the operator whose rules apply when the scalar is on the left
    dtypes: Mapping[Family, tuple[DType, ...]]  # that it takes as tensors
    unlisted_on: tuple[str, ...]  # the chips for which CANN's documents do not list it
    scalar_before_950: ScalarPromotion
    # a > b runs as b < a. Negating an ordering instead would be wrong for NaN.
    swaps_operands: bool = False

    @property
    def compares(self) -> bool:
        return self.operation in COMPARISONS

    def input_dtypes(self, platform: Platform) -> tuple[DType, ...]:
        """The tensor dtypes that it takes there: none if it is not listed."""
        if platform.name in self.unlisted_on:
            return ()
        return self.dtypes[platform.family]

    def scalar_promotion(self, platform: Platform) -> ScalarPromotion:
        if platform.family in (Family.A2, Family.OLD):
            return self.scalar_before_950
        if not self.compares:
            return promotion.bitwise_on_host_and_950
        if platform.family is Family.A950:
            return promotion.compare_on_950
        return promotion.compare_on_host


def _by_family(
    base: tuple[DType, ...],
    *,
    old: tuple[DType, ...],
    a2: tuple[DType, ...],
    a950: tuple[DType, ...],
    host: tuple[DType, ...] = INPUTS,
) -> dict[Family, tuple[DType, ...]]:
    """Each family takes `base` and its own additions."""
    added = {Family.OLD: old, Family.A2: a2, Family.A950: a950, Family.HOST: host}
    return {
        family: tuple(dtype for dtype in INPUTS if dtype in base or dtype in extra)
        for family, extra in added.items()
    }


COMMON = (BOOL, I8, U8, I16, I32, I64, F16, F32, F64)  # every comparison takes these everywhere
_ORDERING = _by_family((*COMMON, U16, U32, U64), old=(), a2=(BF16,), a950=(BF16,))

OPERATORS = (  # the core knows an operator by its index here
    Operator(
        name="lt",
        cann_name="Lt",
        symbol="<",
        operation=Operation.LESS,
        mirror="gt",
        dtypes=_ORDERING,
        unlisted_on=("Ascend310P",),
        scalar_before_950=promotion.less_before_950,
    ),
    Operator(
        name="le",
        cann_name="Le",
        symbol="<=",
        operation=Operation.LESS_EQUAL,
        mirror="ge",
        dtypes=_by_family((*COMMON, U16), old=(), a2=(BF16,), a950=(BF16, U64)),
        unlisted_on=("Ascend310B",),
        scalar_before_950=promotion.less_equal_before_950,
    ),
    Operator(
        name="gt",
        cann_name="Gt",
        symbol=">",
        operation=Operation.LESS,
        swaps_operands=True,
        mirror="lt",
        dtypes=_ORDERING,
        unlisted_on=("Ascend310B",),
        scalar_before_950=promotion.greater_before_950,
    ),
    Operator(
        name="ge",
        cann_name="Ge",
        symbol=">=",
        operation=Operation.LESS_EQUAL,
        swaps_operands=True,
        mirror="le",
        dtypes=_ORDERING,
        unlisted_on=("Ascend310B",),
        scalar_before_950=promotion.greater_before_950,
    ),
    Operator(
        name="eq",
        cann_name="Eq",
        symbol="==",
        operation=Operation.EQUAL,
        mirror="eq",
        dtypes=_by_family(COMMON, old=(U32, U64), a2=(BF16,), a950=(BF16, U64)),
        unlisted_on=("Ascend310B",),
        scalar_before_950=promotion.equal_before_950,
    ),
    Operator(
        name="ne",
        cann_name="Ne",
        symbol="!=",
        operation=Operation.NOT_EQUAL,
        mirror="ne",
        dtypes=_by_family(COMMON, old=(), a2=(BF16,), a950=(BF16, U64)),
        unlisted_on=("Ascend310B",),
        scalar_before_950=promotion.not_equal_before_950,
    ),
    Operator(
        name="bitwise_or",
        cann_name="BitwiseOr",
        symbol="|",
        operation=Operation.OR,
        mirror="bitwise_or",
        dtypes=dict.fromkeys(Family, BOOL_AND_INTEGERS),
        unlisted_on=("Ascend310B",),
        scalar_before_950=promotion.bitwise_or_before_950,
    ),
    Operator(
        name="bitwise_and",
        cann_name="BitwiseAnd",
        symbol="&",
        operation=Operation.AND,
        mirror="bitwise_and",
        dtypes=_by_family(
            (BOOL, I8, U8, I16, U16, I32, I64), old=(), a2=(), a950=(), host=(U32, U64)
        ),
        unlisted_on=("Ascend310B",),
        scalar_before_950=promotion.bitwise_and_before_950,
    ),
)

BY_NAME = {operator.name: operator for operator in OPERATORS}
