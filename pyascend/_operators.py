"""The operators: one row each. Every interface, table and stub is made from these rows."""

from __future__ import annotations

from typing import NamedTuple

from pyascend import _promotion as rule
from pyascend._dtypes import BF16, FLOATS, INPUTS, U16, U32, U64, WIDE_UNSIGNED, DType
from pyascend._platforms import Family, Platform
from pyascend._promotion import WithScalar


class Operator(NamedTuple):
    name: str  # of the one-call function
    cann_name: str
    symbol: str
    kernel: str  # an Operation in src/kernels/table.pxd
    mirror: str  # the operator whose rules apply when the scalar is on the left
    # What it takes besides COMMON and bf16, on the old chips, on A2 and on the 950.
    unsigned: tuple[tuple[DType, ...], tuple[DType, ...], tuple[DType, ...]]
    missing_on: tuple[str, ...]
    scalar_before_950: WithScalar
    swaps_operands: bool = False  # for its kernel; never negate an ordering, as NaN breaks that
    compares: bool = True

    def input_dtypes(self, platform: Platform) -> tuple[DType, ...]:
        """The tensor dtypes that it takes there: none if the platform lacks it."""
        if platform.name in self.missing_on:
            return ()
        old, a2, a950 = self.unsigned
        extra = {Family.OLD: old, Family.A2: a2, Family.A950: a950, Family.HOST: WIDE_UNSIGNED}
        taken = (*COMMON, *extra[platform.family], *([BF16] if platform.has_bf16 else []))
        return tuple(d for d in INPUTS if d in taken and (self.compares or d not in FLOATS))

    def with_scalar(self, platform: Platform) -> WithScalar:
        if platform.family is Family.HOST:
            return rule.compare_on_host if self.compares else rule.bitwise_on_host
        if platform.family is Family.A950:
            return rule.compare_on_950 if self.compares else rule.bitwise_on_950
        return self.scalar_before_950


COMMON = tuple(d for d in INPUTS if d not in (*WIDE_UNSIGNED, BF16))
_EVERYWHERE = (WIDE_UNSIGNED, WIDE_UNSIGNED, WIDE_UNSIGNED)
_310B, _310P = "Ascend310B", "Ascend310P"

# fmt: off
OPERATORS = (
    Operator("lt", "Lt", "<", "LESS", "gt",
             _EVERYWHERE, (_310P,), rule.less_before_950),
    Operator("le", "Le", "<=", "LESS_EQUAL", "ge",
             ((U16,), (U16,), (U16, U64)), (_310B,), rule.less_equal_before_950),
    Operator("gt", "Gt", ">", "LESS", "lt",
             _EVERYWHERE, (_310B,), rule.greater_before_950, swaps_operands=True),
    Operator("ge", "Ge", ">=", "LESS_EQUAL", "le",
             _EVERYWHERE, (_310B,), rule.greater_before_950, swaps_operands=True),
    Operator("eq", "Eq", "==", "EQUAL", "eq",
             ((U32, U64), (), (U64,)), (_310B, _310P), rule.equal_before_950),
    Operator("ne", "Ne", "!=", "NOT_EQUAL", "ne",
             ((), (), (U64,)), (_310B, _310P), rule.not_equal_before_950),
    Operator("bitwise_or", "BitwiseOr", "|", "OR", "bitwise_or",
             _EVERYWHERE, (_310B,), rule.bitwise_before_950, compares=False),
)
# fmt: on

BY_NAME = {operator.name: operator for operator in OPERATORS}
