"""Reads and checks an executor's operands: in the first phase, and again if they may have changed.

Plain operands that pass their checks never get here: see src/python/executor.pyx.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.executor import Binding, connect
from pyascend._bindings.operand import Operand
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.constants import aclnnStatus
from pyascend.acl._memory import DeviceMemory, is_freed, refreshed
from pyascend.acl._tensors import Handle, aclScalar, aclTensor

OUTPUT = 2  # the slot after the two inputs

connect(aclTensor, aclScalar, DeviceMemory)


def null(cause: str) -> Refusal:
    return Refusal(cause, aclnnStatus.ACLNN_ERR_PARAM_NULLPTR)


def _use(signature: OpSignature, slot: int) -> Use:
    written = 0 if signature.in_place else OUTPUT
    return Use.WRITTEN if slot == written else Use.BORROWED


def _read(argument: object, name: str, use: Use, is_scalar: bool) -> Operand:
    if isinstance(argument, Handle):
        operand = argument._operand(name, use)
    else:
        operand = read(argument, name, use)
    if is_scalar and not operand.is_scalar:
        raise Refusal(f"{name} is a tensor; it must be an aclScalar or a plain scalar")
    if operand.is_scalar and not is_scalar:
        raise Refusal(f"{name} is a scalar; it must be an aclTensor or an array")
    return operand


def check_operands(
    signature: OpSignature, operands: Sequence[Operand], platform: str | None
) -> CheckedCall:
    out = None if signature.in_place else operands[OUTPUT]
    return signature.check(operands[0], operands[1], out, platform=platform)


def _check_not_freed(signature: OpSignature, operands: Sequence[Operand]) -> None:
    for operand, name in zip(operands, signature.names, strict=False):
        if is_freed(operand):
            raise Refusal(f"{name}'s memory was freed")


def bind(signature: OpSignature, takes_scalar: bool, arguments: tuple[object, ...]) -> Binding:
    """The first phase."""
    for argument, name in zip(arguments, signature.names, strict=False):
        if argument is None:
            raise null(f"{name} is None")
    operands = [
        _read(argument, signature.names[slot], _use(signature, slot), takes_scalar and slot == 1)
        for slot, argument in enumerate(arguments)
    ]
    call = check_operands(signature, operands, None)
    _check_not_freed(signature, operands)
    return Binding(arguments, call)


def check_again(signature: OpSignature, binding: Binding) -> CheckedCall:
    """For the second phase: the call on the operands as they are now."""
    bound = binding.operands.copy()  # another thread may move one meanwhile
    for operand, name in zip(bound, signature.names, strict=False):
        if not operand.has_memory and not binding.call.is_empty:
            raise null(f"{name} has no data yet; give it an address first")
    _check_not_freed(signature, bound)
    operands = [
        refreshed(operand, signature.names[slot], _use(signature, slot))
        for slot, operand in enumerate(bound)
    ]
    call = check_operands(signature, operands, binding.call.platform.name)
    if not call.has_memory:  # an empty operand has been resized
        raise null("an operand has no data yet; give it an address first")
    if operands == bound:
        binding.call = call
    return call
