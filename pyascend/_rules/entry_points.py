"""What CANN's source checks at each entry point, and where one departs from the usual stages.

A verdict follows these. pyascend's own calls follow CANN's documents instead: see operators.py.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from . import filter_kernels
from .constants import aclnnStatus
from .dtypes import (
    ALL,
    BF16,
    BOOL,
    BOOL_AND_INTEGERS,
    C64,
    COMPLEX,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    INPUTS,
    U8,
    U16,
    U32,
    U64,
    WIDE_UNSIGNED,
    DType,
)
from .filter_kernels import FilterCall
from .loops import Operation
from .operators import BY_NAME, COMMON, OPERATORS, Operator, Parameter, Role
from .platforms import CHIPS, Family, Platform
from .units import Stage

DTypes = frozenset[DType]


class InnerStatus(IntEnum):
    """What a first phase gives when one of its own steps fails. pyascend's calls never do."""

    ACLNN_ERR_INNER_TILING_ERROR = 561002
    ACLNN_ERR_INNER_FIND_KERNEL_ERROR = 561003
    ACLNN_ERR_INNER_NULLPTR = 561103


BAD_TILING, NO_KERNEL, INNER_NULLPTR = InnerStatus

ANY = frozenset(ALL)  # also where the source does not check
_BOOL, _BOOL_OR_U8 = frozenset([BOOL]), frozenset((BOOL, U8))
_310B, _310P, _910 = ("Ascend310B",), ("Ascend310P",), ("Ascend910",)

# A plain conversion. It has a verdict, but pyascend has no such call.
CAST = Operator(
    "cast", "Cast", "{0}", Operation.COPY, (Parameter("a", Role.PROMOTED, {}),), has_in_place=False
)
# It broadcasts into `out`, so its shapes must pass as those of this operator's two inputs.
CAST_BROADCASTS_AS = BY_NAME["logical_or"]
# For a mask of the leading axes, torch_npu runs this first, and then indexes by the hits.
FINDS_HITS = BY_NAME["nonzero"]

# An operator without a platform has no entry point in CANN.
ON_CHIPS = (*(operator for operator in OPERATORS if "platform" in operator.keywords), CAST)


class EntryPoint(NamedTuple):
    """Such as aclnnLtTensor. Its in-place form is the same, with its first input as `out`."""

    name: str  # without "aclnn" or "Inplace"

    # ---- Dtypes ----
    inputs: tuple[DTypes | None, ...]  # None for exactly the first input's, if it is a tensor
    compute: DTypes = ANY  # checked after promotion, before bool is replaced
    out: DTypes | None = ANY  # None for exactly the result's
    bool_as: DType = BOOL  # what a bool compute dtype is replaced with
    computes_in_out_dtype: bool = False
    # Inputs that count as truth values are cast to bool, unless they all have one of these dtypes.
    # Each leads to the dtype of the kernel's result.
    reads_uncast: Mapping[DType, DType] = {}

    # ---- Checks ----
    null_status: IntEnum = aclnnStatus.ACLNN_ERR_PARAM_NULLPTR
    rank_status: IntEnum = aclnnStatus.ACLNN_ERR_PARAM_INVALID  # for too high a rank
    has_kernel: bool = True  # on this chip
    is_in_place_only: bool = False  # so a call with another result first copies its input there
    skips_checks_if_empty: bool = False
    refuses_private_inputs: bool = False  # of a private format
    refuses_private_out: bool = False
    takes_any_rank: bool = False  # if its tensors are contiguous
    max_complex_rank: int | None = None
    max_axis_size: int | None = None
    checks_only_leading_sizes: bool = False  # of the broadcast shape, against those of `out`
    # It checks neither that there is a compute dtype nor that a bool result goes into a bool
    # `out`. Either fault makes one of its own steps fail.
    fails_late: bool = False
    kernel_minimums: Mapping[str, float] = {}  # of attributes; a lower one makes a step fail too

    # ---- Stages ----
    contiguous_first: tuple[int, ...] = ()  # the inputs to make contiguous before any is cast
    reads_strides: bool = False  # of an input in the compute dtype, if it runs on the AI Core
    reads_ordered_gaps: bool = False  # only such an input is read uncast, and then as it lies
    casts_scalar: bool = False  # on the device, whereas the others leave that to the host
    reduces_complex_parts: bool = False  # to find the truth of a complex input
    kernels: Callable[[FilterCall], Iterator[Stage]] | None = None  # where one is not enough
    hit_limit: Callable[[FilterCall], int | None] | None = None  # above it, the AICPU takes over

    # ---- Hazards ----
    unlisted_on: tuple[str, ...] = ()  # omitted by CANN's documents, besides the operator's own
    may_fail_above_five_axes: bool = False  # on the AICPU
    may_miss_infinity: bool = False
    reported_failure: str | None = None  # of a call with no scalar

    @property
    def label(self) -> str:
        return f"aclnn{'Inplace' if self.is_in_place_only else ''}{self.name}"


