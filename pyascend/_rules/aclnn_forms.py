"""Each pair of aclnn phases: its name, its header and its parameters, for Python and C alike."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, IntFlag
from typing import NamedTuple

from .attributes import AXIS, EQUAL_NAN, KEEPDIMS
from .operators import BY_NAME, Operator


class Takes(Enum):
    """A parameter's type in C."""

    INPUT = "const aclTensor *"
    OUTPUT = "aclTensor *"
    SCALAR = "const aclScalar *"
    # One for each AttributeType, by the same name.
    AXES = "const aclIntArray *"
    FLAG = "bool "
    TOLERANCE = "double "

    @property
    def is_handle(self) -> bool:
        return self.value.endswith("*")


class CallOption(IntFlag):
    """How one way of calling an operator departs from the usual checks."""

    RUNS_AT_ONCE = 1  # so the checks may read a fill value from its tensor
    REPEATS_AXES = 2  # an axis may be named twice
    ON_ANY_CHIP = 4  # a chip that the operator is unlisted on follows its family's rules
    ONE_FORMAT = 8  # all its tensors must have the same aclFormat
    IN_PLACE = 16  # `out` is the first input, so a fill writes only the chosen elements
    AS_NUMPY = 32  # on Host it follows NumPy's promotion, not CANN's
    AS_TORCH = 64  # the same for torch


_NO_OPTIONS = CallOption(0)


class Form(NamedTuple):
    label: str  # the second phase's name, to which the first phase's adds GetWorkspaceSize
    operator: Operator
    header: str  # in aclnnop/
    parameters: dict[str, Takes]  # of the first phase: the inputs, the attributes and any `out`
    options: CallOption = _NO_OPTIONS

    @property
    def in_place(self) -> bool:
        return CallOption.IN_PLACE in self.options

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(self.parameters)[: len(self.operator.inputs)]

    @property
    def attribute_names(self) -> tuple[str, ...]:
        """In the order of the operator's row."""
        return tuple(self.parameters)[len(self.operator.inputs) :][: len(self.operator.attributes)]

    @property
    def out_name(self) -> str:
        return self.input_names[0] if self.in_place else "out"

    @property
    def takes_scalar(self) -> bool:
        """Whether its last input is a scalar. No other can be."""
        return Takes.SCALAR in self.parameters.values()

    @property
    def formula(self) -> str:
        return f"{self.out_name} = {self.operator.formula.format(*self.input_names)}"


# CANN declares the tensor const in these, though they write to it. Programs depend on the types.
_CONST_IN_PLACE = (
    *("LtTensor", "LtScalar", "EqTensor", "EqScalar", "GtTensor"),
    *("BitwiseAndTensor", "BitwiseAndScalar"),
)
_ATTRIBUTE_NAMES = {AXIS: "dim", KEEPDIMS: "keepdim", EQUAL_NAN: "equalNan"}  # where CANN's differ


def _attributes(op: str) -> dict[str, Takes]:
    return {
        _ATTRIBUTE_NAMES.get(attribute, attribute.name): Takes[attribute.type.name]
        for attribute in BY_NAME[op].attributes
    }


def _out_form(op: str, name: str, header: str, **others: Takes) -> Form:
    parameters = {"self": Takes.INPUT, **others, **_attributes(op), "out": Takes.OUTPUT}
    return Form(f"aclnn{name}", BY_NAME[op], f"aclnn_{header}.h", parameters)


def _in_place_form(op: str, name: str, header: str, **others: Takes) -> Form:
    parameters = {"selfRef": Takes.INPUT if name in _CONST_IN_PLACE else Takes.OUTPUT}
    parameters |= others | _attributes(op)
    label, options = f"aclnnInplace{name}", CallOption.IN_PLACE
    return Form(label, BY_NAME[op], f"aclnn_{header}.h", parameters, options)


def _both_forms(op: str, name: str, header: str, **others: Takes) -> tuple[Form, Form]:
    return _out_form(op, name, header, **others), _in_place_form(op, name, header, **others)


def _with_tensor_or_scalar(*ops: str) -> Iterator[Form]:
    for op in ops:
        name = BY_NAME[op].cann_name
        yield from _both_forms(op, f"{name}Tensor", f"{op}_tensor", other=Takes.INPUT)
        yield from _both_forms(op, f"{name}Scalar", f"{op}_scalar", other=Takes.SCALAR)


def _bitwise_and_tensor_out() -> Iterator[Form]:
    new, in_place = _both_forms(
        "bitwise_and", "BitwiseAndTensorOut", "bitwiseand", other=Takes.INPUT
    )
    options = CallOption.ON_ANY_CHIP | CallOption.ONE_FORMAT
    yield new._replace(options=options)
    parameters = {"self": Takes.INPUT, "other": Takes.INPUT}
    yield in_place._replace(options=options | CallOption.IN_PLACE, parameters=parameters)


def _masked_fill(kind: str, value: Takes) -> Form:
    name, header = f"MaskedFill{kind}", f"masked_fill_{kind.lower()}"
    return _in_place_form("masked_fill", name, header, mask=Takes.INPUT, value=value)


FORMS = (
    *_with_tensor_or_scalar("lt", "le", "gt", "ge", "eq", "ne"),
    *_with_tensor_or_scalar("bitwise_or", "bitwise_and", "bitwise_xor"),
    *_bitwise_and_tensor_out(),
    _out_form("bitwise_not", "BitwiseNot", "bitwise_not"),
    *_both_forms("logical_and", "LogicalAnd", "logical_and", other=Takes.INPUT),
    *_both_forms("logical_or", "LogicalOr", "logical_or", other=Takes.INPUT),
    _out_form("logical_xor", "LogicalXor", "logical_xor", other=Takes.INPUT),
    *_both_forms("logical_not", "LogicalNot", "logical_not"),
    Form(
        "aclnnSWhere",
        BY_NAME["where"],
        "aclnn_s_where.h",
        {"condition": Takes.INPUT, "self": Takes.INPUT, "other": Takes.INPUT, "out": Takes.OUTPUT},
    ),
    _masked_fill("Scalar", Takes.SCALAR),
    _masked_fill("Tensor", Takes.INPUT),
    _out_form("any", "Any", "any")._replace(options=CallOption.REPEATS_AXES),
    _out_form("all", "All", "all"),
    _out_form("isfinite", "IsFinite", "isfinite"),
    Form("aclnnIsInf", BY_NAME["isinf"], "aclnn_is_inf.h", {"x": Takes.INPUT, "out": Takes.INPUT}),
    _out_form("isclose", "IsClose", "isclose", other=Takes.INPUT),
    _out_form("masked_select", "MaskedSelect", "masked_select", mask=Takes.INPUT),
    _out_form("argwhere", "Nonzero", "nonzero"),
    _out_form("nonzero", "NonzeroV2", "nonzero_v2"),
    _in_place_form(
        "masked_scatter", "MaskedScatter", "masked_scatter", mask=Takes.INPUT, source=Takes.INPUT
    ),
)
