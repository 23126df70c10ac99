"""Gives the generators the rule tables, without importing the package that is being built."""

import json
import sys
from collections.abc import Iterable, Mapping
from enum import IntEnum
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "pyascend"))

from _rules import (
    aclnn_forms as aclnn_forms,
    attributes as attributes,
    constants as constants,
    dtypes as dtypes,
    faults as faults,
    libraries as libraries,
    limits as limits,
    loops as loops,
    operators as operators,
    platforms as platforms,
    promotion as promotion,
    resolution as resolution,
    row_checks,
)

# Here, so that the message is the same whichever generator runs first.
for row in operators.OPERATORS:
    if mistake := row_checks.first_mistake(row):
        sys.exit(f"pyascend/_rules/operators.py: the row of {row.name} is wrong: {mistake}")

NOTICE = "Generated from pyascend/_rules by src/codegen: do not edit."


def quoted(text: str) -> str:
    return json.dumps(text)


def braced(items: Iterable[int | str]) -> str:
    """A C initialiser. A string is taken as code."""
    return "{" + ",".join(item if isinstance(item, str) else str(int(item)) for item in items) + "}"


def bit_set(members: Iterable[int]) -> int:
    return sum(1 << member for member in members)


def c_enum(name: str, values: Mapping[str, int]) -> str:
    members = ", ".join(f"{member} = {value}" for member, value in values.items())
    return f"typedef enum {{ {members} }} {name};"


def lookup(returns: str, name: str, cases: Mapping[int, str], default: str) -> str:
    """A function of one int."""
    rows = "".join(f"    case {key}: return {value};\n" for key, value in cases.items())
    return (
        f"static inline {returns} {name}(int key) {{\n"
        f"    switch (key) {{\n{rows}    default: return {default};\n    }}\n}}"
    )


def name_lookup(name: str, members: Iterable[IntEnum]) -> str:
    return lookup("const char *", name, {m.value: quoted(m.name) for m in members}, "NULL")
