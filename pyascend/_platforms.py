"""The platforms, and the chip names that stand for each."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Family(Enum):
    """Platforms of one family share their dtype lists and promotion rules."""

    HOST = "Host"
    A950 = "950"
    A2 = "A2"
    OLD = "old"


class Platform(NamedTuple):
    name: str
    product: str
    family: Family
    chips: str  # a pattern for what may follow the name in a full chip name

    @property
    def has_bf16(self) -> bool:
        return self.family is not Family.OLD


PLATFORMS = (
    Platform("Host", "this CPU", Family.HOST, ""),
    Platform("Ascend950", "Ascend 950PR / 950DT", Family.A950, r"(PR|DT)\w*"),
    Platform("Ascend910_93", "Atlas A3", Family.A2, r"\d\d"),
    Platform("Ascend910B", "Atlas A2", Family.A2, "[1-4]|2C|4-1"),
    Platform("Ascend310B", "Atlas 200I/500 A2", Family.OLD, "[1-4]"),
    Platform("Ascend910", "Atlas training series", Family.OLD, "A|ProA|ProB|PremiumA"),
    Platform("Ascend310P", "Atlas inference series", Family.OLD, "[1-7]"),
)


@lru_cache(maxsize=64)
def _match(name: str) -> Platform | None:
    for platform in PLATFORMS:
        if re.fullmatch(f"{platform.name}({platform.chips})?", name, re.IGNORECASE | re.ASCII):
            return platform
    return None


def find_platform(name: object) -> Platform:
    found = _match(name) if isinstance(name, str) else None
    if found is None:
        known = ", ".join(platform.name for platform in PLATFORMS)
        raise ValueError(
            f"unknown platform {name!r}; use one of {known}, or a chip's full name such as "
            "Ascend910B3"
        )
    return found
