"""The operators' rule for vmap: one call on the whole batch, by the row's shape rule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from pyascend._bindings.call import CheckedCall
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._rules.attributes import AttributeType
from pyascend._rules.limits import MAX_RANK
from pyascend._rules.operators import DtypeRule, Role, ShapeRule
from pyascend.torch._operators.checks import check_operator_call, input_shape, refusals_as_errors
from pyascend.torch._operators.overloads import call_overload, tensors_in


class _Input(NamedTuple):
    value: Any
    axis: int | None  # of the batch; None if the samples share the value
    batch_size: int

    def like_a_sample(self) -> Any:
        """A meta tensor with the dtype and shape of one sample, even of a batch that has none."""
        if not isinstance(self.value, torch.Tensor):
            return self.value
        shape = [size for axis, size in enumerate(self.value.shape) if axis != self.axis]
        return torch.empty(shape, dtype=self.value.dtype, device="meta")

    def sample(self, index: int) -> Any:
        if self.axis is None:
            return self.value
        if self.batch_size == 0:
            return self.value.new_zeros(self.like_a_sample().shape)
        return self.value.select(self.axis, index)

    def batch_first(self, rank: int) -> Any:
        """With its batch axis before `rank` axes, where broadcasting leaves it alone."""
        if self.axis is None:
            return self.value
        padding = (None,) * (rank + 1 - self.value.ndim)
        return self.value.movedim(self.axis, 0)[:, *padding]

    def with_batch_at(self, place: int) -> torch.Tensor:
        """A tensor that the samples share is repeated for each."""
        if self.axis is None:
            return self.value.expand(self.batch_size, *self.value.shape).movedim(0, place)
        return self.value.movedim(self.axis, place)


def _refuse_unbatchable(call: CheckedCall, inputs: Sequence[_Input], in_place: bool) -> None:
    """Where torch refuses its own operators."""
    operator = call.operator
    if in_place and inputs[0].axis is None:
        raise Refusal("vmap cannot write a batch of results into a, which is not batched")
    if call.is_filter and (operator.shape_rule is ShapeRule.COMPACT or operator.mask_leads):
        place = operator.roles.index(Role.MASK) if Role.MASK in operator.roles else 0
        if inputs[place].axis is not None:
            raise Refusal(
                f"vmap cannot batch {operator.inputs[place].name}, since each sample would choose "
                "another number of elements (a dynamic shape); use where, whose shape is fixed"
            )


def _sample_by_sample(
    signature: OpSignature, inputs: Sequence[_Input], options: dict[str, Any]
) -> torch.Tensor:
    batch_size = inputs[0].batch_size
    samples = [[x.sample(i) for x in inputs] for i in range(max(batch_size, 1))]
    # New results come first even for a write, so that a refusal leaves every sample unwritten.
    results = [call_overload(signature.operator.name, *sample, **options) for sample in samples]
    if signature.in_place:
        for sample in samples:
            call_overload(signature.label, *sample, **options)
    return torch.stack(results)[:batch_size]


def _filter_rows(
    signature: OpSignature, call: CheckedCall, inputs: Sequence[_Input], options: dict[str, Any]
) -> torch.Tensor:
    """The samples share the mask, so it picks whole rows once the batch axis comes last."""
    data, mask = inputs[0].with_batch_at(-1), inputs[1].value
    if call.operator.mask_leads:
        sources = [x.with_batch_at(-1) for x in inputs[2:]]
        return call_overload(signature.label, data, mask, *sources, **options)
    shape = input_shape(call, [x.like_a_sample() for x in inputs])
    rows = data.expand(*shape, -1)
    return call_overload("masked_index", rows, mask.expand(shape), platform="Host")


def _all_at_once(
    signature: OpSignature, call: CheckedCall, inputs: Sequence[_Input], options: dict[str, Any]
) -> torch.Tensor:
    """For BROADCAST and REDUCE. `call` is on one sample."""
    operator, ranks = call.operator, [operand.ndim for operand in call.inputs]
    batches = [x.batch_first(max(ranks)) for x in inputs]
    if operator.mask_leads:
        batches[:2] = [x.with_batch_at(0) for x in inputs[:2]]
    options = options | {
        attribute.name: [axis + 1 for axis in call.reduced_axes]
        for attribute in operator.attributes
        if attribute.type is AttributeType.AXES
    }
    a, b = operator.typed_inputs  # a fill's target gives its dtype, whatever its rank
    promoted = (b,) if operator.dtype_rule is DtypeRule.FIRST else (a, b)
    values = {i for i in promoted if ranks[i] == 0 and inputs[i].axis is not None}
    if values and a != b:  # a lone input has nothing to be promoted with
        options["batched_values"] = sorted(values.union(options.get("batched_values") or ()))
    return call_overload(signature.label, *batches, **options)


def vmap_rule(
    signature: OpSignature,
    info: Any,
    batch_axes: tuple[int | None, ...],
    *values: Any,
    **options: Any,
) -> tuple[torch.Tensor, int | None]:
    operator = signature.operator
    inputs = [_Input(x, axis, info.batch_size) for x, axis in zip(values, batch_axes, strict=True)]
    samples = [x.like_a_sample() for x in inputs]
    call = check_operator_call(signature, samples, **options)
    with refusals_as_errors(signature):
        _refuse_unbatchable(call, inputs, signature.in_place)

    rank = max(len(call.shape), *(sample.ndim for sample in tensors_in(samples)))
    takes_source_in_order = operator.shape_rule is ShapeRule.EXPAND and not operator.mask_leads
    if rank == MAX_RANK or takes_source_in_order:  # for the latter, torch has a loop too
        result, axis = _sample_by_sample(signature, inputs, options), 0
    elif call.is_filter:
        result = _filter_rows(signature, call, inputs, options)
        axis = result.ndim - 1
    else:
        result, axis = _all_at_once(signature, call, inputs, options), 0
    return (values[0], batch_axes[0]) if signature.in_place else (result, axis)
