"""The operators: one row each. Every interface, table, header and stub is made from these rows."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from . import promotion
from .attributes import ATOL, AXIS, EQUAL_NAN, KEEPDIMS, RTOL, Attribute
from .dtypes import (
    ALL,
    BF16,
    BOOL,
    BOOL_AND_INTEGERS,
    COMPLEX,
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    INPUTS,
    SIGNED,
    U8,
    U16,
    U32,
    U64,
    WIDE_UNSIGNED,
    DType,
)
from .loops import Operation
from .platforms import HOST, PLATFORMS, Family, Platform, find_platform
from .promotion import ScalarPromotion

DTypes = tuple[DType, ...]
Listing = Mapping[Platform, DTypes]  # the dtypes that an operand may have on each platform


class Role(IntEnum):
    """What an input has to do with the compute dtype."""

    PROMOTED = 0  # the inputs with this role choose it together, and are cast to it
    TRUTH = 1  # it is cast to bool, which means "not zero", whatever the other inputs are
    MASK = 2  # it is not cast: any byte but 0 is true
    VALUE = 3  # it is a scalar or a 0-d tensor that is converted to the other inputs' dtype
    SOURCE = 4  # the same, of any rank. Its elements go, in order, to the places that a mask picks.


class DtypeRule(Enum):
    """How the inputs other than a mask give the compute dtype. resolution.py has each rule."""

    COMPARE = auto()
    APPROXIMATE = auto()  # as COMPARE, but the arithmetic needs f32 or f64
    BITWISE = auto()
    CHOOSE = auto()  # each result is one input's value
    FIRST = auto()  # it is the first input's, and any other is converted to it
    TRUTH = auto()  # it is bool


class ShapeRule(IntEnum):
    """How the inputs' shapes give the result's."""

    BROADCAST = 0
    REDUCE = 1  # the input's, less the axes that `axis` and `keepdims` take away
    COMPACT = 2  # there is an entry for each true element, or hit, so its size depends on the data
    EXPAND = 3  # the reverse: a source has an entry for each hit, and the result is as in BROADCAST


def _listing(
    base: DTypes, *, old: DTypes = (), a2: DTypes = (), a950: DTypes = (), host: DTypes = ()
) -> Listing:
    """Each platform takes `base`, and what its family adds."""
    added = {Family.OLD: old, Family.A2: a2, Family.A950: a950, Family.HOST: host}
    return {
        platform: tuple(dtype for dtype in ALL if dtype in (*base, *added[platform.family]))
        for platform in PLATFORMS
    }


def _available(dtypes: DTypes) -> Listing:
    return {platform: platform.available(dtypes) for platform in PLATFORMS}


class Parameter(NamedTuple):
    """One of an operator's inputs."""

    name: str  # in the one-call function
    role: Role
    dtypes: Listing  # as a tensor


