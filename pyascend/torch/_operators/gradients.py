"""The derivatives of the operators that carry values, in reverse mode and in forward mode.

`torch.library.register_autograd` would drop a forward-mode tangent in silence, and does not work
under `torch.func`. So this uses the kind of function that `torch.func` makes for itself, which
records one level of differentiation, as the autograd kernel of one of torch's own operators does.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled
from torch.autograd.function import _SingleLevelFunction
from torch.fx.experimental.symbolic_shapes import statically_known_true

from pyascend._bindings.call import CheckedCall
from pyascend._calls.arguments import Arguments
from pyascend._calls.messages import warn_of_wrap
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._rules.dtypes import FLOATS
from pyascend._rules.operators import ShapeRule
from pyascend.torch._operators.checks import check_operator_call, input_shape, refusals_as_errors
from pyascend.torch._operators.overloads import call_overload, tensors_in
from pyascend.torch._operators.scalars import torch_dtype

Run = Callable[[], torch.Tensor]


class Compact(_SingleLevelFunction):  # type: ignore[misc]
    """The result is the entries of `data` that the mask picks."""

    @staticmethod
    def forward(
        ctx: Any, run: Run, call: CheckedCall, data: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        ctx.save_for_backward(mask)
        ctx.save_for_forward(mask)
        ctx.operator, ctx.shape = call.operator, input_shape(call, (data, mask))
        return run()

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (mask,) = ctx.saved_tensors
        mask = mask if ctx.operator.mask_leads else mask.expand(ctx.shape)
        zeros = gradient.new_zeros(ctx.shape)
        spread = call_overload("masked_assign", zeros, mask, gradient, platform="Host")
        return None, None, spread, None

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor | None) -> torch.Tensor:
        with _set_fwd_grad_enabled(True):  # an outer transform may differentiate this in turn
            return call_overload(
                ctx.operator.name, tangents[2], *ctx.saved_tensors, platform="Host"
            )


def _broadcast_mask(ctx: Any) -> torch.Tensor:
    mask = ctx.saved_tensors[0].bool()
    return mask[..., *(None,) * (len(ctx.shape) - mask.ndim)] if ctx.operator.mask_leads else mask


def _source_gradient(ctx: Any, gradient: torch.Tensor) -> torch.Tensor:
    """Of what a filter stores, entry by entry, where its mask is true."""
    shape, (mask,) = ctx.source_shape, ctx.saved_tensors
    if not ctx.operator.mask_leads:  # the surplus gets the index -1, and so the appended zero
        places = torch.nonzero_static(
            mask.bool().expand(ctx.shape).flatten(), size=math.prod(shape)
        )
        return torch.nn.functional.pad(gradient.flatten(), (0, 1))[places].reshape(shape)
    # The source broadcasts to the chosen rows, and may have more leading axes than they have.
    row_rank = gradient.ndim - mask.ndim
    count, *row = ((1,) * (row_rank + 1) + shape)[-row_rank - 1 :]
    if statically_known_true(count == 1):  # a graph then needs no size that depends on data
        return torch.where(_broadcast_mask(ctx), gradient, 0).sum_to_size(row).reshape(shape)
    rows = call_overload("masked_index", gradient, mask, platform="Host")
    torch._check(rows.shape[0] == count)
    return rows.sum_to_size(rows.shape[0], *row).reshape(shape)


class Select(_SingleLevelFunction):  # type: ignore[misc]
    """The result comes from `if_true` where the mask is true, and else from `if_false`.

    A write in place is into `if_false`, which autograd wants to be the first tensor.
    """

    @staticmethod
    def forward(
        ctx: Any, run: Run, call: CheckedCall, if_false: Any, if_true: Any, mask: torch.Tensor
    ) -> torch.Tensor:
        result = run()
        ctx.in_place = result is if_false
        if ctx.in_place:
            ctx.mark_dirty(result)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(mask)
        ctx.save_for_forward(mask)
        ctx.operator, ctx.is_filter = call.operator, call.is_filter
        ctx.compute, ctx.dtype = torch_dtype(call.compute_dtype), result.dtype
        ctx.shape, ctx.source_shape = result.shape, tuple(getattr(if_true, "shape", ()))
        return result

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        """Autograd itself sums each gradient to its input's shape, and casts it to its dtype."""
        if gradient is None:
            return (None,) * 5
        mask, gradient = _broadcast_mask(ctx), torch.real(gradient).to(ctx.compute)
        if_false = torch.where(mask, 0, gradient) if ctx.needs_input_grad[2] else None
        if_true = None
        if ctx.needs_input_grad[3] and ctx.is_filter:
            if_true = _source_gradient(ctx, gradient)
        elif ctx.needs_input_grad[3]:
            if_true = torch.where(mask, gradient, 0)
        return None, None, if_false, if_true, None

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor | None) -> torch.Tensor:
        with _set_fwd_grad_enabled(True):
            (mask,) = ctx.saved_tensors
            zero = torch.zeros((), dtype=ctx.compute, device=mask.device)
            if_false, if_true = (zero if x is None else x.to(ctx.compute) for x in tangents[2:4])
            if ctx.is_filter:
                inputs = if_false.expand(ctx.shape), mask, if_true.expand(ctx.source_shape)
                tangent = call_overload(ctx.operator.name, *inputs, platform="Host")
            else:
                tangent = torch.where(_broadcast_mask(ctx), if_true, if_false).to(ctx.dtype)
            if ctx.in_place and tangents[2] is not None:
                return tangents[2].copy_(tangent)
            return tangent.expand(ctx.shape).contiguous()


