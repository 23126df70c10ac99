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
from pyascend.torch._audit.npu_call import is_plain
from pyascend.torch._audit.rewrites import Indexed


def _elements(tensor: torch.Tensor) -> Any:
    """Tells them from any others. An assignment drops leading axes of size 1 from its value."""
    if type(tensor) is not torch.Tensor or not is_plain(tensor):
        return object()
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return tensor.data_ptr(), tuple(dropwhile(lambda axis: axis[0] == 1, axes))


class Selection(NamedTuple):
    """A call of `a[mask]`."""

    indexed: Indexed
    sighting: Sighting
    result: Any  # its `_elements`


class History(threading.local):
    _literal: tuple[int, int, int] | None = None
    _selection: Selection | None = None

    def note(self, aten: AtenCall, result: Any) -> None:
        if aten.traits.name == "lift_fresh":
            frame = calling_frame()
            self._literal = result._cdata, id(frame), frame.f_lasti
        elif not aten.traits.is_view:
            self._selection = None

    def note_selection(self, indexed: Indexed, sighting: Sighting, result: torch.Tensor) -> None:
        self._selection = Selection(indexed, sighting, _elements(result))

    def is_literal(self, tensor: torch.Tensor, frame: FrameType) -> bool:
        """Whether the running instruction has itself made the tensor from Python's data."""
        return self._literal == (tensor._cdata, id(frame), frame.f_lasti)

    def selection_that_gave(self, tensor: torch.Tensor) -> Selection | None:
        """If no other call has run since."""
        selection = self._selection
        return selection if selection and selection.result == _elements(tensor) else None
