"""Ascend C's `Ors` and `Ands` on the host. A call that the device would garble is refused."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, SupportsIndex, overload

from pyascend._bindings.local_tensor import LocalTensor, bounded
from pyascend._bindings.vector import make_instruction
from pyascend._errors import AscendCError, Refusal
from pyascend._vector_rules import (
    DEFAULT_BINARY_CONFIG,
    FULL_REGISTER,
    MASK_STATE,
    WORD,
    BinaryConfig,
    BinaryDefaultType,
    UnaryRepeatParams,
)

__all__ = [
    "DEFAULT_BINARY_CONFIG",
    "MASK_PLACEHOLDER",
    "Ands",
    "AscendCError",
    "BinaryConfig",
    "BinaryDefaultType",
    "LocalTensor",
    "Ors",
    "ResetMask",
    "SetMaskCount",
    "SetMaskNorm",
    "SetVectorMask",
    "UnaryRepeatParams",
]

MASK_PLACEHOLDER = 0


class _Instruction(Protocol):
    @overload
    def __call__(
        self,
        dst: Any,
        src0: Any,
        src1: Any,
        count: SupportsIndex,
        *,
        T: object = ...,
        isSetMask: bool = ...,
        config: BinaryConfig = ...,
        platform: str | None = ...,
    ) -> None:
        """The count form: the first `count` elements."""

    @overload
    def __call__(
        self,
        dst: Any,
        src0: Any,
        src1: Any,
        mask: SupportsIndex | Iterable[SupportsIndex],
        repeatTime: SupportsIndex,
        repeatParams: UnaryRepeatParams | Sequence[int],
        *,
        T: object = ...,
        isSetMask: bool = ...,
        config: BinaryConfig = ...,
        platform: str | None = ...,
    ) -> None:
        """The mask forms: `mask` is a number of lanes, or the bits `[low, high]`."""


def _instruction(name: str, kernel: str, symbol: str) -> _Instruction:
    function = make_instruction(name, kernel)
    function.__name__ = function.__qualname__ = name
    function.__module__ = __name__
    function.__doc__ = f"""`dst = vector {symbol} scalar` in each enabled element.

    {name}(dst, src0, src1, count)
    {name}(dst, src0, src1, mask, repeatTime, repeatParams)

    One source is the vector. The other is an immediate or a tensor's first element.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    return function


Ors = _instruction("Ors", "OR", "|")
Ands = _instruction("Ands", "AND", "&")


@overload
def SetVectorMask(length: int) -> None: ...
@overload
def SetVectorMask(high: int, low: int) -> None: ...
def SetVectorMask(  # type: ignore[misc]  # the first argument has two names
    high: int | None = None, low: int | None = None, *, length: int | None = None
) -> None:
    """Set this thread's mask register, to `length` lanes or to the bits `high, low`.

    In counter mode `length` is the total number of elements.
    """
    try:
        if length is not None and (high, low) != (None, None):
            raise Refusal("pass either length, or high and low")
        if low is not None:
            bits = bounded(high, "high", WORD) << 64 | bounded(low, "low", WORD)
        elif MASK_STATE.counting:
            bits = bounded(high if length is None else length, "length", WORD)
        else:
            bits = (1 << bounded(high if length is None else length, "length", 128)) - 1
    except Refusal as refusal:
        raise AscendCError(f"SetVectorMask: {refusal}") from None
    MASK_STATE.register = (bits & WORD, bits >> 64)


def ResetMask() -> None:
    """Enable every lane in this thread's mask register. The mode stays as it is."""
    MASK_STATE.register = FULL_REGISTER


def SetMaskCount() -> None:
    """Put this thread in counter mode, where the mask is a total number of elements."""
    MASK_STATE.counting = True


def SetMaskNorm() -> None:
    """Put this thread in normal mode, where the mask picks the lanes of each repeat."""
    MASK_STATE.counting = False
