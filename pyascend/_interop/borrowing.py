"""Holds on to a caller's memory, whatever library it came from, as a NumPy array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from pyascend._bindings.operand import Operand
from pyascend._errors import Refusal
from pyascend._interop import torch
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules import dtypes

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Borrowed(NamedTuple):
    operand: Operand
    array: NDArray[Any]


def borrow(value: object, name: str, use: Use = Use.BORROWED) -> Borrowed:
    operand = read(value, name, use)
    tensor = operand.torch_tensor
    array = None if operand.is_scalar else operand.as_array()
    if array is None or array.dtype.hasobject:
        known = f"of dtype {operand.dtype} and rank {operand.ndim}"
        raise Refusal(
            f"{name} is {'a scalar' if operand.is_scalar else known}; pass an array of rank 8 or "
            f"less, of {dtypes.names(dtypes.ALL)}"
        )
    if operand.why_unsound is not None:
        raise Refusal(f"{name} {operand.why_unsound}")
    if tensor is None or use is Use.COPYABLE:
        if operand.why_read_only is not None:
            array = array.view()
            array.flags.writeable = False
        return Borrowed(operand, array)
    if tensor.is_neg() or tensor.is_conj():
        raise Refusal(f"{name} is a lazily negated view, whose memory does not hold its values")
    try:
        array = torch.to_array(tensor)
    except (RuntimeError, TypeError) as error:
        raise Refusal(f"{name} is a tensor whose memory torch will not lend: {error}") from None
    return Borrowed(read(operand.source, name, use), array)  # a lazy copy has now been made
