"""What the general rules and the libraries' files share."""

from __future__ import annotations

import sys
from enum import Enum, auto

from pyascend._errors import Refusal


class Use(Enum):
    """What a call does with an argument."""

    COPYABLE = auto()  # reads it at once, so it may be a list or anything else that converts
    BORROWED = auto()  # reads it later, so it must be the caller's own memory
    WRITTEN = auto()


def is_instance(value: object, module: str, name: str) -> bool:
    """Of a class that nobody can have an instance of unless its module is imported."""
    cls = getattr(sys.modules.get(module), name, None)
    return cls is not None and isinstance(value, cls)


def off_the_cpu(name: str, device: object) -> Refusal:
    return Refusal(
        f"{name} is on device {device}, and pyascend reads only host memory; "
        "move it to the CPU first, for example with .cpu()"
    )
