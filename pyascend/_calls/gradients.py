"""A result that is made of its inputs' values must not lose their gradients in silence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyascend._errors import Refusal
from pyascend._interop import paddle, parts, torch
from pyascend._rules.operators import Role

if TYPE_CHECKING:
    from pyascend._calls.signature import OpSignature


def refuse_lost_gradients(signature: OpSignature, inputs: Sequence[Any]) -> None:
    """For a call that will run outside autograd. `inputs` are as the caller passed them."""
    operator = signature.operator
    if not operator.carries_values:
        return
    for value, name, role in zip(inputs, signature.input_names, operator.roles, strict=False):
        if role is Role.MASK:
            continue
        for array in parts.arrays_in([value]):  # the value itself, or a list's items
            if torch.is_tensor(array) and torch.records_gradient(array):
                way_out = f"{torch.way_to_the_operators()}, or " if signature.is_one_call else ""
            elif paddle.owns(array) and paddle.records_gradient(array):
                way_out = ""
            else:
                continue
            raise Refusal(
                f"{name} requires grad, and the result would lose that gradient; "
                f"{way_out}pass its .detach()"
            )
