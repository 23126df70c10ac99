"""Torch tensors. Only a caller who holds one gets here."""

from __future__ import annotations

import sys
from functools import cache
from typing import TYPE_CHECKING, Any

from pyascend._bindings import torch_tensors
from pyascend._bindings.operand import Operand
from pyascend._dtypes import to_numpy
from pyascend._interop.basics import Use, is_instance, off_the_cpu
from pyascend._rules.dtypes import BF16

if TYPE_CHECKING:
    from numpy.typing import NDArray


@cache
def _connect() -> None:
    torch_tensors.connect(sys.modules["torch"])


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def read(tensor: Any, name: str, use: Use) -> Operand:
    _connect()
    if tensor.device.type != "cpu":
        raise off_the_cpu(name, tensor.device)
    is_negated = tensor.is_neg()  # its memory does not hold the pending negation
    operand = torch_tensors.from_tensor(tensor.resolve_neg() if is_negated else tensor)
    operand.torch_tensor = tensor
    if is_negated:
        operand.why_read_only = "is a lazily negated view (call .resolve_neg() on it)"
    if use is not Use.COPYABLE and tensor.requires_grad:
        operand.why_read_only = "requires grad (pass its .detach())"
    return operand


def to_array(tensor: Any) -> NDArray[Any]:
    """For memory that is held beyond one call: `.numpy()` stops torch from reallocating it."""
    torch = sys.modules["torch"]
    plain = tensor.detach().resolve_neg()
    array: NDArray[Any]
    if plain.dtype == torch.bfloat16:
        array = plain.view(torch.int16).numpy().view(to_numpy(BF16))
    else:
        array = plain.numpy()
    if tensor.requires_grad:
        array.flags.writeable = False
    return array
