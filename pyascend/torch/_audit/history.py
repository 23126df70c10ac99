"""What a thread did just before its present call, where that changes what the call means.

It holds no tensor, so that each is freed when it would be without an audit.
"""

from __future__ import annotations

import threading
from itertools import dropwhile
from types import FrameType
from typing import Any, NamedTuple

import torch

from pyascend._report.events import Sighting
from pyascend.torch._audit.frames import calling_frame
from pyascend.torch._audit.interceptor import AtenCall
from pyascend.torch._audit.mask_index import MaskIndex
from pyascend.torch._audit.npu_call import is_plain
from pyascend.torch._audit.rewrites import Indexed


def _elements(tensor: torch.Tensor) -> Any:
    """Tells them from any others. An assignment drops leading axes of size 1 from its value."""
    if type(tensor) is not torch.Tensor or not is_plain(tensor):
        return object()
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return tensor.data_ptr(), tensor.dtype, tuple(dropwhile(lambda axis: axis[0] == 1, axes))


class Selection(NamedTuple):
    """A call of `a[mask]`."""

    indexed: Indexed
    sighting: Sighting
    result: Any  # its `_elements`
    has_gradient: bool  # which tells the result from its `detach()`


class History(threading.local):
    _literals: tuple[tuple[int, int, int], ...] = ()  # the last two, as in `a[[True]] = 0`
    _selection: Selection | None = None

    def note(self, aten: AtenCall, result: Any) -> None:
        if aten.traits.name == "lift_fresh":
            frame = calling_frame()
            self._literals = *self._literals[-1:], (result._cdata, id(frame), frame.f_lasti)
        elif not aten.traits.is_view:
            self._selection = None

    def note_selection(self, index: MaskIndex, sighting: Sighting, result: torch.Tensor) -> None:
        has_gradient = index.a.requires_grad and torch.is_grad_enabled()
        self._selection = Selection(Indexed.of(index), sighting, _elements(result), has_gradient)

    def is_literal(self, tensor: torch.Tensor, frame: FrameType) -> bool:
        """Whether the running instruction has itself made the tensor from Python's data."""
        return (tensor._cdata, id(frame), frame.f_lasti) in self._literals

    def selection_that_gave(self, tensor: torch.Tensor) -> Selection | None:
        """If no other call has run since."""
        selection = self._selection
        if selection is None or selection.has_gradient != tensor.requires_grad:
            return None
        return selection if selection.result == _elements(tensor) else None
