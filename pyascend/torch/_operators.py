"""Defines `torch.ops.pyascend.*`: for each operator a CPU kernel, a fake kernel and a vmap rule.

A result is always contiguous, so that the fake kernel knows its strides whatever the sizes.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

import pyascend
from pyascend import _dtypes
from pyascend._bindings.operand import describe
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import AclnnError, Refusal
from pyascend._interop.torch import view
from pyascend._rules.operators import OPERATORS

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


def stand_in(value: Any, rank: int | None = None) -> Any:
    """An operand with the same dtype rules as `value`, but no memory and no symbolic part."""
    if isinstance(value, torch.Tensor):
        rank = value.ndim if rank is None else rank
        return describe(_dtypes.from_user(value.dtype), (1,) * rank, (0,) * rank, None, 0)
    if isinstance(value, torch.SymBool):
        return False
    if isinstance(value, torch.SymFloat):
        return 0.0
    return 0 if isinstance(value, torch.SymInt) else value


def _narrowed(other: Any, scalar_dtype: torch.dtype | None) -> Any:
    if scalar_dtype is None:
        return other
    return np.array(other).astype(_dtypes.from_user(scalar_dtype))[()]


def _check_dtypes(
    signature: OpSignature,
    a: Any,
    b: Any,
    dtype: torch.dtype | None = None,
    platform: str | None = None,
    scalar_dtype: torch.dtype | None = None,
) -> CheckedCall:
    if isinstance(b, torch.SymInt) and not signature.operator.compares:
        b = 0 if -(2**31) <= b < 2**31 else 2**31  # the result's dtype can turn on this
    b = _narrowed(stand_in(b), scalar_dtype)
    try:
        return signature.check(stand_in(a), b, None, dtype, platform)
    except Refusal as refusal:
        raise refusal.as_error(signature.label) from None


def _fake_kernel(signature: OpSignature, a: torch.Tensor, b: Any, **options: Any) -> torch.Tensor:
    dtype = torch_dtype(_check_dtypes(signature, a, b, **options).out.dtype)
    shape = torch.broadcast_shapes(a.shape, b.shape) if isinstance(b, torch.Tensor) else a.shape
    return a.new_empty(shape, dtype=dtype)


def _cpu_kernel(
    signature: OpSignature,
    a: torch.Tensor,
    b: Any,
    *,
    dtype: torch.dtype | None = None,
    platform: str | None = None,
    scalar_dtype: torch.dtype | None = None,
) -> torch.Tensor:
    # As operands rather than tensors, they cannot be routed back to this operator.
    second = view(b) if isinstance(b, torch.Tensor) else _narrowed(b, scalar_dtype)
    function = getattr(pyascend, signature.label)
    return function(view(a), second, dtype=dtype, platform=platform).contiguous()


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
    *operands: Any,
    **options: Any,
) -> tuple[torch.Tensor, int]:
    pairs = list(zip(operands, batch_axes, strict=True))
    ranks = [_sample_rank(x, axis) if isinstance(x, torch.Tensor) else 0 for x, axis in pairs]
    samples = [x if axis is None else stand_in(x, x.ndim - 1) for x, axis in pairs]
    batches = [_batch_first(x, axis, max(ranks)) for x, axis in pairs]
    compute = _check_dtypes(signature, *samples, **options).compute_dtype
    try:
        is_same_call = _check_dtypes(signature, *batches, **options).compute_dtype == compute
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
    for operator in OPERATORS:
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
