"""The overloads of each torch operator, made from its row: their names, and their schemas."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature, one_call_signature
from pyascend._rules.attributes import AttributeType
from pyascend._rules.operators import BY_NAME, OPERATORS, DtypeRule, Role

_TORCH_NAMES = {"a": "self", "b": "other"}
_KEYWORDS = {"dtype": "ScalarType? dtype=None", "platform": "str? platform=None"}
_TYPES = {
    AttributeType.AXES: "int[1]?",
    AttributeType.FLAG: "bool",
    AttributeType.TOLERANCE: "float",
}


# By name. A graph without writes needs a new result even where the one-call function is in place.
# A write through a mask is an operator of its own, as a copy would write every element.
SIGNATURES = {op.name: one_call_signature(op, op.name, in_place=False) for op in OPERATORS} | {
    name: signature
    for name, signature in ONE_CALL_SIGNATURES.items()
    if signature.in_place and Role.MASK in signature.operator.roles
}


@cache
def overload_names(name: str) -> dict[tuple[int, ...], str]:
    """As in torch, by the places of the inputs that each overload takes as scalars."""
    operator = BY_NAME[name]
    a, b = operator.typed_inputs
    if a == b:
        return {(): "default"}
    if operator.dtype_rule is DtypeRule.FIRST:
        return {(): "Tensor", (b,): "Scalar"}
    if Role.MASK in operator.roles:
        return {(): "Tensor", (a,): "ScalarSelf", (b,): "ScalarOther", (a, b): "Scalar"}
    return {(): "Tensor", (b,): "Scalar", (a,): "Scalar_Tensor"}


def schema(signature: OpSignature, scalar_places: tuple[int, ...]) -> str:
    operator = signature.operator
    types = ["Scalar" if i in scalar_places else "Tensor" for i in range(len(operator.inputs))]
    result = "Tensor[]" if operator.splits_result else "Tensor"
    if signature.in_place:
        result = types[0] = "Tensor(a!)"
    inputs = [
        f"{type_name} {_TORCH_NAMES.get(name, name)}"
        for type_name, name in zip(types, signature.input_names, strict=True)
    ]
    options = [f"{_TYPES[x.type]} {x.name}={x.default}" for x in operator.attributes]
    options += [_KEYWORDS[keyword] for keyword in operator.keywords if keyword != "out"]
    if scalar_places:  # see scalars.py
        options += ["ScalarType? scalar_dtype=None", "bool python_scalar=False"]
    if len(set(operator.typed_inputs)) > 1:  # see running.py
        options.append("int[]? batched_values=None")
    return f"({', '.join([*inputs, '*', *options])}) -> {result}"


def call_overload(name: str, *inputs: Any, **options: Any) -> Any:
    """Left to itself, torch would try one overload after another."""
    scalar_places = tuple(i for i, x in enumerate(inputs) if not isinstance(x, torch.Tensor))
    overload = overload_names(SIGNATURES[name].operator.name)[scalar_places]
    return getattr(getattr(torch.ops.pyascend, name), overload)(*inputs, **options)


def tensors_in(values: Sequence[Any]) -> list[torch.Tensor]:
    return [value for value in values if isinstance(value, torch.Tensor)]
