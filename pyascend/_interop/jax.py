"""JAX arrays are immutable, but their DLPack export does not say so."""

from __future__ import annotations

from pyascend._interop.basics import Contents, is_instance


def owns(value: object) -> bool:
    return is_instance(value, "jax", "Array")


def contents(array: object, name: str) -> Contents:
    return Contents(array, why_read_only="is read-only (a JAX array is immutable)")
