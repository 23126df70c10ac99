"""Passes memory between NumPy and torch. Only a caller who holds a torch tensor gets here."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from pyascend._dtypes import BF16

if TYPE_CHECKING:
    from numpy.typing import NDArray


def from_array(array: NDArray[Any]) -> Any:
    torch = sys.modules["torch"]
    if not array.dtype.isnative:
        array = array.byteswap().view(array.dtype.newbyteorder())
    if array.dtype == BF16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def to_array(tensor: Any) -> NDArray[Any]:
    """For memory that is held beyond one call: `.numpy()` stops torch from reallocating it."""
    torch = sys.modules["torch"]
    plain = tensor.detach().resolve_neg()
    is_bf16 = plain.dtype == torch.bfloat16
    array: NDArray[Any] = plain.view(torch.int16).numpy().view(BF16) if is_bf16 else plain.numpy()
    if tensor.requires_grad:
        array.flags.writeable = False
    return array
