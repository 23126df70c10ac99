"""Each thread's mask mode and mask register."""

from __future__ import annotations

from typing import overload

from pyascend._bindings.vector_call import get_mask_state, set_mask_state
from pyascend._errors import AscendCError, Refusal
from pyascend.ascendc._arguments import bounded

_ALL_ONES = 2**64 - 1  # in a word of the register
_REGISTER_BITS = 128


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
    is_counting, _, _ = get_mask_state()
    try:
        if length is not None and (high is not None or low is not None):
            raise Refusal("pass either length, or high and low")
        if low is not None:
            bits = bounded(high, "high", _ALL_ONES) << 64 | bounded(low, "low", _ALL_ONES)
        elif is_counting:
            bits = bounded(high if length is None else length, "length", _ALL_ONES)
        else:
            bits = (1 << bounded(high if length is None else length, "length", _REGISTER_BITS)) - 1
    except Refusal as refusal:
        raise AscendCError(f"SetVectorMask: {refusal}") from None
    set_mask_state(is_counting, bits & _ALL_ONES, bits >> 64)


def ResetMask() -> None:
    """Enable every lane in this thread's mask register. The mode stays as it is."""
    is_counting, _, _ = get_mask_state()
    set_mask_state(is_counting, _ALL_ONES, _ALL_ONES)


def SetMaskCount() -> None:
    """Put this thread in counter mode, where the mask is a total number of elements."""
    _, low, high = get_mask_state()
    set_mask_state(True, low, high)


def SetMaskNorm() -> None:
    """Put this thread in normal mode, where the mask picks the lanes of each repeat."""
    _, low, high = get_mask_state()
    set_mask_state(False, low, high)


for _function in (SetVectorMask, ResetMask, SetMaskCount, SetMaskNorm):
    _function.__module__ = "pyascend.ascendc"