class Operator(NamedTuple):
    name: str  # of the one-call function
    cann_name: str
    formula: str  # for the docs, with {0} for the first input, and so on
    operation: Operation
    inputs: tuple[Parameter, ...]
    dtype_rule: DtypeRule = DtypeRule.FIRST
    shape_rule: ShapeRule = ShapeRule.BROADCAST
    attributes: tuple[Attribute, ...] = ()
    result: DType | None = None  # None for the compute dtype
    result_for_integers: bool | None = None  # where it is the same for every integer and bool
    # The index in `inputs` of each of the kernel's inputs, if the kernel has another order.
    kernel_order: tuple[int, ...] | None = None
    # The operator that this one is, on the inputs in `kernel_order`. A chip runs that one.
    same_as: str | None = None
    symbol: str = ""  # Python's, if it has one
    opposite: str | None = None  # gives the same answers with its two inputs exchanged

    # ---- Shapes ----
    mask_leads: bool = False  # its mask has the sizes of the leading axes, and does not broadcast
    splits_result: bool = False  # it gives a tuple, with one array for each axis of the input
    takes_any_out_shape: bool = False  # of the right size, if all the results must be the same

    # ---- CANN's dtypes ----
    scalar_dtypes: Listing = _available(INPUTS)
    out_dtypes: Listing = _available(ALL)
    scalar_promotion: ScalarPromotion = promotion.as_in_torch  # for aclnn on Host
    scalar_on_950: ScalarPromotion | None = None  # where it differs from Host's
    scalar_before_950: ScalarPromotion | None = None
    unlisted_on: tuple[str, ...] = ()  # the chips on which it is refused, as CANN's documents say

    # ---- The one-call functions ----
    keywords: tuple[str, ...] = ("out", "dtype", "platform")  # besides the attributes
    has_new_result: bool = True  # whether there is a function of this very name
    has_in_place: bool = True  # whether a function such as `lt_` writes into `inputs[0]`

    @property
    def carries_values(self) -> bool:
        """Whether its results are its inputs' own values, which may have a unit or a gradient."""
        return self.operation in (Operation.SELECT, Operation.COPY) and self.result is None

    @property
    def function_names(self) -> dict[str, bool]:
        """Its one-call functions, and whether each is in place."""
        forms = (
            (self.name, False, self.has_new_result),
            (f"{self.name}_", True, self.has_in_place),
        )
        return {name: in_place for name, in_place, exists in forms if exists}

    @property
    def typed_inputs(self) -> tuple[int, int]:
        """The two inputs that the dtype rule looks at: those that are no mask. They may be one."""
        places = [place for place, role in enumerate(self.roles) if role is not Role.MASK]
        return places[0], places[-1]

    @property
    def mirror(self) -> str:
        """The operator whose rules apply when a scalar is on the left."""
        return self.opposite or self.name

    @property
    def roles(self) -> tuple[Role, ...]:
        return tuple(parameter.role for parameter in self.inputs)

    def input_dtypes(self, platform: Platform, index: int = 0) -> DTypes:
        """The dtypes that an input may have there as a tensor: none if it is not listed."""
        if platform.name in self.unlisted_on:
            return ()
        return self.inputs[index].dtypes[platform]

    def listed_relative(self, platform: Platform) -> Platform:
        """The platform itself if it is listed there, or else one of its family where it is."""
        family = (other for other in PLATFORMS if other.family is platform.family)
        return next(other for other in (platform, *family) if self.input_dtypes(other))

    def promotion_on(self, platform: Platform) -> ScalarPromotion:
        """For a scalar beside a tensor."""
        if platform.family is Family.HOST:
            return self.scalar_promotion
        own = self.scalar_on_950 if platform.family is Family.A950 else self.scalar_before_950
        return own or self.scalar_promotion


def _pair(role: Role, dtypes: Listing) -> tuple[Parameter, ...]:
    return Parameter("a", role, dtypes), Parameter("b", role, dtypes)


def _comparison(
    name: str,
    symbol: str,
    operation: Operation,
    dtypes: Listing,
    scalar_before_950: ScalarPromotion,
    *,
    opposite: str | None = None,
    kernel_order: tuple[int, ...] | None = None,
    unlisted_on: str = "Ascend310B",
) -> Operator:
    return Operator(
        name=name,
        cann_name=name.title(),
        formula=f"{{0}} {symbol} {{1}}",
        operation=operation,
        inputs=_pair(Role.PROMOTED, dtypes),
        dtype_rule=DtypeRule.COMPARE,
        result=BOOL,
        kernel_order=kernel_order,
        symbol=symbol,
        opposite=opposite,
        scalar_promotion=promotion.compare_on_host,
        scalar_on_950=promotion.compare_on_950,
        scalar_before_950=scalar_before_950,
        unlisted_on=(unlisted_on,),
    )


def _bitwise(
    operation: Operation, symbol: str, dtypes: Listing, scalar_before_950: ScalarPromotion
) -> Operator:
    return Operator(
        name=f"bitwise_{operation.name.lower()}",
        cann_name=f"Bitwise{operation.name.title()}",
        formula=f"{{0}} {symbol} {{1}}",
        operation=operation,
        inputs=_pair(Role.PROMOTED, dtypes),
        dtype_rule=DtypeRule.BITWISE,
        symbol=symbol,
        scalar_promotion=promotion.bitwise_on_host_and_950,
        scalar_before_950=scalar_before_950,
    )


