"""A call as the caller wrote it, and as the device sees it."""

from __future__ import annotations

from typing import NamedTuple

from pyascend._bindings.call import CheckedCall, check
from pyascend._bindings.operand import Operand
from pyascend._rules.aclnn_forms import CallOption
from pyascend._rules.dtypes import INPUTS, DType
from pyascend._rules.entry_points import CAST
from pyascend._rules.operators import BY_NAME, OPERATORS, Operator, Role
from pyascend._rules.platforms import PLATFORMS, Platform
from pyascend._rules.promotion import ValueClass, as_in_torch
from pyascend._rules.resolution import Kind
from pyascend._verdict.arguments import Argument, Shape

_PAIRS = frozenset(op.name for op in OPERATORS if op.roles == (Role.PROMOTED, Role.PROMOTED))


def has_two_forms(operator: Operator) -> bool:
    """Whether it promotes a pair of inputs, and has a Tensor and a Scalar entry point for that."""
    return operator.name in _PAIRS


class DeviceCall(NamedTuple):
    """Only the last input can be a scalar. Any other scalar has become a 0-d tensor."""

    operator: Operator
    chip: Platform
    inputs: tuple[Argument, ...]
    out: Argument | None  # None for a new result; the first input in place
    out_dtype: DType | None  # None for a new result in the operator's own dtype
    axes: Shape | None = None  # None for all
    keepdims: bool = False

    @property
    def first(self) -> Argument:
        return self.inputs[0]

    @property
    def last(self) -> Argument:
        return self.inputs[-1]

    @property
    def entry_point(self) -> str:
        """Its name, without "aclnn" or "Inplace"."""
        if has_two_forms(self.operator) or self.operator.name == "masked_fill":
            return self.operator.cann_name + ("Scalar" if self.last.is_scalar else "Tensor")
        return self.operator.cann_name

    @property
    def tensors(self) -> tuple[Argument, ...]:
        """Among the inputs."""
        return self.inputs[:-1] if self.last.is_scalar else self.inputs

    @property
    def is_empty(self) -> bool:
        return any(0 in argument.shape for argument in self.inputs)

    @property
    def reduced_axes(self) -> frozenset[int]:
        rank = len(self.first.shape)
        return frozenset(
            axis
            for axis in range(rank)
            if self.axes is None or axis in self.axes or axis - rank in self.axes
        )


def _as_tensor(argument: Argument) -> Argument:
    return argument._replace(kind=Kind.ZERO_D) if argument.is_scalar else argument


def _beside(value: Argument, other: Argument) -> Argument:
    """As torch sends a value of `where`: a scalar beside a tensor has the result's dtype."""
    if value.is_scalar and not other.is_scalar and value.dtype in INPUTS:
        dtype = other.dtype
        if dtype in INPUTS:
            dtype = as_in_torch(dtype, value.dtype, ValueClass.ANY_VALUE)
        value = value._replace(dtype=dtype)
    return _as_tensor(value)


class WrittenCall(NamedTuple):
    """With a scalar in any place."""

    operator: Operator
    chip: Platform
    inputs: tuple[Argument, ...]
    out: Argument | None = None  # None for a new result; the first input in place
    new_dtype: Operand | None = None  # has the dtype that was asked for a new result, if one was
    axes: Shape | None = None
    keepdims: bool = False

    @property
    def is_in_place(self) -> bool:
        return self.out is not None and self.out.name != "out"

    def _as_sent(self) -> tuple[Operator, tuple[Argument, ...]]:
        operator, inputs = self.operator, self.inputs
        if has_two_forms(operator) and inputs[0].is_scalar != inputs[1].is_scalar:
            if inputs[0].is_scalar:
                return BY_NAME[operator.mirror], inputs[::-1]
            return operator, inputs
        if Role.VALUE in operator.roles:
            return operator, (*map(_as_tensor, inputs[:-1]), inputs[-1])
        if operator.selects:
            condition, a, b = inputs
            return operator, (_as_tensor(condition), _beside(a, b), _beside(b, a))
        return operator, tuple(map(_as_tensor, inputs))

    def on_device(self) -> DeviceCall:
        operator, inputs = self._as_sent()
        out_dtype = None if self.new_dtype is None else self.new_dtype.dtype_code
        if self.out is not None:
            out_dtype = self.out.dtype
        return DeviceCall(
            operator, self.chip, inputs, self.out, out_dtype, self.axes, self.keepdims
        )

    def own_check(self, platform: Platform | None = None) -> CheckedCall:
        """The core's checks as in aclnn, for the chip or for another platform. Not for a cast."""
        assert self.operator is not CAST
        indices = OPERATORS.index(self.operator), PLATFORMS.index(platform or self.chip)
        inputs = tuple(argument.operand for argument in self.inputs)
        out = self.new_dtype if self.out is None else self.out.operand
        options = CallOption.REPEATS_AXES if self.operator.name == "any" else 0
        return check(*indices, inputs, out, self.out is None, (self.axes, self.keepdims), options)
