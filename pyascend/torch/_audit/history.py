"""What a thread did just before its present call, where that changes what the call means.

It holds no tensor, so that each is freed when it would be without an audit.
"""

from __future__ import annotations

import threading
from itertools import dropwhile
from typing import Any, NamedTuple

import torch

from pyascend._report.events import Site
from pyascend.torch._audit.frames import calling_frame
from pyascend.torch._audit.interceptor import AtenCall
from pyascend.torch._audit.mask_index import MaskIndex
from pyascend.torch._audit.npu_call import is_plain


def _as_made_here(tensor: torch.Tensor) -> tuple[int, int, int]:
    """Tells it, and the program's running instruction, from any others."""
    frame = calling_frame()
    return tensor._cdata, id(frame), frame.f_lasti


def _elements(tensor: torch.Tensor) -> Any:
    """Tells them from any others. An assignment drops leading axes of size 1 from its value."""
    if type(tensor) is not torch.Tensor or not is_plain(tensor):
        return object()
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return tensor.data_ptr(), tensor.dtype, tuple(dropwhile(lambda axis: axis[0] == 1, axes))


class Selection(NamedTuple):
    """A call of `a[mask]`."""

    indexing: MaskIndex  # without data
    mask_id: int
    site: Site
    result: Any  # its `_elements`
    has_gradient: bool  # which tells the result from its `detach()`

    def picks_as(self, other: MaskIndex) -> bool:
        """Whether the same mask picks the same places of a tensor like that one."""
        own, theirs = (
            (index.a.shape, index.a.dtype, index.axis, index.mask.shape)
            for index in (self.indexing, other)
        )
        return own == theirs and self.mask_id == other.mask._cdata


class History(threading.local):
    _literals: tuple[tuple[int, int, int], ...] = ()  # the last two, as in `a[[True]] = 0`
    _selection: Selection | None = None

    def note(self, aten: AtenCall, result: Any) -> None:
        if aten.traits.name == "lift_fresh":
            self._literals = *self._literals[-1:], _as_made_here(result)
        elif not aten.traits.is_view:
            self._selection = None

    def note_selection(self, index: MaskIndex, site: Site, result: torch.Tensor) -> None:
        has_gradient = index.a.requires_grad and torch.is_grad_enabled()
        mask_id, elements = index.mask._cdata, _elements(result)
        self._selection = Selection(index.without_data(), mask_id, site, elements, has_gradient)

    def is_literal(self, tensor: torch.Tensor) -> bool:
        """Whether the running instruction has itself made the tensor from Python's data."""
        return _as_made_here(tensor) in self._literals

    def selection_that_gave(self, tensor: torch.Tensor) -> Selection | None:
        """If no other call has run since."""
        selection = self._selection
        if selection is None or selection.has_gradient != tensor.requires_grad:
            return None
        return selection if selection.result == _elements(tensor) else None
