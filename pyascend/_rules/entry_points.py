"""The dtypes that CANN's source checks at each entry point.

A verdict follows these. pyascend's own calls follow CANN's documents instead: see operators.py.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from .dtypes import (
    ALL,
    BF16,
    BOOL,
    BOOL_AND_INTEGERS,
    COMPLEX,
    F16,
    F32,
    I8,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    WIDE_UNSIGNED,
    DType,
)
from .operators import COMMON, Operation, Operator, Parameter, Role
from .platforms import Family, Platform

DTypes = frozenset[DType]

INNER_NULLPTR = 561103  # what a first phase gives when one of its own steps fails
ANY = frozenset(ALL)  # also where the source does not check


# A plain conversion. It has a verdict, but pyascend has no such call.
CAST = Operator(
    "cast", "Cast", "{0}", Operation.COPY, (Parameter("a", Role.PROMOTED, {}),), has_in_place=False
)


class EntryPoint(NamedTuple):
    """Such as aclnnLtTensor. Its in-place form is the same, with its first input as `out`."""

    inputs: tuple[DTypes, ...]
    compute: DTypes = ANY  # checked after promotion, before bool is replaced
    out: DTypes | None = ANY  # None for exactly the result's
    bool_as: DType = BOOL  # what a bool compute dtype is replaced with


# These return success for an empty input before they check anything else.
SKIP_CHECKS_IF_EMPTY = ("LeTensor", "NeTensor")
REFUSE_PRIVATE_FORMATS = ("BitwiseAndTensor", "BitwiseAndScalar", "BitwiseNot", "All")

# These make their inputs contiguous, in this order, before they cast any.
CONTIGUOUS_FIRST = {
    "SWhere": (1, 0, 2),
    "LogicalOr": (0, 1),
    "BitwiseXorTensor": (0, 1),
}

# The chips that CANN's documents omit, for the entry points that pyascend takes there all the same.
UNLISTED_CHIPS = {
    **dict.fromkeys(
        (
            *("BitwiseXorTensor", "BitwiseXorScalar", "BitwiseNot", "SWhere", "MaskedFillScalar"),
            *("LogicalAnd", "LogicalOr", "LogicalXor", "LogicalNot"),
        ),
        ("Ascend310B",),
    ),
    "MaskedFillTensor": ("Ascend310B", "Ascend310P"),
}


def null_status(entry_point: str, chip: Platform) -> int:
    """For a null argument."""
    is_old_lt = entry_point == "LtScalar" and chip.family is not Family.A950
    if is_old_lt or entry_point == "BitwiseNot":
        return INNER_NULLPTR
    return 161001


@cache
def entry_points(chip: Platform) -> dict[str, EntryPoint]:
    """By their names without "aclnn"."""
    is_950 = chip.family is Family.A950

    def on_950(there: DTypes, *, before: DTypes) -> DTypes:
        return there if is_950 else before

    def common_and(*extra: DType) -> DTypes:
        return frozenset(chip.available((*COMMON, *extra)))

    real = common_and(BF16, *WIDE_UNSIGNED)
    le = on_950(common_and(BF16, U16, U64), before=common_and(BF16, U16))
    ne = on_950(common_and(BF16, U64, *COMPLEX), before=common_and(BF16, *COMPLEX))
    eq_on_a2 = frozenset((*COMMON, BF16, *COMPLEX))
    eq = {
        Family.OLD: common_and(U32, U64, *COMPLEX),
        Family.A2: eq_on_a2,
        Family.A950: eq_on_a2 | {U64},
    }[chip.family]
    eq_scalar = eq_on_a2 if chip.name in ("Ascend310B", "Ascend310P") else eq
    lenient = ANY - {BF16} if chip.name == "Ascend910" else ANY
    eq_tensor = on_950(eq, before=lenient)
    gt_out = real.union(COMPLEX)
    integers = frozenset(BOOL_AND_INTEGERS)
    bitwise = integers - {U32, U64}
    or_scalar = on_950(integers, before=bitwise)

    def out(before_950: DTypes) -> DTypes:
        return on_950(ANY, before=before_950)

    invertible = on_950(integers, before=integers.difference(WIDE_UNSIGNED))
    logical = common_and(BF16, *COMPLEX)
    logical_not = frozenset((*COMMON, BF16))
    filled = frozenset((BOOL, I8, I32, I64, F16, F32, BF16))
    fillable = frozenset(chip.available(filled))
    only_bool, bool_or_u8 = frozenset([BOOL]), frozenset((BOOL, U8))
    real_950 = on_950(real, before=ANY)
    return {
        "LtTensor": EntryPoint((real, real), compute=real, out=out(real), bool_as=U8),
        "LtScalar": EntryPoint((real, real_950), compute=real, out=out(real), bool_as=U8),
        "LeTensor": EntryPoint((le, le), out=out(le), bool_as=F32),
        "LeScalar": EntryPoint((le, le), out=out(le), bool_as=BOOL if is_950 else F32),
        "GtTensor": EntryPoint((lenient, lenient), compute=real, out=gt_out, bool_as=I8),
        "GtScalar": EntryPoint((real, real), out=gt_out, bool_as=I8),
        "GeTensor": EntryPoint((ANY, ANY), compute=real, bool_as=I8),
        "GeScalar": EntryPoint((real_950, ANY), compute=real, bool_as=I8),
        "EqTensor": EntryPoint((eq_tensor, eq_tensor), compute=eq, out=out(eq)),
        "EqScalar": EntryPoint((eq_scalar, eq_scalar), out=out(eq_scalar)),
        "NeTensor": EntryPoint((ne, ne), out=out(ne)),
        "NeScalar": EntryPoint((ne, ne), out=out(ne)),
        # A bitwise `out` may be bool only if the compute dtype is.
        "BitwiseOrTensor": EntryPoint((integers, integers)),
        "BitwiseOrScalar": EntryPoint((or_scalar, or_scalar)),
        "BitwiseAndTensor": EntryPoint((bitwise, bitwise)),
        "BitwiseAndScalar": EntryPoint((bitwise, bitwise)),
        "BitwiseXorTensor": EntryPoint((invertible, invertible)),
        "BitwiseXorScalar": EntryPoint((invertible, invertible)),
        "BitwiseNot": EntryPoint((invertible,), out=None),
        "LogicalAnd": EntryPoint((logical | {BF16}, logical | {BF16})),
        "LogicalOr": EntryPoint((logical, logical), out=out(logical)),
        "LogicalXor": EntryPoint((logical, logical), out=logical),
        "LogicalNot": EntryPoint((logical_not,), out=logical_not),
        "SWhere": EntryPoint((bool_or_u8, lenient, lenient), out=lenient, bool_as=I8),
        "MaskedFillScalar": EntryPoint((fillable, only_bool, ANY), out=None),
        "MaskedFillTensor": EntryPoint((fillable, only_bool, filled), out=None),
        "Any": EntryPoint((common_and(BF16),), out=bool_or_u8),
        "All": EntryPoint((common_and(BF16),), out=bool_or_u8),
        "Cast": EntryPoint((ANY,)),
    }
