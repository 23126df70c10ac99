"""Leads from a call in a backward pass to the forward call behind it.

A forward call is noted in the metadata of its autograd node, so the note goes when the graph does.
The result gets that node only after a mode has returned it, so each note waits for the next call.
"""

from __future__ import annotations

import sys
import threading
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.autograd.function import BackwardCFunction
from torch.utils.weak import TensorWeakRef

from pyascend.torch._audit.aten import is_double
from pyascend.torch._audit.interceptor import AtenCall
from pyascend.torch._audit.places import Place, calling_frame, place_of

_KEY = "pyascend"


class ForwardCall(NamedTuple):
    operator: str
    place: Place | None  # None if it ran before the audit began, or under torch.func
    numbers: tuple[int | float, ...] = ()  # among its arguments
    is_cpu_only: bool = False  # then so is its derivative
    is_builtin: bool = True  # its derivative is torch's code, which the user cannot edit


class _Waiting(threading.local):
    note: tuple[TensorWeakRef, ForwardCall] | None = None


_waiting = _Waiting()


def _may_get_a_node(args: tuple[Any, ...]) -> bool:
    if not torch.is_grad_enabled():
        # Only inference mode and the forward method of an autograd.Function switch off both.
        return not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled())
    tensors = args[0] if args and isinstance(args[0], list) else args
    return any(isinstance(x, torch.Tensor) and x.requires_grad for x in tensors)


def note_forward_call(aten: AtenCall, result: Any, is_cpu_only: bool) -> None:
    if aten.traits.is_view or not _may_get_a_node(aten.args):
        return
    if isinstance(result, tuple | list) and result:
        result = result[0]
    if isinstance(result, torch.Tensor):
        name = aten.traits.name
        if name == "_to_copy":  # on an NPU, the gradient of `.double()` is no float64 either
            name, is_cpu_only = "to", is_cpu_only or is_double(**aten.kwargs)
        numbers = tuple(aten.arguments(int | float))
        call = ForwardCall(name, place_of(calling_frame()), numbers, is_cpu_only)
        # A write into a view gives its base a new node.
        _waiting.note = TensorWeakRef(result if result._base is None else result._base), call


def attach_waiting_note() -> None:
    if _waiting.note is None:
        return
    (reference, call), _waiting.note = _waiting.note, None
    result = reference()
    if result is not None and result._base is None and result.grad_fn is not None:
        result.grad_fn.metadata.setdefault(_KEY, call)


def _engine_made_the_call(caller: FrameType) -> bool:
    """Unlike a hook, or a forward pass that a checkpoint repeats."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame is not caller:
        if frame.f_code.co_name == "_engine_run_backward":
            return True
        if frame.f_globals.get("__name__") == "torch.utils.checkpoint":
            return False
        frame = frame.f_back
    return caller.f_back is None  # the engine has threads of its own for devices


def find_forward_call(caller: FrameType) -> ForwardCall | None:
    """The call whose derivative is running, if one is. `caller` is the `calling_frame()`."""
    node = torch._C._current_autograd_node()
    if node is None:
        return None
    call: ForwardCall = node.metadata.get(_KEY) or ForwardCall(node.name(), None)
    if _engine_made_the_call(caller):
        return call
    if isinstance(node, BackwardCFunction) and node.name() != "CheckpointFunctionBackward":
        return ForwardCall(node.name().removesuffix("Backward"), call.place, is_builtin=False)
    return None
