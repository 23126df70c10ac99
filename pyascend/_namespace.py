"""Keeps a public module's own imports out of sight."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def public_dir(namespace: dict[str, Any], others: Iterable[str] = ()) -> Callable[[], list[str]]:
    """A `__dir__` that lists the module's `__all__`, these other names and its dunder names."""

    def __dir__() -> list[str]:
        dunders = (name for name in namespace if name.startswith("__"))
        return sorted({*namespace["__all__"], *others, *dunders})

    return __dir__
