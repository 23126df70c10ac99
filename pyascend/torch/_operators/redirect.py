"""Sends a one-call function to its torch operator, whenever torch needs to see the call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

import pyascend
from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import Operand
from pyascend._calls import dask
from pyascend._calls.arguments import Arguments
from pyascend._calls.gradients import refuse_lost_gradients
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import Refusal
from pyascend._interop import torch as interop
from pyascend._interop.basics import Use, off_the_cpu
from pyascend._interop.metadata import is_plain
from pyascend._interop.reading import read
from pyascend._rules.aclnn_forms import CallOption
from pyascend._rules.dtypes import INPUTS
from pyascend._rules.operators import Role
from pyascend.torch._operators import dynamo
from pyascend.torch._operators.checks import check, has_own_dispatch, result_device
from pyascend.torch._operators.definitions import define_operators
from pyascend.torch._operators.gradients import run_with_gradient
from pyascend.torch._operators.overloads import SIGNATURES, call_overload, tensors_in
from pyascend.torch._operators.running import run
from pyascend.torch._operators.scalars import (
    SCALARS,
    as_constant,
    fit_scalars,
    torch_dtype,
    without_converted_symbols,
    without_symbols,
    without_wide_symbol,
)


def _needs_autograd(signature: OpSignature, arguments: Arguments) -> bool:
    if not signature.operator.carries_values:
        return False
    if signature.in_place and getattr(arguments.out, "requires_grad", False):
        return True  # even under no_grad, since it is for autograd to allow the write
    return any(map(interop.records_gradient, tensors_in(arguments.inputs)))


def _needs_operator(signature: OpSignature, arguments: Arguments) -> bool:
    tensors = tensors_in((*arguments.inputs, arguments.out))
    if not tensors:
        return False
    if any(tensor.is_meta or has_own_dispatch(tensor) for tensor in tensors):
        return True
    if interop.is_tracing() or torch._C._are_functorch_transforms_active():
        return True
    # For a mode that only watches, a write is not worth a copy of the result.
    is_watched = arguments.out is None and not interop.runs_eagerly()
    return is_watched or _needs_autograd(signature, arguments)


def _needs_only_autograd(signature: OpSignature, arguments: Arguments) -> bool:
    """Of a call that `_needs_operator`. It can skip the operator, whose checks cost far more."""
    if not (signature.operator.carries_values and arguments.out is None and interop.runs_eagerly()):
        return False
    return all(
        value.is_cpu and not has_own_dispatch(value)
        if isinstance(value, torch.Tensor)
        else isinstance(value, SCALARS) and role is not Role.MASK
        for value, role in zip(arguments.inputs, signature.operator.roles, strict=True)
    )


def _fits_operator(value: object) -> bool:
    if isinstance(value, torch.Tensor):
        is_dense = not (interop.why_not_dense(value) or interop.named_axes(value))
        return is_dense and value.device.type in ("cpu", "meta")
    if isinstance(value, Operand):
        return is_plain(value) and value.dtype_code in INPUTS
    return isinstance(value, SCALARS)


def _read_input(value: Any, name: str) -> Any:
    """A list, or an array of another library, becomes an operand."""
    if isinstance(value, SCALARS):
        return without_wide_symbol(value)
    if value is None or isinstance(value, torch.Tensor) or dask.is_lazy(value):
        return value
    return read(without_symbols(value) if interop.is_tracing() else value, name, Use.COPYABLE)


def _find_device(signature: OpSignature, inputs: Sequence[Any], out: Any) -> torch.device:
    """The CPU, or the meta device if the whole call is there and so has only shapes to find."""
    device = result_device(tensors_in(inputs) or [out])
    if device is not None and (out is None or out.device == device):
        return device
    named = zip((*signature.input_names, signature.out_name), (*inputs, out), strict=True)
    raise off_the_cpu(next(name for name, x in named if getattr(x, "is_meta", False)), "meta")


@contextmanager
def _hidden_from_jit_trace() -> Iterator[None]:
    """Under torch.jit.trace, looking at a size warns, and so does making a constant."""
    if not torch.jit.is_tracing():
        yield
        return
    state = torch._C._get_tracing_state()
    torch._C._set_tracing_state(None)
    try:
        yield
    finally:
        torch._C._set_tracing_state(state)


def _options(call: CheckedCall, arguments: Arguments) -> dict[str, Any]:
    """The keywords that give the same result as the checked call, with no `out`."""
    operator = call.operator
    options = {x.name: value for x, value in zip(operator.attributes, call.attributes, strict=True)}
    if "platform" in operator.keywords:
        options["platform"] = call.platform.name
    if "dtype" in operator.keywords and not (arguments.out is None and arguments.dtype is None):
        options["dtype"] = torch_dtype(call.out.dtype_code)
    return options


def _constant_result(call: CheckedCall, arguments: Arguments, device: torch.device) -> torch.Tensor:
    """Of a call whose only tensor is `out`."""
    scalars = arguments._replace(
        inputs=tuple(without_symbols(arguments.inputs)),
        out=None,
        dtype=_options(call, arguments).get("dtype"),
        library=CallOption.AS_TORCH,
    )
    answer = run(SIGNATURES[call.operator.name], scalars, as_torch_tensor=False)
    with _hidden_from_jit_trace():
        return as_constant(answer, "the result", device)


def _write(signature: OpSignature, result: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
    if signature.operator.takes_any_out_shape:
        result = result.reshape_as(out)
    try:
        return out.copy_(result)
    except RuntimeError as error:
        if not (out.requires_grad or result.requires_grad):
            raise
        raise Refusal(f"autograd forbids the write to {signature.out_name}: {error}") from None


def redirect(signature: OpSignature, arguments: Arguments) -> Any:
    """The call's result. None leaves it to the general path, which runs it or says why not."""
    operator, names, out = signature.operator, signature.input_names, arguments.out
    if not (out is None or (isinstance(out, torch.Tensor) and _fits_operator(out))):
        return None
    if not _needs_operator(signature, arguments):
        return None
    inputs = list(map(_read_input, arguments.inputs, names))
    if not all(map(_fits_operator, inputs)):
        return None
    if _needs_only_autograd(signature, arguments):
        return run_with_gradient(signature, arguments)

    device = _find_device(signature, inputs, out)
    constants = [None if isinstance(x, torch.Tensor) else x for x in arguments.inputs]
    last = inputs[-1]  # before it becomes a tensor
    attributes = {
        name: without_symbols(value) if isinstance(value, SCALARS) else value
        for name, value in arguments.attributes.items()
    }
    with _hidden_from_jit_trace():
        inputs = [
            as_constant(value, name, device) if isinstance(value, Operand) else value
            for value, name in zip(without_converted_symbols(operator, inputs), names, strict=True)
        ]
        arguments = arguments._replace(inputs=tuple(inputs), attributes=attributes)
        # The operator checks too, but it never sees `out`, and does not know the caller's names.
        call = check(signature, arguments)
        refuse_lost_gradients(signature, constants)
    if isinstance(last, Operand):
        signature.refuse_unfit_list(last, call.inputs[0])
    if dynamo.is_building_graph():
        dynamo.check_numpy_operands(signature, arguments, call)
        if arguments.platform is None and "platform" in operator.keywords:
            dynamo.guard_on_platform()
    if not tensors_in(inputs):
        return _write(signature, _constant_result(call, arguments, device), out)

    with _hidden_from_jit_trace():
        inputs, options = fit_scalars(inputs, call, device)
    options |= _options(call, arguments)
    if signature.in_place and signature.label in SIGNATURES:
        call_overload(signature.label, *inputs, **options)
        return out
    result = call_overload(operator.name, *inputs, **options)
    if out is not None:
        return _write(signature, result, out)
    return tuple(result) if operator.splits_result else result


def install() -> None:
    define_operators()
    interop.set_operator_hook(redirect)
    torch.compiler.allow_in_graph([getattr(pyascend, name) for name in ONE_CALL_SIGNATURES])
