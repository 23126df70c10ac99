"""Writes the stub of the one-call functions, into the given package folder."""

import sys
from pathlib import Path

from functions import EXPORTS, docstring, parameters
from tables import NOTICE, attributes, dtypes, operators

HEAD = f"""\
# {NOTICE}
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")
_Plain: TypeAlias = np.ndarray[Any, Any] | np.generic | float
_Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None

def set_general_path(function: Callable[..., Any]) -> None: ...
"""
KEYWORDS = {"out": "None = None", "dtype": "Any = None", "platform": "str | None = None"}
SCALAR_TYPES = {None: "Any", dtypes.BOOL: "np.bool_", dtypes.I64: "np.int64"}
ATTRIBUTE_TYPES = {
    attributes.AttributeType.AXES: "_Axis",
    attributes.AttributeType.FLAG: "bool",
    attributes.AttributeType.TOLERANCE: "float",
}


def spell(attribute: attributes.Attribute) -> str:
    return f"{attribute.name}: {ATTRIBUTE_TYPES[attribute.type]} = {attribute.default!r}"


def overload(operator: operators.Operator, takes: str, returns: str, **chosen: str) -> str:
    """One signature of the function that is not in place. `chosen` overrides some of KEYWORDS."""
    inputs = [f"{parameter.name}: {takes}" for parameter in operator.inputs]
    keywords = [f"{name}: {(KEYWORDS | chosen)[name]}" for name in operator.keywords]
    listed = parameters(operator, inputs, spell, keywords)
    if operator.splits_result:
        returns = f"tuple[{returns}, ...]"
    return f"@overload\ndef {operator.name}({listed}) -> {returns}:"


def function(operator: operators.Operator) -> str:
    array = f"NDArray[{SCALAR_TYPES[operator.result]}]"
    lines = [overload(operator, "_Plain", array, dtype="None = None")]
    lines.append(docstring(operator, in_place=False))
    if "dtype" in operator.keywords:
        lines.append(overload(operator, "_Plain", "NDArray[Any]") + " ...")
    lines.append(overload(operator, "Any", "Any") + " ...")
    if "out" in operator.keywords:
        lines.append(overload(operator, "Any", "_T", out="_T") + " ...")
    return "\n".join(lines) + "\n"


def in_place_function(operator: operators.Operator) -> str:
    inputs = ["a: _T", *(f"{parameter.name}: Any" for parameter in operator.inputs[1:])]
    listed = parameters(operator, inputs, spell, [f"platform: {KEYWORDS['platform']}"])
    return f"def {operator.name}_({listed}) -> _T:\n{docstring(operator, in_place=True)}\n"


def stub() -> str:
    parts = [HEAD, EXPORTS]
    for operator in operators.OPERATORS:
        for in_place in operator.function_names.values():
            parts.append(in_place_function(operator) if in_place else function(operator))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(sys.argv[1], "_bindings/functions.pyi").write_text(stub(), encoding="utf-8")
