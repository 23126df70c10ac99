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

INNER_NULLPTR = 561103  # what a first phase gives when one of its own steps fails
ANY = frozenset(ALL)  # also where the source does not check


class EntryPoint(NamedTuple):
    """Such as aclnnLtTensor. Its in-place form is the same, with `self` as `out`."""

    self: DTypes = ANY
    other: DTypes = ANY  # the second tensor, or the scalar
    compute: DTypes = ANY  # checked after promotion, before bool is replaced
    out: DTypes = ANY
    bool_as: DType = BOOL  # what a bool compute dtype is replaced with


# These return success for an empty input before they check anything else.
SKIP_CHECKS_IF_EMPTY = ("LeTensor", "NeTensor")
REFUSE_PRIVATE_FORMATS = ("BitwiseAndTensor", "BitwiseAndScalar")


def null_status(entry_point: str, chip: Platform) -> int:
    """For a null argument."""
    if entry_point == "LtScalar" and chip.family is not Family.A950:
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

    real_950 = on_950(real, before=ANY)
    return {
        "LtTensor": EntryPoint(self=real, other=real, compute=real, out=out(real), bool_as=U8),
        "LtScalar": EntryPoint(self=real, other=real_950, compute=real, out=out(real), bool_as=U8),
        "LeTensor": EntryPoint(self=le, other=le, out=out(le), bool_as=F32),
        "LeScalar": EntryPoint(self=le, other=le, out=out(le), bool_as=BOOL if is_950 else F32),
        "GtTensor": EntryPoint(self=lenient, other=lenient, compute=real, out=gt_out, bool_as=I8),
        "GtScalar": EntryPoint(self=real, other=real, out=gt_out, bool_as=I8),
        "GeTensor": EntryPoint(compute=real, bool_as=I8),
        "GeScalar": EntryPoint(self=real_950, compute=real, bool_as=I8),
        "EqTensor": EntryPoint(self=eq_tensor, other=eq_tensor, compute=eq, out=out(eq)),
        "EqScalar": EntryPoint(self=eq_scalar, other=eq_scalar, out=out(eq_scalar)),
        "NeTensor": EntryPoint(self=ne, other=ne, out=out(ne)),
        "NeScalar": EntryPoint(self=ne, other=ne, out=out(ne)),
        # A bitwise `out` may be bool only if the compute dtype is.
        "BitwiseOrTensor": EntryPoint(self=integers, other=integers),
        "BitwiseOrScalar": EntryPoint(self=or_scalar, other=or_scalar),
        "BitwiseAndTensor": EntryPoint(self=bitwise, other=bitwise),
        "BitwiseAndScalar": EntryPoint(self=bitwise, other=bitwise),
    }
