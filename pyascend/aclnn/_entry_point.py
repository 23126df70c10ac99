"""Reads and checks an aclnn call: in its first phase, and again if an operand may have changed.

Plain operands that pass their checks never get here: see src/python/executor.pyx.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import Operand
from pyascend._calls.arguments import Arguments, read_flag
from pyascend._calls.gradients import refuse_lost_gradients
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.aclnn_forms import Form, Takes
from pyascend._rules.operators import ShapeRule
from pyascend.acl._handles import OperandHandle, read_int_array
from pyascend.acl._memory import is_freed, refreshed
from pyascend.acl._status import null


def _read_operand(argument: object, name: str, use: Use, takes: Takes) -> Operand:
    if isinstance(argument, OperandHandle):
        operand = argument._operand(name, use)
    else:
        operand = read(argument, name, use)
    if takes is Takes.SCALAR and not operand.is_scalar:
        raise Refusal(f"{name} is a tensor; it must be an aclScalar or a plain scalar")
    if takes is not Takes.SCALAR and operand.is_scalar:
        raise Refusal(f"{name} is a scalar; it must be an aclTensor or an array")
    return operand


def _read_attribute(argument: object, name: str, takes: Takes) -> object:
    """As a one-call function would take it."""
    if takes is Takes.AXES:
        return read_int_array(argument, name) or None  # an empty one means every axis
    return read_flag(argument, name) if takes is Takes.FLAG else argument


class EntryPoint(OpSignature):
    """A pair of phases. Its operands are the inputs, and then `out` unless it is in place."""

    def __init__(self, form: Form) -> None:
        super().__init__(form.operator, form.label, form.input_names, form.options, axes_name="dim")
        self.form, self.compacts = form, form.operator.shape_rule is ShapeRule.COMPACT
        self.is_filter = self.compacts or form.operator.shape_rule is ShapeRule.EXPAND
        self.operand_uses = dict(zip(self.input_names, self.uses, strict=True))
        self.operand_uses[self.out_name] = Use.WRITTEN

    def operands_of(self, call: CheckedCall) -> list[Operand]:
        return [*call.inputs] if self.in_place else [*call.inputs, call.out]

    def _check(
        self, operands: Sequence[Operand], attributes: Sequence[Any], platform: str | None = None
    ) -> CheckedCall:
        names = (attribute.name for attribute in self.operator.attributes)
        arguments = Arguments(
            inputs=tuple(operands[: len(self.input_names)]),
            out=None if self.in_place else operands[-1],
            platform=platform,
            attributes=dict(zip(names, attributes, strict=True)),
        )
        return self.check(arguments)

    def check_on(self, call: CheckedCall, operands: Sequence[Operand]) -> CheckedCall:
        """The same call, for other operands."""
        return self._check(operands, call.attributes, call.platform.name)

    def _check_not_freed(self, operands: Sequence[Operand]) -> None:
        for operand, name in zip(operands, self.operand_uses, strict=True):
            if is_freed(operand):
                raise Refusal(f"{name}'s memory was freed")

    def check_first(self, passed: tuple[object, ...]) -> CheckedCall:
        """The first phase."""
        takes = self.form.parameters
        named = dict(zip(takes, passed, strict=True))
        for name, argument in named.items():
            if argument is None and takes[name].is_handle:
                raise null(f"{name} is None")
        operands = [
            _read_operand(named[name], name, use, takes[name])
            for name, use in self.operand_uses.items()
        ]
        attributes = [
            _read_attribute(named[name], name, takes[name]) for name in self.form.attribute_names
        ]
        call = self._check(operands, attributes)
        refuse_lost_gradients(self, passed)
        self._check_not_freed(operands)
        return call

    def _check_has_data(self, call: CheckedCall) -> None:
        if call.has_memory:
            return
        for operand, name in zip(self.operands_of(call), self.operand_uses, strict=True):
            if not operand.has_memory and 0 not in operand.shape:
                raise null(f"{name} has no data yet; give it an address first")

    def check_again(self, call: CheckedCall) -> CheckedCall:
        """For the second phase: the call on its operands as they are now."""
        operands = self.operands_of(call)
        self._check_has_data(call)
        self._check_not_freed(operands)
        slots = zip(operands, self.operand_uses.items(), strict=True)
        call = self.check_on(call, [refreshed(operand, *slot) for operand, slot in slots])
        self._check_has_data(call)  # an empty operand may have been resized
        return call

    def finds_shape(self, call: CheckedCall) -> bool:
        """Whether the second phase gives `out` a shape that depends on the data.

        With an empty input or an empty `out`, CANN launches nothing, and leaves the shape alone.
        """
        return self.compacts and not call.is_empty and 0 not in call.out.shape
