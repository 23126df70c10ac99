"""Leads from a call in a backward pass to the forward call behind it.

A forward call is noted in the metadata of its autograd node, so the note goes when the graph does.
The result gets that node only after a mode has returned it, so each note waits for the next call.
Under torch.func a mode never sees the tensor that gets the node, so the note goes by its number.
"""

from __future__ import annotations

import sys
import threading
from collections import OrderedDict
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.autograd.function import BackwardCFunction
from torch.utils.weak import TensorWeakRef

from pyascend._report.places import Place
from pyascend.torch._audit.aten import is_double
from pyascend.torch._audit.frames import calling_frame, module_of, outwards, place_of
from pyascend.torch._audit.interceptor import AtenCall

_next_node_number = torch._C._autograd._get_sequence_nr
_KEY = "pyascend"
_MAX_NUMBERED_CALLS = 20_000


class ForwardCall(NamedTuple):
    operator: str
    place: Place | None  # None if it ran before the audit began
    numbers: tuple[int | float, ...] = ()  # among its arguments
    is_cpu_only: bool = False  # then so is its derivative
    waits: bool = False  # it made the host wait, and that has been reported
    is_builtin: bool = True  # its derivative is torch's code, which the user cannot edit


def _may_get_a_node(args: tuple[Any, ...]) -> bool:
    if not torch.is_grad_enabled():
        # Only inference mode and the forward method of an autograd.Function switch off both.
        return not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled())
    tensors = args[0] if args and isinstance(args[0], list) else args
    return any(isinstance(x, torch.Tensor) and x.requires_grad for x in tensors)


def _describe(aten: AtenCall, is_cpu_only: bool, waits: bool) -> ForwardCall:
    name = aten.traits.name
    if name == "_to_copy":  # on an NPU, the gradient of `.double()` is no float64 either
        name, is_cpu_only = "to", is_cpu_only or is_double(**aten.kwargs)
    numbers = tuple(aten.arguments(int | float))
    return ForwardCall(name, place_of(calling_frame()), numbers, is_cpu_only, waits)


def _engine_made_the_call(caller: FrameType) -> bool:
    """Unlike a hook, or a forward pass that a checkpoint repeats."""
    for frame in outwards(sys._getframe()):
        if frame is caller:
            break
        if frame.f_code.co_name == "_engine_run_backward":
            return True
        if module_of(frame) == "torch.utils.checkpoint":
            return False
    return caller.f_back is None  # the engine has threads of its own for devices


class Origins(threading.local):
    """Each thread has its own, as each numbers its nodes from 0."""

    def __init__(self) -> None:
        self._waiting: tuple[TensorWeakRef, ForwardCall] | None = None
        self._next_number = _next_node_number()
        self._by_number: OrderedDict[int, ForwardCall] = OrderedDict()

    def note(
        self, aten: AtenCall, result: Any, is_cpu_only: bool = False, waits: bool = False
    ) -> None:
        """Of a call that has just run. Its node, if it gets one, was made before it."""
        first, self._next_number = self._next_number, _next_node_number()
        if aten.traits.is_view:
            return
        if _may_get_a_node(aten.args):
            if isinstance(result, tuple | list) and result:
                result = result[0]
            if isinstance(result, torch.Tensor):
                # A write into a view gives its base a new node.
                tensor = result if result._base is None else result._base
                self._waiting = TensorWeakRef(tensor), _describe(aten, is_cpu_only, waits)
        elif first != self._next_number:  # there is one node for each level of torch.func
            call = _describe(aten, is_cpu_only, waits)
            self._by_number.update(dict.fromkeys(range(first, self._next_number), call))
            while len(self._by_number) > _MAX_NUMBERED_CALLS:
                self._by_number.popitem(last=False)

    def attach_waiting_note(self) -> None:
        if self._waiting is None:
            return
        (reference, call), self._waiting = self._waiting, None
        result = reference()
        if result is not None and result._base is None and result.grad_fn is not None:
            result.grad_fn.metadata.setdefault(_KEY, call)

    def find(self, caller: FrameType) -> ForwardCall | None:
        """The call whose derivative is running, if one is. `caller` is the `calling_frame()`."""
        node = torch._C._current_autograd_node()
        if node is None:
            return None
        noted = node.metadata.get(_KEY) or self._by_number.get(node._sequence_nr())
        call: ForwardCall = noted or ForwardCall(node.name(), None)
        if _engine_made_the_call(caller):
            return call
        if isinstance(node, BackwardCFunction) and node.name() != "CheckpointFunctionBackward":
            return ForwardCall(node.name().removesuffix("Backward"), call.place, is_builtin=False)
        return None
