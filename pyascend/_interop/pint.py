"""A Pint quantity wraps another array, and warns if NumPy converts it."""

from __future__ import annotations

from typing import Any

from pyascend._interop.basics import Contents, is_instance
from pyascend._interop.meaning import meaning_of


def owns(value: object) -> bool:
    return is_instance(value, "pint", "Quantity")


def contents(quantity: Any, name: str) -> Contents:
    return Contents(quantity.magnitude, is_wrapper=True, meaning=meaning_of(quantity))
