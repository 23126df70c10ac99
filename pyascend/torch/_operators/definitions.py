"""Defines `torch.ops.pyascend.*`: each operator's CPU kernel, fake kernel, gradient and vmap rule.

A new result is always contiguous, so that the fake kernel knows its strides whatever the sizes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from pyascend._calls.signature import OpSignature
from pyascend._interop import torch as interop
from pyascend._rules.operators import ShapeRule
from pyascend.torch._operators.batching import vmap_rule
from pyascend.torch._operators.checks import (
    as_arguments,
    check_operator_call,
    refusals_as_errors,
    result_device,
    result_shape,
)
from pyascend.torch._operators.gradients import autograd_kernel
from pyascend.torch._operators.overloads import (
    SIGNATURES,
    call_overload,
    overload_names,
    schema,
    tensors_in,
)
from pyascend.torch._operators.running import run, run_batch
from pyascend.torch._operators.scalars import torch_dtype, zero_d

_LIBRARY = torch.library.Library("pyascend", "DEF")  # the operators live as long as this does
_CPU = torch.device("cpu")


def _cpu_kernel(
    signature: OpSignature,
    *inputs: Any,
    batched_values: Sequence[int] | None = None,
    **options: Any,
) -> Any:
    with refusals_as_errors(signature):
        operands = [
            interop.view(value, name, use) if isinstance(value, torch.Tensor) else value
            for value, name, use in zip(inputs, signature.input_names, signature.uses, strict=True)
        ]
        if signature.in_place:
            operands[0].why_read_only = interop.why_unwritable(inputs[0])
        arguments = as_arguments(signature, operands, **options)
        if batched_values:
            result = run_batch(signature, arguments, batched_values)
        else:
            result = run(signature, arguments)
    if signature.in_place:
        return inputs[0]
    return list(result) if signature.operator.splits_result else result.contiguous()


def _fake_kernel(signature: OpSignature, *inputs: Any, **options: Any) -> Any:
    """It is also the kernel for the meta device, which gets any call with a meta tensor."""
    operator, tensors = signature.operator, tensors_in(inputs)
    device = result_device(tensors)
    if device is None or (signature.in_place and inputs[0].device != device):
        devices = " and ".join(sorted({str(tensor.device) for tensor in tensors}))
        raise RuntimeError(
            f"{signature.label}: expected all tensors to be on the same device, but found {devices}"
        )
    call = check_operator_call(signature, inputs, **options)
    if signature.in_place:
        return inputs[0]
    is_compact = operator.shape_rule is ShapeRule.COMPACT
    hits = torch.library.get_ctx().new_dynamic_size() if is_compact else None
    shape = result_shape(call, inputs, hits)
    empty = partial(torch.empty, dtype=torch_dtype(call.out.dtype_code), device=device)
    return [empty(shape[1:]) for _ in range(shape[0])] if operator.splits_result else empty(shape)


def _functional_kernel(signature: OpSignature, *inputs: Any, **options: Any) -> torch.Tensor:
    """For a graph that may hold no writes, where torch's own operators become the same."""
    return inputs[0].copy_(call_overload(signature.operator.name, *inputs, **options))


def _with_tensors_restored(
    kernel: Callable[..., Any], scalar_places: tuple[int, ...]
) -> Callable[..., Any]:
    """TorchScript may pass a constant 0-d tensor as a number, which would promote differently."""

    def restoring(*inputs: Any, **options: Any) -> Any:
        restored = [
            x if isinstance(x, torch.Tensor) or i in scalar_places else zero_d(x, _CPU)
            for i, x in enumerate(inputs)
        ]
        return kernel(*restored, **options)

    return restoring


def _define_overload(signature: OpSignature, form: str, scalar_places: tuple[int, ...]) -> None:
    operator = signature.operator
    name = signature.label if form == "default" else f"{signature.label}.{form}"
    tags = [torch.Tag.pt2_compliant_tag]
    if operator.shape_rule is ShapeRule.COMPACT:
        tags.append(torch.Tag.dynamic_output_shape)
    _LIBRARY.define(name + schema(signature, scalar_places), tags=tags)
    cpu, autograd = (
        _with_tensors_restored(partial(kernel, signature), scalar_places)
        for kernel in (_cpu_kernel, autograd_kernel)
    )
    no_gradient = torch.library.fallthrough_kernel
    _LIBRARY.impl(name, cpu, "CPU")
    _LIBRARY.impl(name, autograd if operator.carries_values else no_gradient, "Autograd")
    if signature.in_place:
        _LIBRARY.impl(name, partial(_functional_kernel, signature), "Functionalize")
    torch.library.register_fake(f"pyascend::{name}", partial(_fake_kernel, signature), lib=_LIBRARY)
    torch.library.register_vmap(f"pyascend::{name}", partial(vmap_rule, signature), lib=_LIBRARY)


def define_operators() -> None:
    for signature in SIGNATURES.values():
        for scalar_places, form in overload_names(signature.operator.name).items():
            _define_overload(signature, form, scalar_places)
