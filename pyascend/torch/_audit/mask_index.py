"""Reads the indices of `a[...]` that hold a mask."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from pyascend.torch._audit.npu_call import has_data, is_plain, stand_in


class MaskIndex(NamedTuple):
    """`a[mask]`, `a[:, mask]` and the like."""

    a: torch.Tensor
    mask: torch.Tensor  # the first, if there are several
    axis: int  # of `a`, at which the mask starts
    is_alone: bool  # no other tensor indexes `a`

    @property
    def row_shape(self) -> tuple[int, ...]:
        """Of the axes that follow the mask's."""
        return tuple(self.a.shape[self.axis + self.mask.ndim :])

    @property
    def can_be_rewritten(self) -> bool:
        return self.is_alone and is_plain(self.a) and not self.a.is_complex()

    def count_hits(self) -> int | None:
        """None if the mask has no data."""
        if not (is_plain(self.mask) and has_data(self.mask)):
            return None
        with torch._C._DisableTorchDispatch():
            return int(self.mask.count_nonzero())

    def with_mask_first(self) -> torch.Tensor:
        """A stand-in for `a` whose leading axes are the mask's, as a verdict needs."""
        if self.axis == 0 or not is_plain(self.a):
            return self.a
        sizes, end = self.a.shape, self.axis + self.mask.ndim
        return stand_in((*sizes[self.axis : end], *sizes[: self.axis], *sizes[end:]), self.a.dtype)

    def without_data(self) -> MaskIndex:
        a, mask = (stand_in(x.shape, x.dtype) for x in (self.a, self.mask))
        return self._replace(a=a, mask=mask)

    def word(self, a: str) -> str:
        return f"{a}[{':, ' * self.axis}mask{'' if self.is_alone else ', ...'}]"


def find_mask_index(a: torch.Tensor, indices: Sequence[Any]) -> MaskIndex | None:
    for axis, index in enumerate(indices):
        if index is not None and index.dtype in (torch.bool, torch.uint8):
            return MaskIndex(a, index, axis, sum(x is not None for x in indices) == 1)
    return None
