"""Sends a one-call function to its torch operator, whenever torch needs to see the call."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch.fx.immutable_collections import immutable_list

import pyascend
from pyascend._calls.huge_ints import is_huge
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import Refusal
from pyascend._interop import torch as interop
from pyascend._interop.basics import Use
from pyascend._interop.borrowing import borrow
from pyascend.torch import _dynamo
from pyascend.torch._operators import define_operators, stand_in, torch_dtype

_NUMBERS = (int, float, np.generic)
_SCALARS = (*_NUMBERS, torch.SymBool, torch.SymInt, torch.SymFloat)
_CONSTANTS = (np.ndarray, list, tuple, immutable_list)  # the last is a list under torch.compile


def _has_own_dispatch(tensor: torch.Tensor) -> bool:
    return type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def _needs_operator(tensors: list[torch.Tensor], is_write: bool) -> bool:
    if any(map(_has_own_dispatch, tensors)):
        return True
    if not tensors or interop.runs_eagerly():
        return False
    if interop.is_tracing() or torch._C._are_functorch_transforms_active():
        return True
    return not is_write  # a mode that only watches is not worth a copy of the result


def _fits_operator(value: object) -> bool:
    if isinstance(value, torch.masked.MaskedTensor):  # it takes no operator but torch's own
        return False
    if isinstance(value, torch.Tensor):
        return value.device.type in ("cpu", "meta") and value.layout == torch.strided
    return type(value) in _CONSTANTS or (isinstance(value, _SCALARS) and not is_huge(value))


def _as_argument(value: Any, name: str) -> Any:
    """An array or a list becomes a tensor, which is a constant of the graph."""
    if type(value) not in _CONSTANTS:
        return value
    array = borrow(value, name, Use.COPYABLE).array
    copy = array.astype(array.dtype.newbyteorder("="), order="C")
    return torch.as_tensor(copy.view(f"u{copy.real.itemsize}")).view(torch_dtype(copy.dtype))


def _as_scalar(scalar: Any) -> tuple[Any, torch.dtype | None]:
    """An int64 or a float, which is all that every tracer takes, and the dtype that it had."""
    if isinstance(scalar, bool) or (isinstance(scalar, int) and scalar >= 2**63):
        scalar = np.array(scalar)[()]
    if not isinstance(scalar, np.generic):
        return scalar, None
    wide = scalar.astype(np.int64) if scalar.dtype.kind in "biu" else scalar
    return wide.item(), torch_dtype(scalar.dtype)


def _call_operator(signature: OpSignature, a: Any, b: Any, **options: Any) -> torch.Tensor:
    name = signature.operator.name
    if not isinstance(a, torch.Tensor):
        name, a, b = signature.operator.mirror, b, a
    overloads = getattr(torch.ops.pyascend, name)
    if isinstance(b, torch.Tensor):
        return overloads.Tensor(a, b, **options)
    value, scalar_dtype = _as_scalar(b)
    return overloads.Scalar(a, value, scalar_dtype=scalar_dtype, **options)


def _write(result: torch.Tensor, out: torch.Tensor, name: str) -> torch.Tensor:
    if out.requires_grad:
        raise Refusal(f"{name} requires grad (pass its .detach()), so it cannot be written")
    # Under torch.jit.trace sizes are tensors, and comparing them warns.
    if not torch.jit.is_tracing() and out.shape != result.shape:
        raise Refusal(
            f"{name} has shape {tuple(out.shape)}, but it must have the broadcast shape "
            f"{tuple(result.shape)}"
        )
    return out.copy_(result)


def route(signature: OpSignature, a: Any, b: Any, out: Any, dtype: Any, platform: Any) -> Any:
    """The call's result. None leaves it to the general path, which runs it or says why not."""
    tensors = [value for value in (a, b, out) if isinstance(value, torch.Tensor)]
    if not _needs_operator(tensors, is_write=out is not None):
        return None
    if not all(map(_fits_operator, (a, b, *tensors))):
        return None
    if isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS):
        a, b = np.array(a), np.array(b)  # two scalars count as 0-d tensors
    elif isinstance(a, _SCALARS) and isinstance(b, _SCALARS):
        return None
    if out is not None and not isinstance(out, torch.Tensor):
        return None

    if _dynamo.is_building_graph():
        _dynamo.check_numpy_scalars(a, b)
        if platform is None:
            _dynamo.guard_on_platform()
    a, b = _as_argument(a, "a"), _as_argument(b, "b")
    # Checked here too, so that a refusal names the caller's own function and arguments.
    call = signature.check(stand_in(a), stand_in(b), stand_in(out), dtype, platform)
    result_dtype = None if out is None and dtype is None else torch_dtype(call.out.dtype)
    result = _call_operator(signature, a, b, dtype=result_dtype, platform=call.platform.name)
    return result if out is None else _write(result, out, signature.names[2])


def install() -> None:
    define_operators()
    interop.route = route
    torch.compiler.allow_in_graph([getattr(pyascend, name) for name in ONE_CALL_SIGNATURES])
