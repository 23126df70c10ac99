"""The derivatives of `where` and `masked_fill`, in reverse mode and in forward mode.

`torch.library.register_autograd` would drop a forward-mode tangent in silence, and does not work
under `torch.func`. So this uses the kind of function that `torch.func` makes for itself, which
records one level of differentiation, as the autograd kernel of one of torch's own operators does.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled
from torch.autograd.function import _SingleLevelFunction

from pyascend._calls.signature import OpSignature
from pyascend._dtypes import to_numpy
from pyascend.torch._operators.arguments import torch_dtype
from pyascend.torch._operators.checks import check_operator_call

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall


class Where(_SingleLevelFunction):  # type: ignore[misc]
    """Takes the inputs in the kernel's order. A gradient passes through the dtype `compute`."""

    @staticmethod
    def forward(
        ctx: Any, run: Callable[[], torch.Tensor], compute: torch.dtype, mask: Any, *values: Any
    ) -> torch.Tensor:
        result = run()
        ctx.save_for_backward(mask)
        ctx.save_for_forward(mask)
        ctx.compute, ctx.result_dtype, ctx.result_shape = compute, result.dtype, result.shape
        return result

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        """Autograd itself sums each gradient to its input's shape, and casts it to its dtype."""
        mask = ctx.saved_tensors[0].bool()
        gradient = torch.real(gradient).to(ctx.compute)
        if_true = torch.where(mask, gradient, 0) if ctx.needs_input_grad[-2] else None
        if_false = torch.where(mask, 0, gradient) if ctx.needs_input_grad[-1] else None
        return None, None, None, if_true, if_false

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor | None) -> torch.Tensor:
        with _set_fwd_grad_enabled(True):  # an outer transform may differentiate this in turn
            mask = ctx.saved_tensors[0].bool()
            if_true, if_false = (0 if x is None else x.to(ctx.compute) for x in tangents[-2:])
            tangent = torch.where(mask, if_true, if_false).to(ctx.result_dtype)
            return tangent.expand(ctx.result_shape).contiguous()


def _below_autograd(modes: tuple[bool, bool], run: Callable[[], torch.Tensor]) -> torch.Tensor:
    """A function's `forward` runs with both modes off, but outer transforms still need them."""
    reverse, forward = modes
    with (
        torch.set_grad_enabled(reverse),
        _set_fwd_grad_enabled(forward),
        torch._C._AutoDispatchBelowAutograd(),
    ):
        return run()


def _record(
    call: CheckedCall, inputs: Sequence[Any], run: Callable[[], torch.Tensor]
) -> torch.Tensor:
    compute = torch_dtype(to_numpy(call.compute_dtype))
    if not compute.is_floating_point:
        return run()
    order = call.operator.kernel_order or range(len(inputs))
    with enable_single_level_autograd_function():
        return Where.apply(run, compute, *(inputs[place] for place in order))


def autograd_kernel(
    signature: OpSignature, overload: Any, *inputs: Any, **options: Any
) -> torch.Tensor:
    modes = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()
    run = partial(_below_autograd, modes, partial(overload, *inputs, **options))
    return _record(check_operator_call(signature, inputs, **options), inputs, run)


def run_with_gradient(call: CheckedCall, inputs: Sequence[Any]) -> torch.Tensor:
    """For an eager call with a new result, whose mask is a tensor."""

    def run() -> torch.Tensor:
        result = call.allocate(as_torch_tensor=True)
        call.run()
        return result

    return _record(call, inputs, run)
