"""What torch.compile's front end would get wrong about our functions, left to itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from torch._dynamo import guards, source, utils
from torch._dynamo.symbolic_convert import InstructionTranslator

from pyascend._errors import Refusal
from pyascend._rules.operators import Operator, Role


def is_building_graph() -> bool:
    """Whether Dynamo is running this call on fake tensors, to learn what it returns."""
    return utils.get_current_node() is not None


def can_compile_again() -> bool:
    """Whether the graph being built will be replaced when one of its guards fails."""
    return is_building_graph() and not InstructionTranslator.current_tx().export


def guard_on_platform() -> None:
    """The graph holds the platform in force now, so it must be compiled again for another."""
    package = InstructionTranslator.current_tx().import_source("pyascend")
    platform = source.CallFunctionNoArgsSource(source.AttrSource(package, "get_platform"))
    guards.install_guard(platform.make_guard(guards.GuardBuilder.EQUALS_MATCH))


def _came_from_numpy(node: Any) -> bool:
    origin = getattr(getattr(node, "meta", {}).get("grapharg"), "source", None)
    return isinstance(origin, source.NumpyTensorSource) or isinstance(
        getattr(node, "target", None),
        utils.numpy_to_tensor_wrapper | utils.numpy_method_wrapper | utils.numpy_operator_wrapper,
    )


def check_numpy_scalars(operator: Operator, inputs: Sequence[Any]) -> None:
    """Dynamo makes a NumPy scalar a 0-d tensor, which CANN promotes by other rules."""
    node = utils.get_current_node()
    if getattr(node.target, "__module__", None) != "pyascend":  # these are not our arguments
        return
    names = [parameter.name for parameter in operator.inputs]
    nodes = dict(zip(names, node.args, strict=False)) | node.kwargs
    values = {
        name: value
        for name, value, role in zip(names, inputs, operator.roles, strict=True)
        if role in (Role.PROMOTED, Role.VALUE)
    }
    dtypes = {getattr(value, "dtype", None) for value in values.values()}
    for name, value in values.items():
        if _came_from_numpy(nodes[name]) and value.ndim == 0 and len(dtypes) > 1:
            raise Refusal(
                f"{name} comes from NumPy, and torch.compile cannot tell a NumPy scalar from a "
                "0-d array, which promotes differently; pass a Python number or a tensor"
            )
