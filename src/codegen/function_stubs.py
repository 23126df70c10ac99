"""Writes the stub of the one-call functions, into the given package folder."""

import sys
from pathlib import Path

from functions import description, docstring, formula
from tables import NOTICE, dtypes, operators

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
KEYWORDS = {
    "keepdims": "bool = False",
    "out": "None = None",
    "dtype": "Any = None",
    "platform": "str | None = None",
}
SCALAR_TYPES = {None: "Any", dtypes.BOOL: "np.bool_", dtypes.I64: "np.int64"}


def overload(operator: operators.Operator, takes: str, returns: str, **chosen: str) -> str:
    """One signature of the function that is not in place. `chosen` overrides some of KEYWORDS."""
    inputs = [f"{parameter.name}: {takes}" for parameter in operator.inputs]
    axis = ["axis: _Axis = None"] if operator.reduces else []
    keywords = [f"{name}: {(KEYWORDS | chosen)[name]}" for name in operator.keywords]
    parameters = ", ".join([*inputs, *axis, "*", *keywords])
    return f"@overload\ndef {operator.name}({parameters}) -> {returns}:"


def function(operator: operators.Operator) -> str:
    array = f"NDArray[{SCALAR_TYPES[operator.result]}]"
    lines = [overload(operator, "_Plain", array, dtype="None = None")]
    lines.append(docstring(description(operator)))
    if "dtype" in operator.keywords:
        lines.append(overload(operator, "_Plain", "NDArray[Any]") + " ...")
    lines.append(overload(operator, "Any", "Any") + " ...")
    if "out" in operator.keywords:
        lines.append(overload(operator, "Any", "_T", out="_T") + " ...")
    return "\n".join(lines) + "\n"


def in_place_function(operator: operators.Operator) -> str:
    others = [f"{parameter.name}: Any" for parameter in operator.inputs[1:]]
    parameters = ", ".join(["a: _T", *others, "*", f"platform: {KEYWORDS['platform']}"])
    summary = docstring([f"Writes `{formula(operator)}` into `a`, and returns `a`."])
    return f"def {operator.name}_({parameters}) -> _T:\n{summary}\n"


def stub() -> str:
    parts = [HEAD]
    for operator in operators.OPERATORS:
        parts.append(function(operator))
        if operator.has_in_place:
            parts.append(in_place_function(operator))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(sys.argv[1], "_bindings/functions.pyi").write_text(stub(), encoding="utf-8")
