"""An operator as one interface presents it: under which name, and with which arguments."""

from __future__ import annotations

from pyascend import _dtypes
from pyascend._bindings.call import CheckedCall, check
from pyascend._bindings.operand import Operand, describe
from pyascend._bindings.settings import platform_index
from pyascend._calls.huge_ints import is_huge, read_with_huge_int
from pyascend._calls.messages import word_fault
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.meaning import check_meanings
from pyascend._interop.reading import read
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.operators import OPERATORS, Operator
from pyascend._rules.platforms import HOST, PLATFORMS


class OpSignature:
    """`names` are those of the two inputs and the output. With `borrows`, no input is a copy."""

    def __init__(
        self,
        operator: Operator,
        label: str,
        names: tuple[str, str, str],
        *,
        in_place: bool,
        borrows: bool,
    ) -> None:
        self.operator, self.label, self.names, self.in_place = operator, label, names, in_place
        self.index = OPERATORS.index(operator)
        self.is_one_call = not borrows
        self.input_use = Use.BORROWED if borrows else Use.COPYABLE

    def _read_inputs(self, a: object, b: object, platform: int) -> tuple[Operand, Operand]:
        a_name, b_name, _ = self.names
        if a is None or b is None:
            raise Refusal(
                f"{a_name if a is None else b_name} is None; pass a tensor or a scalar",
                aclnnStatus.ACLNN_ERR_PARAM_NULLPTR,
            )
        a_use = Use.WRITTEN if self.in_place else self.input_use
        if (is_huge(a) or is_huge(b)) and self._takes_huge_ints(platform):
            return read_with_huge_int(a, b, self.names, a_use)
        return read(a, a_name, a_use), read(b, b_name, self.input_use)

    def _takes_huge_ints(self, platform: int) -> bool:
        return self.is_one_call and self.operator.compares and PLATFORMS[platform] is HOST

    def check(
        self,
        a: object,
        b: object,
        out: object = None,
        dtype: object = None,
        platform: object = None,
    ) -> CheckedCall:
        """Reads and checks the arguments, or raises Refusal. With no `out`, the result is new."""
        index, names = platform_index(platform), self.names
        first, second = self._read_inputs(a, b, index)
        target = None
        if self.in_place:
            target = first
        elif out is not None:
            target = read(out, names[2], Use.WRITTEN)
        is_new = target is None
        if first.meaning or second.meaning or (target is not None and target.meaning):
            check_meanings(
                self.operator, first, second, target, names, may_read_elements=self.is_one_call
            )
        if dtype is not None:
            wanted = _dtypes.from_user(dtype)
            if target is None:
                target, names = describe(wanted, (), (), None, 0), (*names[:2], "the result")
            elif wanted != target.dtype:
                raise Refusal(
                    f"dtype is {wanted} but {names[2]} has dtype {target.dtype}; "
                    "they must be the same"
                )
        call = check(self.index, index, first, second, target, is_new)
        if call.is_refused:
            raise Refusal(word_fault(call, names))
        return call


def _one_call_signature(operator: Operator, in_place: bool) -> OpSignature:
    label, out_name = (f"{operator.name}_", "a") if in_place else (operator.name, "out")
    return OpSignature(operator, label, ("a", "b", out_name), in_place=in_place, borrows=False)


_ALL = [_one_call_signature(op, in_place) for op in OPERATORS for in_place in (False, True)]
ONE_CALL_SIGNATURES = {signature.label: signature for signature in _ALL}


def find_signature(op: object) -> OpSignature:
    """Of the one-call function that has this name, such as "lt" or "lt_"."""
    if not isinstance(op, str) or op not in ONE_CALL_SIGNATURES:
        shown = repr(op) if isinstance(op, str) else f"of type {type(op).__name__}"
        raise ValueError(f"unknown operator {shown}; use one of {', '.join(ONE_CALL_SIGNATURES)}")
    return ONE_CALL_SIGNATURES[op]
