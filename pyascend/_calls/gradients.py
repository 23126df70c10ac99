"""A result that is made of its inputs' values must not lose their gradients in silence."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyascend._errors import Refusal
from pyascend._interop import paddle, torch
from pyascend._rules.operators import Role

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._calls.signature import OpSignature


def _torch_records(tensor: Any) -> bool:
    library = sys.modules["torch"]
    if tensor.requires_grad and library.is_grad_enabled():
        return True
    return library.autograd.forward_ad.unpack_dual(tensor).tangent is not None


def refuse_lost_gradients(signature: OpSignature, inputs: Sequence[Any], call: CheckedCall) -> None:
    """For a call that will run outside autograd. `inputs` are as the caller passed them."""
    if not call.operator.selects:
        return
    for value, name, role in zip(inputs, signature.input_names, call.operator.roles, strict=False):
        if role is Role.MASK:
            continue
        if torch.is_tensor(value) and _torch_records(value):
            way_out = "import pyascend.torch, or " if signature.is_one_call else ""
        elif paddle.owns(value) and paddle.records_gradient(value):
            way_out = ""
        else:
            continue
        raise Refusal(
            f"{name} requires grad, and the result would lose that gradient; "
            f"{way_out}pass its .detach()"
        )
