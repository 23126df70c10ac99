"""The platforms, and the chip names that stand for each."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from .dtypes import BF16, DType


class Family(Enum):
    """Platforms of one family share their dtype lists and promotion rules."""

    HOST = "Host"
    A950 = "950"
    A2 = "A2"
    OLD = "old"


class Platform(NamedTuple):
    name: str
    family: Family
    # What may follow the name in a chip's full name. Both Python and POSIX read this pattern.
    chip_suffix: str

    @property
    def pattern(self) -> str:
        """Matches all its names, if case is ignored."""
        return f"{self.name}({self.chip_suffix})?" if self.chip_suffix else self.name

    def available(self, dtypes: Iterable[DType]) -> tuple[DType, ...]:
        """Those of `dtypes` that it has: the old chips lack bf16."""
        return tuple(dtype for dtype in dtypes if dtype != BF16 or self.family is not Family.OLD)


HOST = Platform("Host", Family.HOST, chip_suffix="")
CHIPS = (
    Platform("Ascend950", Family.A950, chip_suffix="(PR|DT)[A-Z0-9_]*"),
    Platform("Ascend910_93", Family.A2, chip_suffix="[0-9][0-9]"),
    Platform("Ascend910B", Family.A2, chip_suffix="[1-4]|2C|4-1"),
    Platform("Ascend310B", Family.OLD, chip_suffix="[1-4]"),
    Platform("Ascend910", Family.OLD, chip_suffix="A|ProA|ProB|PremiumA"),
    Platform("Ascend310P", Family.OLD, chip_suffix="[1-7]"),
)
PLATFORMS = (HOST, *CHIPS)  # the core knows a platform by its index here


@lru_cache(maxsize=64)
def _match(name: str) -> Platform | None:
    for platform in PLATFORMS:
        if re.fullmatch(platform.pattern, name, re.IGNORECASE | re.ASCII):
            return platform
    return None


def find_platform(name: object) -> Platform:
    found = _match(name) if isinstance(name, str) else None
    if found is None:
        shown = repr(name) if isinstance(name, str) else f"of type {type(name).__name__}"
        known = ", ".join(platform.name for platform in PLATFORMS)
        raise ValueError(
            f"unknown platform {shown}; use one of {known}, or a chip's full name such as "
            "Ascend910B3"
        )
    return found
