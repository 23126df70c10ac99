"""Paddle tensors. Only DLPack gives their true dtype: NumPy gets bfloat16 as uint16."""

from __future__ import annotations

import sys
from typing import Any

from pyascend._errors import Refusal
from pyascend._interop.basics import Contents, is_instance


def owns(value: object) -> bool:
    return is_instance(value, "paddle", "Tensor")


def contents(tensor: Any, name: str) -> Contents:
    if tensor.is_sparse():  # converting one to NumPy crashes in Paddle
        raise Refusal(f"{name} is a sparse tensor; pass its .to_dense()")
    if tensor.stop_gradient:
        return Contents(tensor)
    # Paddle exports no tensor that needs a gradient.
    return Contents(tensor.detach(), why_read_only="requires grad (pass its .detach())")


def records_gradient(tensor: Any) -> bool:
    return not tensor.stop_gradient and bool(sys.modules["paddle"].is_grad_enabled())


def note_write(tensor: Any) -> None:
    """So that a backward pass which saved the old values raises."""
    tensor._bump_inplace_version()
