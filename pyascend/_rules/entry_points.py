"""The dtypes that CANN's source checks at each entry point. Complex inputs are not modelled.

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
    F32,
    I8,
    U8,
    U16,
    U32,
    U64,
    WIDE_UNSIGNED,
    DType,
)
from .operators import COMMON
from .platforms import Family, Platform

DTypes = frozenset[DType]

ANY = frozenset(ALL)  # also where the source does not check


class EntryPoint(NamedTuple):
    """Such as aclnnLtTensor. Its in-place form is the same, with `self` as `out`."""

    self: DTypes
    other: DTypes  # the second tensor, or the scalar
    compute: DTypes  # checked after promotion, before bool is replaced
    out: DTypes
    bool_computes_as: DType


# These return success for an empty input before they check anything else.
SKIP_CHECKS_IF_EMPTY = ("LeTensor", "NeTensor")
REFUSE_PRIVATE_FORMATS = ("BitwiseAndTensor", "BitwiseAndScalar")


def null_status(entry_point: str, chip: Platform) -> int:
    """For a null argument."""
    if entry_point == "LtScalar" and chip.family is not Family.A950:
        return 561103  # ACLNN_ERR_INNER_NULLPTR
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
    unchecked = ANY - {BF16} if chip.name == "Ascend910" else ANY
    eq_tensor = on_950(eq, before=unchecked)
    gt_out = real.union(COMPLEX)
    integers = frozenset(BOOL_AND_INTEGERS)
    bitwise = integers - {U32, U64}
    or_scalar = on_950(integers, before=bitwise)

    def out(before_950: DTypes) -> DTypes:
        return on_950(ANY, before=before_950)

    return {
        # The columns are self, other, compute, out, and what bool computes as.
        "LtTensor": EntryPoint(real, real, real, out(real), U8),
        "LtScalar": EntryPoint(real, on_950(real, before=ANY), real, out(real), U8),
        "LeTensor": EntryPoint(le, le, ANY, out(le), F32),
        "LeScalar": EntryPoint(le, le, ANY, out(le), BOOL if is_950 else F32),
        "GtTensor": EntryPoint(unchecked, unchecked, real, gt_out, I8),
        "GtScalar": EntryPoint(real, real, ANY, gt_out, I8),
        "GeTensor": EntryPoint(ANY, ANY, real, ANY, I8),
        "GeScalar": EntryPoint(on_950(real, before=ANY), ANY, real, ANY, I8),
        "EqTensor": EntryPoint(eq_tensor, eq_tensor, eq, out(eq), BOOL),
        "EqScalar": EntryPoint(eq_scalar, eq_scalar, ANY, out(eq_scalar), BOOL),
        "NeTensor": EntryPoint(ne, ne, ANY, out(ne), BOOL),
        "NeScalar": EntryPoint(ne, ne, ANY, out(ne), BOOL),
        # A bitwise `out` may be bool only if the compute dtype is.
        "BitwiseOrTensor": EntryPoint(integers, integers, ANY, ANY, BOOL),
        "BitwiseOrScalar": EntryPoint(or_scalar, or_scalar, ANY, ANY, BOOL),
        "BitwiseAndTensor": EntryPoint(bitwise, bitwise, ANY, ANY, BOOL),
        "BitwiseAndScalar": EntryPoint(bitwise, bitwise, ANY, ANY, BOOL),
    }