def _logical(operation: Operation, dtypes: Listing, out_dtypes: Listing) -> Operator:
    word = operation.name.lower()
    return Operator(
        name=f"logical_{word}",
        cann_name=f"Logical{word.title()}",
        formula=f"{{0}} {word} {{1}}",
        operation=operation,
        inputs=_pair(Role.TRUTH, dtypes),
        dtype_rule=DtypeRule.TRUTH,
        result=BOOL,
        out_dtypes=out_dtypes,
    )


def _any_or_all(operation: Operation) -> Operator:
    word = operation.name.lower()
    return Operator(
        name=word,
        cann_name=word.title(),
        formula=f"{word}({{0}})",
        operation=operation,
        inputs=(Parameter("a", Role.TRUTH, _USUAL),),
        dtype_rule=DtypeRule.TRUTH,
        shape_rule=ShapeRule.REDUCE,
        attributes=(AXIS, KEEPDIMS),
        result=BOOL,
        out_dtypes=_listing((BOOL, U8)),
        keywords=("out", "platform"),
        has_in_place=False,
    )


COMMON = (BOOL, I8, U8, I16, I32, I64, F16, F32, F64)  # every comparison takes these everywhere
_ORDERED = _available(INPUTS)
_USUAL = _listing(COMMON, a2=(BF16,), a950=(BF16,), host=INPUTS)
_ALWAYS_WITH_BF16 = _listing((*COMMON, BF16), host=INPUTS)
_INVERTIBLE = _listing((BOOL, U8, *SIGNED), a950=WIDE_UNSIGNED, host=WIDE_UNSIGNED)
_FILLED = (BOOL, I8, I32, I64, F16, F32)


def _without_bf16_on_910(dtypes: DTypes) -> dict[Platform, DTypes]:
    """Unlike its family's other chips, the Ascend910 refuses bf16 in SWhere and Index."""
    chip = find_platform("Ascend910")
    return {**_listing(dtypes), chip: chip.available(dtypes)}


def _compaction(name: str, cann_name: str, formula: str, dtypes: Listing) -> Operator:
    return Operator(
        name=name,
        cann_name=cann_name,
        formula=formula,
        operation=Operation.COPY,
        inputs=(Parameter("a", Role.PROMOTED, dtypes), _FILTER_MASK),
        shape_rule=ShapeRule.COMPACT,
        out_dtypes=dtypes,
        keywords=("platform",),
        has_in_place=False,
    )


def _coordinates(name: str, cann_name: str, dtypes: Listing) -> Operator:
    return Operator(
        name=name,
        cann_name=cann_name,
        formula="the indices where {0} is not zero",
        operation=Operation.COUNT_NONZERO,
        inputs=(Parameter("a", Role.TRUTH, dtypes),),
        dtype_rule=DtypeRule.TRUTH,
        shape_rule=ShapeRule.COMPACT,
        result=I64,
        out_dtypes=_listing((I64,)),
        keywords=("platform",),
        has_in_place=False,
    )


def _expansion(name: str, cann_name: str, source_name: str, dtypes: Listing) -> Operator:
    return Operator(
        name=name,
        cann_name=cann_name,
        formula="the next of {2} if {1} else {0}",
        operation=Operation.SELECT,
        inputs=(
            Parameter("a", Role.PROMOTED, dtypes),
            _FILTER_MASK,
            Parameter(source_name, Role.SOURCE, dtypes),
        ),
        shape_rule=ShapeRule.EXPAND,
        kernel_order=(1, 2, 0),
        scalar_dtypes=_listing(INPUTS),
        out_dtypes=dtypes,
        keywords=("platform",),
    )