def _record(call: CheckedCall, inputs: Sequence[Any], run: Run) -> torch.Tensor:
    if call.compute_dtype not in FLOATS:
        return run()
    with enable_single_level_autograd_function():
        if call.operator.shape_rule is ShapeRule.COMPACT:
            return Compact.apply(run, call, *inputs)
        mask, if_true, if_false = (inputs[i] for i in call.operator.kernel_order or range(3))
        return Select.apply(run, call, if_false, if_true, mask)


def _refuse_forbidden_write(target: torch.Tensor, inputs: Sequence[Any]) -> None:
    """Autograd would say the same, but only after the write."""
    if not (torch.is_grad_enabled() and any(x.requires_grad for x in tensors_in(inputs))):
        return
    autograd, base = torch._C._autograd, target._base
    if target.requires_grad and (target if base is None else base).is_leaf:
        cause = "a leaf that requires grad, or a view of one"
    elif base is not None and autograd._get_creation_meta(target) != autograd.CreationMeta.DEFAULT:
        cause = "one of several views from one call, or a view that was made without autograd"
    else:
        return
    raise Refusal(f"autograd forbids the write to a, which is {cause}")


def _below_autograd(
    modes: tuple[bool, bool], signature: OpSignature, *inputs: Any, **options: Any
) -> torch.Tensor:
    """A function's `forward` runs with both modes off, but outer transforms still need them."""
    reverse, forward = modes
    with (
        torch.set_grad_enabled(reverse),
        _set_fwd_grad_enabled(forward),
        torch._C._AutoDispatchBelowAutograd(),
    ):
        result = call_overload(signature.label, *inputs, **options)
    return inputs[0] if signature.in_place else result


def autograd_kernel(signature: OpSignature, *inputs: Any, **options: Any) -> torch.Tensor:
    call = check_operator_call(signature, inputs, **options)
    modes = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()
    run = partial(_below_autograd, modes, signature, *inputs, **options)
    if not signature.in_place:
        return _record(call, inputs, run)
    with refusals_as_errors(signature):
        _refuse_forbidden_write(inputs[0], inputs)
    _record(call, inputs, run)
    return inputs[0]


def run_with_gradient(signature: OpSignature, arguments: Arguments) -> torch.Tensor:
    """For an eager call with a new result, whose mask is a tensor."""
    call = signature.counted(signature.check(arguments))
    warn_of_wrap(signature.label, call)

    def run() -> torch.Tensor:
        result = call.allocate(as_torch_tensor=True)
        call.run()
        return result

    return _record(call, arguments.inputs, run)
