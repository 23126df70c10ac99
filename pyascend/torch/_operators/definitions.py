"""Defines `torch.ops.pyascend.*`: each operator's CPU kernel, fake kernel, gradient and vmap rule.

A result is always contiguous, so that the fake kernel knows its strides whatever the sizes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

import pyascend
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._interop.torch import view
from pyascend._rules.operators import OPERATORS
from pyascend.torch._operators.arguments import tensors_in, torch_dtype, with_own_dtype, zero_d
from pyascend.torch._operators.batching import vmap_rule
from pyascend.torch._operators.checks import (
    check_operator_call,
    refusals_as_errors,
    result_device,
    result_shape,
)
from pyascend.torch._operators.gradients import autograd_kernel
from pyascend.torch._operators.schemas import overload_names, schema

_LIBRARY = torch.library.Library("pyascend", "DEF")  # the operators live as long as this does
_CPU = torch.device("cpu")


def _cpu_kernel(
    signature: OpSignature, *inputs: Any, scalar_dtype: torch.dtype | None = None, **options: Any
) -> torch.Tensor:
    # As operands rather than tensors, they cannot be redirected back to this operator.
    with refusals_as_errors(signature):
        operands = [
            view(value, name)
            if isinstance(value, torch.Tensor)
            else with_own_dtype(value, scalar_dtype)
            for value, name in zip(inputs, signature.input_names, strict=True)
        ]
    return getattr(pyascend, signature.label)(*operands, **options).contiguous()


def _fake_kernel(signature: OpSignature, *inputs: Any, **options: Any) -> torch.Tensor:
    """It is also the kernel for the meta device, which gets any call with a meta tensor."""
    tensors = tensors_in(inputs)
    if (device := result_device(tensors)) is None:
        devices = " and ".join(sorted({str(tensor.device) for tensor in tensors}))
        raise RuntimeError(
            f"{signature.label}: expected all tensors to be on the same device, but found {devices}"
        )
    call = check_operator_call(signature, inputs, **options)
    shapes = [tensor.shape for tensor in tensors]
    shape = result_shape(shapes, call.reduced_axes, options.get("keepdims", False))
    return torch.empty(shape, dtype=torch_dtype(call.out.dtype), device=device)


def _with_tensors_restored(
    kernel: Callable[..., torch.Tensor], scalar_places: tuple[int, ...]
) -> Callable[..., torch.Tensor]:
    """TorchScript may pass a constant 0-d tensor as a number, which would promote differently."""

    def restoring(*inputs: Any, **options: Any) -> torch.Tensor:
        restored = [
            x if isinstance(x, torch.Tensor) or i in scalar_places else zero_d(x, _CPU)
            for i, x in enumerate(inputs)
        ]
        return kernel(*restored, **options)

    return restoring


def _define_overload(signature: OpSignature, form: str, scalar_places: tuple[int, ...]) -> None:
    operator = signature.operator
    name = operator.name if form == "default" else f"{operator.name}.{form}"
    _LIBRARY.define(name + schema(operator, scalar_places), tags=(torch.Tag.pt2_compliant_tag,))
    overload = getattr(getattr(torch.ops.pyascend, operator.name), form)
    cpu = _with_tensors_restored(partial(_cpu_kernel, signature), scalar_places)
    autograd = _with_tensors_restored(partial(autograd_kernel, signature, overload), scalar_places)
    no_gradient = torch.library.fallthrough_kernel
    _LIBRARY.impl(name, cpu, "CPU")
    _LIBRARY.impl(name, autograd if operator.selects else no_gradient, "Autograd")
    torch.library.register_fake(overload, partial(_fake_kernel, signature), lib=_LIBRARY)
    torch.library.register_vmap(overload, partial(vmap_rule, signature, overload), lib=_LIBRARY)


def define_operators() -> None:
    for operator in OPERATORS:
        if operator.shape_rule >= 2 or len(operator.attributes) > 2:
            continue
        for scalar_places, form in overload_names(operator).items():
            _define_overload(ONE_CALL_SIGNATURES[operator.name], form, scalar_places)