def _common(chip: Platform, *extra: DType) -> DTypes:
    return frozenset(chip.available((*COMMON, BF16, *extra)))


def _unchecked(chip: Platform) -> DTypes:
    """Where only the Ascend910 is asked whether it has bf16."""
    return ANY - {BF16} if chip.name in _910 else ANY


def _orderings(chip: Platform) -> Iterator[EntryPoint]:
    is_950 = chip.family is Family.A950
    real = _common(chip, *WIDE_UNSIGNED)
    real_on_950, lt_out = (real, ANY) if is_950 else (ANY, real)
    yield EntryPoint("LtTensor", (real, real), real, lt_out, bool_as=U8)
    lt = EntryPoint("LtScalar", (real, real_on_950), real, lt_out, bool_as=U8)
    yield lt if is_950 else lt._replace(null_status=INNER_NULLPTR, casts_scalar=True)

    listed = _common(chip, U16, U64) if is_950 else _common(chip, U16)
    out = ANY if is_950 else listed
    le = EntryPoint("LeTensor", (listed, listed), out=out, may_fail_above_five_axes=True)
    yield le._replace(bool_as=F32, skips_checks_if_empty=True)
    yield le._replace(name="LeScalar", bool_as=BOOL if is_950 else F32)

    out = real.union(COMPLEX)
    yield EntryPoint("GtTensor", (_unchecked(chip),) * 2, real, out, bool_as=I8)
    yield EntryPoint("GtScalar", (real, real), out=out, bool_as=I8, reads_strides=is_950)
    yield EntryPoint("GeTensor", (ANY, ANY), real, bool_as=I8, reads_strides=is_950)
    yield EntryPoint("GeScalar", (real_on_950, ANY), real, bool_as=I8)


def _equalities(chip: Platform) -> Iterator[EntryPoint]:
    is_950 = chip.family is Family.A950
    ne = _common(chip, U64, *COMPLEX) if is_950 else _common(chip, *COMPLEX)
    eq = ne | {U32, U64} if chip.family is Family.OLD else ne
    tensors = eq if is_950 else _unchecked(chip)
    yield EntryPoint("EqTensor", (tensors, tensors), eq, ANY if is_950 else eq)
    if chip.name in (*_310B, *_310P):  # whose EqScalar uses A2's list
        eq = ne | {BF16}
    yield EntryPoint("EqScalar", (eq, eq), out=ANY if is_950 else eq, may_miss_infinity=True)
    yield EntryPoint("NeTensor", (ne, ne), out=ANY if is_950 else ne, skips_checks_if_empty=True)
    yield EntryPoint("NeScalar", (ne, ne), out=ANY if is_950 else ne)


def _bitwise(chip: Platform) -> Iterator[EntryPoint]:
    """Their `out` may be bool only if the compute dtype is."""
    is_950 = chip.family is Family.A950
    integers = frozenset(BOOL_AND_INTEGERS)
    narrow = integers - {U32, U64}
    invertible = integers if is_950 else integers.difference(WIDE_UNSIGNED)

    def pair(name: str, listed: DTypes) -> EntryPoint:
        return EntryPoint(name, (listed, listed), may_fail_above_five_axes=True)

    yield pair("BitwiseOrTensor", integers)
    yield pair("BitwiseOrScalar", integers if is_950 else narrow)
    for name in ("BitwiseAndTensor", "BitwiseAndScalar"):
        yield pair(name, narrow)._replace(refuses_private_inputs=True, refuses_private_out=True)
    yield pair("BitwiseXorTensor", invertible)._replace(contiguous_first=(0, 1), unlisted_on=_310B)
    yield pair("BitwiseXorScalar", invertible)._replace(unlisted_on=_310B)
    yield EntryPoint(
        "BitwiseNot",
        (invertible,),
        out=None,
        null_status=INNER_NULLPTR,
        refuses_private_inputs=True,
        refuses_private_out=True,
        unlisted_on=_310B,
    )


def _giving(result: DType, dtypes: Iterable[DType]) -> dict[DType, DType]:
    return dict.fromkeys(dtypes, result)


def _logical(chip: Platform) -> Iterator[EntryPoint]:
    is_950 = chip.family is Family.A950
    listed, with_bf16 = _common(chip, *COMPLEX), frozenset((*COMMON, BF16))
    yield EntryPoint("LogicalAnd", (listed | {BF16},) * 2, unlisted_on=_310B)
    yield EntryPoint(
        "LogicalOr",
        (listed, listed),
        out=ANY if is_950 else listed,
        reads_uncast=_giving(BOOL, set(INPUTS) - {F64} if is_950 else ()),
        contiguous_first=(0, 1),
        unlisted_on=_310B,
    )
    yield EntryPoint(
        "LogicalXor",
        (listed, listed),
        out=listed,
        max_complex_rank=7,
        reduces_complex_parts=chip.family is Family.A2,
        unlisted_on=_310B,
    )
    yield EntryPoint(
        "LogicalNot", (with_bf16,), out=with_bf16, takes_any_rank=True, unlisted_on=_310B
    )


