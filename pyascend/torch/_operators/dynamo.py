"""What torch.compile's front end would get wrong about our functions, left to itself."""

from __future__ import annotations

from typing import Any

import torch
from torch._dynamo import guards, source, utils
from torch._dynamo.symbolic_convert import InstructionTranslator

from pyascend._bindings.call import CheckedCall
from pyascend._calls.arguments import Arguments
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._interop.torch import refuse_unclear_scalar
from pyascend._rules.aclnn_forms import CallOption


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


def check_numpy_operands(signature: OpSignature, arguments: Arguments, call: CheckedCall) -> None:
    """Dynamo makes tensors of NumPy's arrays and scalars, which must not change the answer."""
    node = utils.get_current_node()
    if getattr(node.target, "__module__", None) != "pyascend":  # these are not our arguments
        return
    names = signature.input_names
    nodes = dict(zip(names, node.args, strict=False)) | node.kwargs
    for place, name in enumerate(names):
        if _came_from_numpy(nodes[name]):
            refuse_unclear_scalar(call, place)
    given = zip((*names, signature.out_name), (*arguments.inputs, arguments.out), strict=True)
    if all(_came_from_numpy(nodes[name]) for name, x in given if isinstance(x, torch.Tensor)):
        out = None if arguments.out is None else call.out
        as_numpy = arguments._replace(inputs=call.inputs, out=out, library=CallOption.AS_NUMPY)
        if signature.check(as_numpy).promoted_dtype != call.promoted_dtype:
            raise Refusal(
                "torch.compile makes tensors of these NumPy operands, and torch promotes them "
                "differently; give them one dtype"
            )