_NOT_EQUAL = _comparison(
    "ne",
    "!=",
    Operation.NOT_EQUAL,
    _listing(COMMON, a2=(BF16,), a950=(BF16, U64), host=INPUTS),
    promotion.not_equal_before_950,
)
_FILTER_MASK = Parameter("mask", Role.MASK, _listing((BOOL, U8)))
_SELECTABLE = _listing(COMMON, a2=(BF16,), a950=INPUTS, host=INPUTS)
_INDEXABLE = _without_bf16_on_910((*COMMON, BF16)) | {HOST: INPUTS}

OPERATORS = (  # the core knows an operator by its index here
    _comparison(
        "lt",
        "<",
        Operation.LESS,
        _ORDERED,
        promotion.less_before_950,
        opposite="gt",
        unlisted_on="Ascend310P",
    ),
    _comparison(
        "le",
        "<=",
        Operation.LESS_EQUAL,
        _listing((*COMMON, U16), a2=(BF16,), a950=(BF16, U64), host=INPUTS),
        promotion.less_equal_before_950,
        opposite="ge",
    ),
    # a > b runs as b < a. Negating an ordering instead would be wrong for NaN.
    _comparison(
        "gt",
        ">",
        Operation.LESS,
        _ORDERED,
        promotion.greater_before_950,
        opposite="lt",
        kernel_order=(1, 0),
    ),
    _comparison(
        "ge",
        ">=",
        Operation.LESS_EQUAL,
        _ORDERED,
        promotion.greater_before_950,
        opposite="le",
        kernel_order=(1, 0),
    ),
    _comparison(
        "eq",
        "==",
        Operation.EQUAL,
        _listing(COMMON, old=(U32, U64), a2=(BF16,), a950=(BF16, U64), host=INPUTS),
        promotion.equal_before_950,
    ),
    _NOT_EQUAL,
    _bitwise(
        Operation.OR, "|", _listing(BOOL_AND_INTEGERS), promotion.bitwise_or_before_950
    )._replace(unlisted_on=("Ascend310B",)),
    _bitwise(
        Operation.AND,
        "&",
        _listing((BOOL, U8, U16, *SIGNED), host=(U32, U64)),
        promotion.bitwise_and_before_950,
    )._replace(unlisted_on=("Ascend310B",)),
    _bitwise(Operation.XOR, "^", _INVERTIBLE, promotion.bitwise_or_before_950)._replace(
        scalar_dtypes=_INVERTIBLE
    ),
    Operator(
        name="bitwise_not",
        cann_name="BitwiseNot",
        formula="~{0}",
        operation=Operation.NOT,
        inputs=(Parameter("a", Role.PROMOTED, _INVERTIBLE),),
        dtype_rule=DtypeRule.BITWISE,
        symbol="~",
        keywords=("out", "platform"),
    ),
    _logical(Operation.AND, _ALWAYS_WITH_BF16, out_dtypes=_listing(ALL)),
    _logical(
        Operation.OR,
        _USUAL,
        out_dtypes=_listing((*COMMON, *COMPLEX), a2=(BF16,), a950=ALL, host=ALL),
    ),
    _logical(
        Operation.XOR,
        _USUAL,
        out_dtypes=_listing((*COMMON, *COMPLEX), a2=(BF16,), a950=(BF16,), host=ALL),
    ),
    Operator(
        name="logical_not",
        cann_name="LogicalNot",
        formula="not {0}",
        operation=Operation.NOT,
        inputs=(Parameter("a", Role.TRUTH, _ALWAYS_WITH_BF16),),
        dtype_rule=DtypeRule.TRUTH,
        result=BOOL,
        out_dtypes=_listing((*COMMON, BF16), host=ALL),
    ),
    Operator(
        name="where",
        cann_name="SWhere",
        formula="{1} if {0} else {2}",
        operation=Operation.SELECT,
        inputs=(
            Parameter("condition", Role.MASK, _listing((BOOL, U8))),
            *_pair(Role.PROMOTED, _without_bf16_on_910(INPUTS)),
        ),
        dtype_rule=DtypeRule.CHOOSE,
        scalar_dtypes=_without_bf16_on_910(INPUTS),
        out_dtypes=_without_bf16_on_910(ALL),
        has_in_place=False,
    ),
    Operator(
        name="masked_fill",
        cann_name="MaskedFill",
        formula="{2} if {1} else {0}",
        operation=Operation.SELECT,
        inputs=(
            Parameter("a", Role.PROMOTED, _listing(_FILLED, a2=(BF16,), a950=(BF16,), host=INPUTS)),
            Parameter("mask", Role.MASK, _listing((BOOL,), host=(U8,))),
            Parameter("value", Role.VALUE, _listing((*_FILLED, BF16), host=INPUTS)),
        ),
        kernel_order=(1, 2, 0),
        scalar_dtypes=_listing(INPUTS),
        keywords=("out", "platform"),
    ),
    _any_or_all(Operation.ANY)._replace(takes_any_out_shape=True),
    _any_or_all(Operation.ALL),
    Operator(  # CANN has no entry point for it, so it always follows Host's rules
        name="count_nonzero",
        cann_name="CountNonzero",
        formula="count_nonzero({0})",
        operation=Operation.COUNT_NONZERO,
        inputs=(Parameter("a", Role.TRUTH, _listing(INPUTS)),),
        dtype_rule=DtypeRule.TRUTH,
        shape_rule=ShapeRule.REDUCE,
        attributes=(AXIS, KEEPDIMS),
        result=I64,
        out_dtypes=_listing((I64,)),
        keywords=(),
        has_in_place=False,
    ),
    _NOT_EQUAL._replace(
        name="isnan",
        formula="{0} != {0}",
        same_as="ne",
        kernel_order=(0, 0),
        inputs=_NOT_EQUAL.inputs[:1],
        dtype_rule=DtypeRule.FIRST,
        result_for_integers=False,
        symbol="",
        has_in_place=False,
    ),
    Operator(
        name="isinf",
        cann_name="IsInf",
        formula="abs({0}) == inf",
        operation=Operation.IS_INF,
        inputs=(
            Parameter(
                "a", Role.PROMOTED, _listing((F16, F32), a2=(BF16,), a950=(BF16,), host=INPUTS)
            ),
        ),
        result=BOOL,
        result_for_integers=False,
        out_dtypes=_listing((BOOL,), host=ALL),
        unlisted_on=("Ascend910", "Ascend310B"),
        has_in_place=False,
    ),
    Operator(
        name="isfinite",
        cann_name="IsFinite",
        formula="abs({0}) < inf",
        operation=Operation.IS_FINITE,
        inputs=(Parameter("a", Role.PROMOTED, _USUAL),),
        result=BOOL,
        result_for_integers=True,
        out_dtypes=_listing((BOOL,), host=ALL),
        has_in_place=False,
    ),
    Operator(
        name="isclose",
        cann_name="IsClose",
        formula="abs({0} - {1}) <= atol + rtol * abs({1})",
        operation=Operation.IS_CLOSE,
        inputs=_pair(Role.PROMOTED, _USUAL),
        dtype_rule=DtypeRule.APPROXIMATE,
        attributes=(RTOL, ATOL, EQUAL_NAN),
        result=BOOL,
        out_dtypes=_listing((BOOL,), host=ALL),
        keywords=("out", "platform"),
        has_in_place=False,
    ),
    # CANN has no entry point for a[mask]: torch_npu runs NonzeroV2, and then Index or IndexPutImpl.
    _compaction("masked_index", "Index", "{0}[{1}]", _INDEXABLE)._replace(mask_leads=True),
    _expansion("masked_assign", "IndexPutImpl", "values", _INDEXABLE)._replace(
        mask_leads=True, has_new_result=False
    ),
    _compaction("masked_select", "MaskedSelect", "the elements of {0} where {1}", _SELECTABLE),
    _expansion("masked_scatter", "MaskedScatter", "source", _USUAL),
    _coordinates("nonzero", "NonzeroV2", _available(INPUTS))._replace(splits_result=True),
    _coordinates("argwhere", "Nonzero", _SELECTABLE),
)

BY_NAME = {operator.name: operator for operator in OPERATORS}
