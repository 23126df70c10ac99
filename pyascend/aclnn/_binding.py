"""Reads and checks an executor's operands: in the first phase, and again if they may have changed.

Plain operands that pass their checks never get here: see src/python/executor.pyx.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.executor import Binding
from pyascend._bindings.operand import Operand
from pyascend._calls.arguments import Arguments, read_flag
from pyascend._calls.gradients import refuse_lost_gradients
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.aclnn_forms import Form, Takes
from pyascend.acl._handles import OperandHandle, read_int_array
from pyascend.acl._memory import is_freed, refreshed
from pyascend.acl._status import null


def slots(signature: OpSignature) -> list[tuple[str, Use]]:
    """The name and use of each of a binding's operands: the inputs, and then any `out`."""
    inputs = list(zip(signature.input_names, signature.uses, strict=True))
    return inputs if signature.in_place else [*inputs, (signature.out_name, Use.WRITTEN)]


def _read(argument: object, name: str, use: Use, is_scalar: bool) -> Operand:
    if isinstance(argument, OperandHandle):
        operand = argument._operand(name, use)
    else:
        operand = read(argument, name, use)
    if is_scalar and not operand.is_scalar:
        raise Refusal(f"{name} is a tensor; it must be an aclScalar or a plain scalar")
    if operand.is_scalar and not is_scalar:
        raise Refusal(f"{name} is a scalar; it must be an aclTensor or an array")
    return operand


def _arguments(signature: OpSignature, operands: Sequence[Operand]) -> Arguments:
    if signature.in_place:
        return Arguments(tuple(operands))
    return Arguments(tuple(operands[:-1]), out=operands[-1])


def check_on(signature: OpSignature, binding: Binding, operands: Sequence[Operand]) -> CheckedCall:
    """The binding's call, for other operands."""
    arguments = _arguments(signature, operands)._replace(
        platform=binding.call.platform.name, axis=binding.axes, keepdims=binding.keepdims
    )
    return signature.check(arguments)


def _check_not_freed(signature: OpSignature, operands: Sequence[Operand]) -> None:
    for operand, (name, _) in zip(operands, slots(signature), strict=True):
        if is_freed(operand):
            raise Refusal(f"{name}'s memory was freed")


def bind(form: Form, signature: OpSignature, passed: tuple[object, ...]) -> Binding:
    """The first phase."""
    named = dict(zip(form.parameters, passed, strict=True))
    for name, argument in named.items():
        if argument is None and form.parameters[name] is not Takes.FLAG:
            raise null(f"{name} is None")
    arguments = tuple(named[name] for name, _ in slots(signature))
    operands = [
        _read(named[name], name, use, form.parameters[name] is Takes.SCALAR)
        for name, use in slots(signature)
    ]
    axes, keepdims = None, False
    if form.operator.reduces:
        axes = read_int_array(named["dim"], "dim") or None  # an empty one means every axis
        keepdims = read_flag(named["keepdim"], "keepdim")
    call = signature.check(_arguments(signature, operands)._replace(axis=axes, keepdims=keepdims))
    refuse_lost_gradients(signature, arguments)
    _check_not_freed(signature, operands)
    return Binding(arguments, call, axes, keepdims)


def check_again(signature: OpSignature, binding: Binding) -> CheckedCall:
    """For the second phase: the call on the operands as they are now."""
    bound = binding.operands.copy()  # another thread may move one meanwhile
    for operand, (name, _) in zip(bound, slots(signature), strict=True):
        if not (operand.has_memory or binding.call.is_empty):
            raise null(f"{name} has no data yet; give it an address first")
    _check_not_freed(signature, bound)
    operands = [
        refreshed(operand, *slot) for operand, slot in zip(bound, slots(signature), strict=True)
    ]
    call = check_on(signature, binding, operands)
    if not call.has_memory:  # an empty operand has been resized, or has results all the same
        raise null("an operand has no data yet; give it an address first")
    if operands == bound:
        binding.call = call
    return call