def _reductions(chip: Platform) -> Iterator[EntryPoint]:
    uncast = {F16: F16, BF16: F32, F32: F32} if chip.family is Family.A2 else {}
    any_of = EntryPoint("Any", (_common(chip),), out=_BOOL_OR_U8, reads_uncast=uncast)
    all_of = any_of._replace(name="All", refuses_private_inputs=True)
    if chip.family is Family.A950:
        any_of = any_of._replace(reads_uncast={F32: BOOL}, reads_ordered_gaps=True)
        all_of = all_of._replace(reads_uncast=_giving(BOOL, (F16, BF16, F32)))
    yield from (any_of, all_of)


def _selections(chip: Platform) -> Iterator[EntryPoint]:
    report = "One public report has SWhere failing with 561000 on this chip."
    yield EntryPoint(
        "SWhere",
        (_BOOL_OR_U8, _unchecked(chip), _unchecked(chip)),
        out=_unchecked(chip),
        bool_as=I8,
        fails_late=True,
        contiguous_first=(1, 0, 2),
        unlisted_on=_310B,
        reported_failure=report if chip.name in _310B else None,
    )
    values = frozenset((BOOL, I8, I32, I64, F16, F32, BF16))
    filled = frozenset(chip.available(values))
    for name, value, unlisted_on in (
        ("MaskedFillScalar", ANY, _310B),
        ("MaskedFillTensor", values, _310B + _310P),
    ):
        inputs = filled, _BOOL, value
        yield EntryPoint(name, inputs, out=None, is_in_place_only=True, unlisted_on=unlisted_on)


def _float_tests(chip: Platform) -> Iterator[EntryPoint]:
    yield EntryPoint(
        "IsInf",
        (frozenset(chip.available((F16, BF16, F32))),),
        out=_BOOL,
        rank_status=BAD_TILING,
        has_kernel=chip.name not in _310B + _910,
    )
    yield EntryPoint("IsFinite", (_common(chip),), out=_BOOL, unlisted_on=_310B + _310P)
    yield EntryPoint(
        "IsClose",
        (_common(chip), None),
        fails_late=True,
        kernel_minimums={"rtol": 0, "atol": 0} if chip.family is Family.A950 else {},
        unlisted_on=_310B,
    )


def _filters(chip: Platform) -> Iterator[EntryPoint]:
    is_950 = chip.family is Family.A950
    listed = _common(chip, *WIDE_UNSIGNED) if is_950 else _common(chip)
    yield EntryPoint(
        "MaskedSelect",
        (listed, _BOOL_OR_U8),
        out=listed,
        computes_in_out_dtype=True,
        contiguous_first=(0, 1),
        kernels=filter_kernels.masked_select,
        unlisted_on=_310B,
    )
    yield EntryPoint(
        "MaskedScatter",
        (_common(chip), _BOOL_OR_U8, None),
        out=None,
        is_in_place_only=True,
        checks_only_leading_sizes=True,
        contiguous_first=(0, 1, 2),
        kernels=filter_kernels.masked_scatter,
        unlisted_on=_310B + _310P + _910,
    )
    for name, data in (("Nonzero", listed), ("NonzeroV2", _common(chip, *WIDE_UNSIGNED))):
        yield EntryPoint(
            name,
            (data,),
            out=frozenset([I64]),
            reads_uncast=_giving(I64, data),
            max_axis_size=2**31 - 1,
            kernels=filter_kernels.nonzero,
            unlisted_on=_310B,
        )

    data = _unchecked(chip).intersection((*COMMON, BF16))
    report = "One public report has x[mask] = tensor crashing this chip, with 507018."
    yield EntryPoint(
        "Index",
        (data | {C64} if is_950 else data, _BOOL_OR_U8),
        out=None,
        kernels=filter_kernels.indexing,
        hit_limit=filter_kernels.index_limit,
    )
    yield EntryPoint(
        "IndexPutImpl",
        (data, _BOOL_OR_U8, None),
        out=None,
        kernels=filter_kernels.indexing,
        hit_limit=filter_kernels.index_put_limit,
        reported_failure=report if chip.name in _310P else None,
    )


@cache
def entry_points(chip: Platform) -> dict[str, EntryPoint]:
    groups = (_orderings, _equalities, _bitwise, _logical, _selections, _reductions)
    entries = [entry for group in (*groups, _float_tests, _filters) for entry in group(chip)]
    entries.append(EntryPoint("Cast", (ANY,), computes_in_out_dtype=True))
    return {entry.name: entry for entry in entries}


def has_scalar_form(operator: Operator) -> bool:
    """Whether CANN has one entry point for a scalar as its last input, and one for a tensor."""
    return f"{operator.cann_name}Scalar" in entry_points(CHIPS[0])


def find_entry_point(operator: Operator, chip: Platform, *, with_scalar: bool) -> EntryPoint:
    form = ("Scalar" if with_scalar else "Tensor") if has_scalar_form(operator) else ""
    return entry_points(chip)[operator.cann_name + form]
