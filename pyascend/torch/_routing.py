"""Sends a one-call function to its torch operator, whenever torch needs to see the call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.fx.immutable_collections import immutable_list

import pyascend
from pyascend._bindings.float_mode import ieee_mode
from pyascend._calls.huge_ints import is_huge
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._interop import torch as interop
from pyascend._interop.basics import Use, off_the_cpu
from pyascend._interop.borrowing import borrow
from pyascend.torch import _dynamo
from pyascend.torch._checks import check, has_own_dispatch, result_device, tensors_in
from pyascend.torch._operators import define_operators, torch_dtype

_NUMBERS = (int, float, np.generic)
_SYMBOLS: dict[type, type] = {torch.SymBool: bool, torch.SymInt: int, torch.SymFloat: float}
_SCALARS = (*_NUMBERS, *_SYMBOLS)
_CONSTANTS = (np.ndarray, list, tuple, immutable_list)  # the last is a list under torch.compile


def _needs_operator(tensors: list[torch.Tensor], is_write: bool) -> bool:
    if any(map(has_own_dispatch, tensors)):
        return True
    if not tensors or interop.runs_eagerly():
        return False
    if interop.is_tracing() or torch._C._are_functorch_transforms_active():
        return True
    return not is_write  # a mode that only watches is not worth a copy of the result


def _fits_operator(value: object) -> bool:
    if isinstance(value, torch.Tensor):
        is_plain = not (interop.why_not_dense(value) or interop.named_axes(value))
        return is_plain and value.device.type in ("cpu", "meta")
    return type(value) in _CONSTANTS or (isinstance(value, _SCALARS) and not is_huge(value))


def _find_device(signature: OpSignature, inputs: Sequence[Any], out: Any) -> torch.device:
    """The CPU, or the meta device if the whole call is there and so has only shapes to find."""
    device = result_device(tensors_in(inputs) or [out])
    if device is not None and (out is None or out.device == device):
        return device
    named = zip((*signature.input_names, signature.out_name), (*inputs, out), strict=True)
    raise off_the_cpu(next(name for name, x in named if getattr(x, "is_meta", False)), "meta")


def _with_known_items(value: Any) -> Any:
    """A list's dtype depends on its items' values, so the graph is tied to any symbolic ones."""
    if isinstance(value, list | tuple):
        return [_with_known_items(item) for item in value]
    return _SYMBOLS[type(value)](value) if type(value) in _SYMBOLS else value


def _as_argument(value: Any, name: str, device: torch.device) -> Any:
    """An array or a list becomes a tensor, which is a constant of the graph."""
    if type(value) not in _CONSTANTS:
        return value
    if interop.is_tracing():
        value = _with_known_items(value)
    array = borrow(value, name, Use.COPYABLE).array
    copy = array.astype(array.dtype.newbyteorder("="), order="C")
    bits = torch.as_tensor(copy.view(f"u{copy.real.itemsize}"), device=device)
    return bits.view(torch_dtype(copy.dtype))


def _as_scalar(scalar: Any) -> tuple[Any, torch.dtype | None]:
    """An int64 or a float, which is all that every tracer takes, and the dtype that it had."""
    if isinstance(scalar, bool) or (isinstance(scalar, int) and scalar >= 2**63):
        scalar = np.array(scalar)[()]
    if not isinstance(scalar, np.generic):
        return scalar, None
    with ieee_mode():
        wide = scalar.astype(np.int64) if scalar.dtype.kind in "biu" else scalar
        return wide.item(), torch_dtype(scalar.dtype)


@contextmanager
def _hidden_from_jit_trace() -> Iterator[None]:
    """Under torch.jit.trace, sizes are tensors, and looking at them warns."""
    if not torch.jit.is_tracing():
        yield
        return
    state = torch._C._get_tracing_state()
    torch._C._set_tracing_state(None)
    try:
        yield
    finally:
        torch._C._set_tracing_state(state)


def _call_operator(signature: OpSignature, inputs: Sequence[Any], **options: Any) -> torch.Tensor:
    """In a schema, only the last input may be a scalar."""
    name = signature.operator.name
    if not isinstance(inputs[0], torch.Tensor):
        name, inputs = signature.operator.mirror, inputs[::-1]
    overloads = getattr(torch.ops.pyascend, name)
    if isinstance(inputs[-1], torch.Tensor):
        return overloads.Tensor(*inputs, **options)
    value, scalar_dtype = _as_scalar(inputs[-1])
    return overloads.Scalar(*inputs[:-1], value, scalar_dtype=scalar_dtype, **options)


def route(
    signature: OpSignature, inputs: Sequence[Any], out: Any, dtype: Any, platform: Any
) -> Any:
    """The call's result. None leaves it to the general path, which runs it or says why not."""
    tensors = tensors_in((*inputs, out))
    if not _needs_operator(tensors, is_write=out is not None):
        return None
    if not all(map(_fits_operator, (*inputs, *tensors))):
        return None
    if all(isinstance(value, _NUMBERS) for value in inputs):
        inputs = [np.array(value) for value in inputs]  # with no tensor, they count as 0-d ones
    elif all(isinstance(value, _SCALARS) for value in inputs):
        return None
    if out is not None and not isinstance(out, torch.Tensor):
        return None

    named = dict(zip(signature.input_names, inputs, strict=True))
    if _dynamo.is_building_graph():
        _dynamo.check_numpy_scalars(named)
        if platform is None:
            _dynamo.guard_on_platform()
    device = _find_device(signature, inputs, out)
    inputs = [_as_argument(value, name, device) for name, value in named.items()]
    # The operator checks too, but it never sees `out`, and knows nothing of the caller's names.
    with _hidden_from_jit_trace():
        call = check(signature, inputs, out, dtype, platform)
    result_dtype = None if out is None and dtype is None else torch_dtype(call.out.dtype)
    result = _call_operator(signature, inputs, dtype=result_dtype, platform=call.platform.name)
    return result if out is None else out.copy_(result)


def install() -> None:
    define_operators()
    interop.set_router(route)
    torch.compiler.allow_in_graph([getattr(pyascend, name) for name in ONE_CALL_SIGNATURES])
