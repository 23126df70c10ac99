"""The operators' rule for vmap: one call on the whole batch, wherever that means the same."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch

from pyascend._calls.signature import OpSignature
from pyascend._errors import AclnnError
from pyascend.torch._operators.arguments import tensors_in, torch_dtype
from pyascend.torch._operators.checks import check_operator_call, result_shape

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall


def _like_a_sample(value: Any, batch_axis: int | None) -> Any:
    """A meta tensor with the dtype and shape of one sample, even of a batch that has none."""
    if not isinstance(value, torch.Tensor):
        return value
    shape = [size for axis, size in enumerate(value.shape) if axis != batch_axis]
    return torch.empty(shape, dtype=value.dtype, device="meta")


def _batch_first(value: Any, batch_axis: int | None, rank: int) -> Any:
    """With its batch axis before `rank` axes, where broadcasting leaves it alone."""
    if batch_axis is None:
        return value
    padding = (None,) * (rank + 1 - value.ndim)
    return value.movedim(batch_axis, 0)[:, *padding]


def _means_the_same(
    signature: OpSignature, for_one: CheckedCall, batches: Sequence[Any], options: dict[str, Any]
) -> bool:
    """A batch axis may pass the rank limit, or be added to a tensor that counted for being 0-d."""
    try:
        for_all = check_operator_call(signature, batches, **options)
    except AclnnError:
        return False
    return for_all.compute_dtype == for_one.compute_dtype


def vmap_rule(
    signature: OpSignature,
    overload: Any,
    info: Any,
    batch_axes: tuple[int | None, ...],
    *inputs: Any,
    **options: Any,
) -> tuple[torch.Tensor, int]:
    pairs = list(zip(inputs, batch_axes, strict=True))
    samples = [_like_a_sample(x, axis) for x, axis in pairs]
    for_one = check_operator_call(signature, samples, **options)
    shapes = [sample.shape for sample in tensors_in(samples)]
    batches = [_batch_first(x, axis, max(map(len, shapes))) for x, axis in pairs]
    batch_options = dict(options)
    if signature.operator.reduces:
        batch_options["axis"] = [axis + 1 for axis in for_one.reduced_axes]
    if _means_the_same(signature, for_one, batches, batch_options):
        return overload(*batches, **batch_options), 0

    if info.batch_size == 0:
        shape = result_shape(shapes, for_one.reduced_axes, options.get("keepdims", False))
        batch = next(x for x, axis in pairs if axis is not None)
        return batch.new_empty((0, *shape), dtype=torch_dtype(for_one.out.dtype)), 0
    results = [
        overload(*(x if axis is None else x.select(axis, i) for x, axis in pairs), **options)
        for i in range(info.batch_size)
    ]
    return torch.stack(results), 0
