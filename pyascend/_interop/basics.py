"""What the general rules share with those for particular libraries."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from pyascend._errors import Refusal
from pyascend._interop.metadata import Metadata


class Use(Enum):
    """What a call does with an argument."""

    COPYABLE = auto()  # reads it at once, so it may be a list or anything else that converts
    BORROWED = auto()  # reads it later, so it must be the caller's own memory
    WRITTEN = auto()


class Contents(NamedTuple):
    """What is found in an array, by the rules for its library."""

    data: Any  # what has the elements
    is_wrapper: bool = False  # `data` may be any library's array, so every rule applies to it too
    parts: Sequence[Any] = ()  # the columns or items that NumPy joins into one array
    has_rows: bool = False  # it is a column, or a table whose `parts` are its columns
    metadata: Metadata | None = None
    why_read_only: str | None = None  # where the memory itself does not say so


def is_instance(value: object, module: str, *names: str) -> bool:
    """Of classes that nobody can have an instance of unless their module is imported."""
    imported = sys.modules.get(module)
    if imported is None:
        return False
    classes = (getattr(imported, name, None) for name in names)
    # A test suite or a documentation build may have put a mock in the module's place.
    return any(isinstance(cls, type) and isinstance(value, cls) for cls in classes)


def has_nulls(name: str, way_out: str) -> Refusal:
    return Refusal(
        f"{name} has null (missing) values, which the result cannot hold; "
        f"fill or drop them first, as with {way_out}"
    )


def off_the_cpu(name: str, device: object) -> Refusal:
    return Refusal(
        f"{name} is on device {device}, and pyascend reads only host memory; "
        "move it to the CPU first, for example with .cpu()"
    )
