"""Defines `torch.ops.pyascend.*`: for each operator a CPU kernel, a fake kernel and a vmap rule.

A result is always contiguous, so that the fake kernel knows its strides whatever the sizes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

import pyascend
from pyascend import _dtypes
from pyascend._bindings.float_mode import ieee_mode
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import AclnnError, Refusal
from pyascend._interop.torch import view
from pyascend._rules.operators import FIRST_EIGHT
from pyascend.torch._checks import check, one_element, result_device, stand_in, tensors_in

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall

_OPTIONS = "*, ScalarType? dtype=None, str? platform=None"
_SCHEMAS = {
    "Tensor": f"(Tensor self, Tensor other, {_OPTIONS}) -> Tensor",
    # torch widens every scalar to 64 bits, and CANN's rules depend on a scalar's dtype.
    "Scalar": f"(Tensor self, Scalar other, {_OPTIONS}, ScalarType? scalar_dtype=None) -> Tensor",
}
_LIBRARY = torch.library.Library("pyascend", "DEF")  # the operators live as long as this does


def torch_dtype(dtype: _dtypes.NumpyDType) -> torch.dtype:
    return getattr(torch, dtype.name)


@contextmanager
def _refusals_as_errors(signature: OpSignature) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise refusal.as_error(signature.label) from None


def _narrowed(value: Any, scalar_dtype: torch.dtype | None) -> Any:
    """A scalar gets back the dtype that it had before torch widened it."""
    if scalar_dtype is None or not isinstance(value, int | float | complex):
        return value
    with ieee_mode():
        return np.array(value).astype(_dtypes.from_user(scalar_dtype))[()]


def _cpu_kernel(
    signature: OpSignature, *inputs: Any, scalar_dtype: torch.dtype | None = None, **options: Any
) -> torch.Tensor:
    # As operands rather than tensors, they cannot be routed back to this operator.
    with _refusals_as_errors(signature):
        operands = [
            view(value, name) if isinstance(value, torch.Tensor) else _narrowed(value, scalar_dtype)
            for value, name in zip(inputs, signature.input_names, strict=True)
        ]
    return getattr(pyascend, signature.label)(*operands, **options).contiguous()


def _check_arguments(
    signature: OpSignature,
    inputs: Sequence[Any],
    dtype: torch.dtype | None = None,
    platform: str | None = None,
    scalar_dtype: torch.dtype | None = None,
) -> CheckedCall:
    def concrete(value: Any) -> Any:
        if isinstance(value, torch.SymInt) and not signature.operator.compares:
            value = 0 if -(2**31) <= value < 2**31 else 2**31  # the result's dtype depends on this
        if isinstance(value, torch.Tensor):
            return value
        return _narrowed(stand_in(value), scalar_dtype)

    with _refusals_as_errors(signature):
        return check(signature, [*map(concrete, inputs)], None, dtype, platform)


def _fake_kernel(signature: OpSignature, *inputs: Any, **options: Any) -> torch.Tensor:
    """It is also the kernel for the meta device, which gets any call with a meta tensor."""
    tensors = tensors_in(inputs)
    if (device := result_device(tensors)) is None:
        devices = " and ".join(sorted({str(tensor.device) for tensor in tensors}))
        raise RuntimeError(
            f"{signature.label}: expected all tensors to be on the same device, but found {devices}"
        )
    dtype = torch_dtype(_check_arguments(signature, inputs, **options).out.dtype)
    shape = torch.broadcast_shapes(*(tensor.shape for tensor in tensors))
    return torch.empty(shape, dtype=dtype, device=device)


def _sample_rank(tensor: torch.Tensor, batch_axis: int | None) -> int:
    return int(tensor.ndim) - (batch_axis is not None)


def _batch_first(value: Any, batch_axis: int | None, rank: int) -> Any:
    """With its batch axis before `rank` axes, where broadcasting leaves it alone."""
    if batch_axis is None:
        return value
    padding = (None,) * (rank - _sample_rank(value, batch_axis))
    return value.movedim(batch_axis, 0)[:, *padding]


def _vmap_rule(
    signature: OpSignature,
    overload: Any,
    info: Any,
    batch_axes: tuple[int | None, ...],
    *inputs: Any,
    **options: Any,
) -> tuple[torch.Tensor, int]:
    def compute_dtype(values: Sequence[Any]) -> object:
        operands = [stand_in(x) if isinstance(x, torch.Tensor) else x for x in values]
        return _check_arguments(signature, operands, **options).compute_dtype

    pairs = list(zip(inputs, batch_axes, strict=True))
    ranks = [_sample_rank(x, axis) if isinstance(x, torch.Tensor) else 0 for x, axis in pairs]
    samples = [x if axis is None else one_element(x.dtype, x.ndim - 1) for x, axis in pairs]
    batches = [_batch_first(x, axis, max(ranks)) for x, axis in pairs]
    for_one_sample = compute_dtype(samples)
    try:
        is_same_call = compute_dtype(batches) == for_one_sample
    except AclnnError:
        is_same_call = False
    if is_same_call or info.batch_size == 0:
        return overload(*batches, **options), 0

    # The batch axis would hide a 0-d tensor from the 950's promotion, or pass the rank limit.
    results = [
        overload(*(x if axis is None else x.select(axis, i) for x, axis in pairs), **options)
        for i in range(info.batch_size)
    ]
    return torch.stack(results), 0


def define_operators() -> None:
    for operator in FIRST_EIGHT:
        signature = ONE_CALL_SIGNATURES[operator.name]
        for form, schema in _SCHEMAS.items():
            name = f"{operator.name}.{form}"
            _LIBRARY.define(name + schema, tags=(torch.Tag.pt2_compliant_tag,))
            overload = getattr(getattr(torch.ops.pyascend, operator.name), form)
            _LIBRARY.impl(name, partial(_cpu_kernel, signature), "CPU")
            _LIBRARY.impl(name, torch.library.fallthrough_kernel, "Autograd")  # no gradient
            torch.library.register_fake(overload, partial(_fake_kernel, signature), lib=_LIBRARY)
            rule = partial(_vmap_rule, signature, overload)
            torch.library.register_vmap(overload, rule, lib=_LIBRARY)
