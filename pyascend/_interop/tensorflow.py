"""TensorFlow tensors are immutable, and share their memory with constants and variables."""

from __future__ import annotations

from pyascend._interop.basics import Contents, is_instance


def owns(value: object) -> bool:
    return is_instance(value, "tensorflow", "Tensor")


def contents(tensor: object, name: str) -> Contents:
    why = "is read-only (a TensorFlow tensor is immutable; take a new result instead)"
    return Contents(tensor, why_read_only=why)
