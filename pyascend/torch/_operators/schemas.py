"""The overloads of each torch operator, made from its row."""

from __future__ import annotations

from pyascend._rules.operators import Operator, Role

# Each overload's name, by the places of the inputs that it takes as scalars. The names are torch's.
_OF_ONE_INPUT: dict[tuple[int, ...], str] = {(): "default"}
_OF_WHERE = {(): "Tensor", (1,): "ScalarSelf", (2,): "ScalarOther", (1, 2): "Scalar"}
_TORCH_NAMES = {"a": "self", "b": "other"}
_OPTIONS = {
    "dtype": "ScalarType? dtype=None",
    "axis": "int[1]? axis=None",
    "keepdims": "bool keepdims=False",
    "platform": "str? platform=None",
}


def overload_names(operator: Operator) -> dict[tuple[int, ...], str]:
    if len(operator.inputs) == 1:
        return _OF_ONE_INPUT
    if operator.roles[0] is Role.MASK:
        return _OF_WHERE
    return {(): "Tensor", (len(operator.inputs) - 1,): "Scalar"}


def schema(operator: Operator, scalar_places: tuple[int, ...]) -> str:
    inputs = [
        f"{'Scalar' if place in scalar_places else 'Tensor'} {_TORCH_NAMES.get(name, name)}"
        for place, (name, *_) in enumerate(operator.inputs)
    ]
    options = [
        _OPTIONS[keyword]
        for keyword in (*(a.name for a in operator.attributes), *operator.keywords)
        if keyword != "out"
    ]
    if scalar_places:  # torch widens every scalar to 64 bits, and CANN's rules depend on its dtype
        options.append("ScalarType? scalar_dtype=None")
    return f"({', '.join([*inputs, '*', *options])}) -> Tensor"
