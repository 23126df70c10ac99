"""An operator as one interface presents it: under which name, and with which arguments."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from pyascend import _dtypes
from pyascend._bindings.call import CheckedCall, check
from pyascend._bindings.operand import Operand, describe
from pyascend._bindings.settings import platform_index
from pyascend._calls.arguments import Arguments, read_attributes, refuse_none
from pyascend._calls.huge_ints import is_huge, without_huge_ints
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.matching import check_metadata
from pyascend._interop.memory import is_read_item_by_item
from pyascend._interop.reading import read
from pyascend._rules.aclnn_forms import CallOption
from pyascend._rules.dtypes import INTEGERS
from pyascend._rules.operators import OPERATORS, DtypeRule, Operator, Role
from pyascend._rules.platforms import HOST, PLATFORMS


def library_of(operands: Iterable[Operand | None]) -> CallOption:
    """Whose promotion a one-call function follows on Host."""
    has_tensor = any(x is not None and x.torch_tensor is not None for x in operands)
    return CallOption.AS_TORCH if has_tensor else CallOption.AS_NUMPY


class OpSignature:
    """An interface whose calls do not run at once borrows its inputs: none of them is a copy."""

    def __init__(
        self,
        operator: Operator,
        label: str,
        input_names: tuple[str, ...],
        options: CallOption,
        axes_name: str = "axis",
    ) -> None:
        self.operator, self.label, self.in_place = operator, label, CallOption.IN_PLACE in options
        self.input_names, self.axes_name = input_names, axes_name
        self.out_name = input_names[0] if self.in_place else "out"
        self.index, self.options = OPERATORS.index(operator), options.value
        self.is_one_call = CallOption.RUNS_AT_ONCE in options
        self.takes_value = Role.VALUE in operator.roles
        self.takes_source = Role.SOURCE in operator.roles
        use = Use.COPYABLE if self.is_one_call else Use.BORROWED
        self.uses = (Use.WRITTEN if self.in_place else use, *(use for _ in input_names[1:]))

    def _read_inputs(self, inputs: tuple[object, ...], platform: int) -> tuple[Operand, ...]:
        if any(map(is_huge, inputs)) and self._takes_huge_ints(platform):
            inputs = without_huge_ints(inputs[0], inputs[1], self.input_names, self.uses[0])
        return tuple(map(read, inputs, self.input_names, self.uses))

    def _takes_huge_ints(self, platform: int) -> bool:
        compares = self.operator.dtype_rule is DtypeRule.COMPARE
        return self.is_one_call and compares and PLATFORMS[platform] is HOST

    def check(self, arguments: Arguments) -> CheckedCall:
        """Reads and checks the arguments, or raises Refusal. With no `out`, the result is new."""
        operator, out_name = self.operator, self.out_name
        platform = platform_index(arguments.platform if "platform" in operator.keywords else "Host")
        refuse_none(arguments.inputs, self.input_names)
        out = None
        # First, since torch may move a tensor that is to be written, and an input may view it.
        if arguments.out is not None and not self.in_place:
            out = read(arguments.out, out_name, Use.WRITTEN)
        inputs = self._read_inputs(arguments.inputs, platform)
        if self.in_place:
            out = inputs[0]
        is_new = out is None
        if arguments.dtype is not None:
            wanted = _dtypes.from_user(arguments.dtype)
            if out is None:
                out, out_name = describe(wanted, (), (), None, 0), "the result"
            elif wanted != out.dtype:
                raise Refusal(
                    f"dtype is {wanted} but {out_name} has dtype {out.dtype}; they must be the same"
                )
        attributes = tuple(read_attributes(operator, arguments.attributes).values())
        options = self.options
        if self.is_one_call:
            options |= (arguments.library or library_of((*inputs, out))).value
        call = check(self.index, platform, inputs, out, is_new, attributes, options)
        if any(operand.metadata for operand in inputs) or (out is not None and out.metadata):
            check_metadata(call, self.input_names, out_name, may_read_elements=self.is_one_call)
        if call.is_refused:
            raise Refusal(call.word_fault(self.input_names, out_name, self.axes_name))
        self.refuse_unfit_list(inputs[-1], inputs[0])
        return call

    def refuse_unfit_list(self, last: Operand, target: Operand) -> None:
        """A source array's integers wrap as they are stored, but as in NumPy, a list's must fit."""
        is_list = self.takes_source and is_read_item_by_item(last.source)
        if is_list and last.dtype_code in INTEGERS and target.dtype_code in INTEGERS:
            name, values = self.input_names[-1], np.asarray(last.as_array())
            limits = np.iinfo(target.dtype)
            for value in map(int, (values.min(initial=0), values.max(initial=0))):
                if not limits.min <= value <= limits.max:
                    raise Refusal(f"{name} holds {value}, which does not fit {target.dtype.name}")

    def counted(self, call: CheckedCall) -> CheckedCall:
        """The call that can run. A filter reads its mask for that, and may raise Refusal."""
        call = call.counted()
        if call.is_refused:
            raise Refusal(call.word_fault(self.input_names, self.out_name))
        return call

    def check_fill_value(self, call: CheckedCall) -> None:
        """For a call that was checked earlier and runs now, so that its value can be read."""
        options = self.options | CallOption.RUNS_AT_ONCE
        platform = PLATFORMS.index(call.platform)
        call = check(self.index, platform, call.inputs, call.out, options=options)
        if call.is_refused:
            raise Refusal(call.word_fault(self.input_names, self.out_name))


def one_call_signature(operator: Operator, label: str, *, in_place: bool) -> OpSignature:
    names = tuple(parameter.name for parameter in operator.inputs)
    options = CallOption.RUNS_AT_ONCE | (CallOption.IN_PLACE if in_place else 0)
    return OpSignature(operator, label, names, options)


ONE_CALL_SIGNATURES = {
    label: one_call_signature(operator, label, in_place=in_place)
    for operator in OPERATORS
    for label, in_place in operator.function_names.items()
}


def find_signature(op: object) -> OpSignature:
    """Of the one-call function that has this name, such as "lt" or "lt_"."""
    if not isinstance(op, str) or op not in ONE_CALL_SIGNATURES:
        shown = repr(op) if isinstance(op, str) else f"of type {type(op).__name__}"
        raise ValueError(f"unknown operator {shown}; use one of {', '.join(ONE_CALL_SIGNATURES)}")
    return ONE_CALL_SIGNATURES[op]
