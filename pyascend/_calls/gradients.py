"""A result that is made of its inputs' values must not lose their gradients in silence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyascend._errors import Refusal
from pyascend._interop import paddle, torch
from pyascend._rules.operators import Role

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._calls.signature import OpSignature


def refuse_lost_gradients(signature: OpSignature, inputs: Sequence[Any], call: CheckedCall) -> None:
    """For a call that will run outside autograd. `inputs` are as the caller passed them."""
    if not call.operator.selects:
        return
    for value, name, role in zip(inputs, signature.input_names, call.operator.roles, strict=False):
        if role is Role.MASK:
            continue
        if torch.is_tensor(value) and torch.records_gradient(value):
            way_out = f"{torch.way_to_the_operators()}, or " if signature.is_one_call else ""
        elif paddle.owns(value) and paddle.records_gradient(value):
            way_out = ""
        else:
            continue
        raise Refusal(
            f"{name} requires grad, and the result would lose that gradient; "
            f"{way_out}pass its .detach()"
        )
