"""Each thread's mask mode and mask register."""

from __future__ import annotations

from typing import overload

from pyascend._bindings.vector_call import get_mask_state, set_mask_state
from pyascend._errors import AscendCError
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
    if length is not None and (high is not None or low is not None):
        raise AscendCError("SetVectorMask: pass either length, or high and low")
    if low is not None:
        bits = bounded(high, "SetVectorMask: high", _ALL_ONES) << 64
        bits |= bounded(low, "SetVectorMask: low", _ALL_ONES)
    else:
        longest = _ALL_ONES if is_counting else _REGISTER_BITS
        length = bounded(high if length is None else length, "SetVectorMask: length", longest)
        bits = length if is_counting else (1 << length) - 1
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
