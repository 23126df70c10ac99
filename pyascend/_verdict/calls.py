"""A call as the caller wrote it, and as the device gets it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

from pyascend._bindings.call import CheckedCall, check
from pyascend._bindings.scalar import value_class
from pyascend._rules.aclnn_forms import FORMS, CallOption
from pyascend._rules.attributes import AXIS
from pyascend._rules.dtypes import BOOL, C64, C128, COMPLEX, F32, F64, INPUTS, NO_DTYPE, DType
from pyascend._rules.entry_points import FINDS_HITS, find_entry_point, has_scalar_form
from pyascend._rules.operators import BY_NAME, OPERATORS, DtypeRule, Operator, Role, ShapeRule
from pyascend._rules.platforms import PLATFORMS, Platform
from pyascend._rules.promotion import Kind, ValueClass, as_in_torch, promote
from pyascend._rules.resolution import promote_inputs
from pyascend._rules.view_copy import is_ordered_with_gaps
from pyascend._verdict.arguments import Argument, Shape

_OPTIONS = {form.operator.name: form.options & CallOption.REPEATS_AXES for form in FORMS}
_MAX_RANK_WITH_GAPS = 4


class WrittenCall(NamedTuple):
    """With a scalar in any place."""

    operator: Operator
    chip: Platform
    inputs: tuple[Argument, ...]
    out: Argument | None = None  # None for a new result; the first input in place
    new_result: Argument | None = None  # has the dtype that was asked for a new result, if one was
    attributes: Mapping[str, Any] = {}  # all the operator's, in the order of its row
    library: CallOption = CallOption.AS_NUMPY  # which gives two Python scalars their dtype
    hits: int | None = None  # how many places its mask picks, if that matters and is known

    @property
    def is_in_place(self) -> bool:
        return self.out is not None and self.out.name != "out"

    @property
    def out_dtype(self) -> DType | None:
        """None for a new result in the operator's own dtype."""
        result = self.out or self.new_result
        return None if result is None else result.dtype

    def _with_roles(self, *roles: Role) -> list[Argument]:
        pairs = zip(self.inputs, self.operator.inputs, strict=True)
        return [argument for argument, parameter in pairs if parameter.role in roles]

    @property
    def values(self) -> list[Argument]:
        """The inputs that meet in the compute dtype."""
        return self._with_roles(Role.PROMOTED, Role.VALUE, Role.SOURCE)

    @property
    def value_tensors(self) -> list[Argument]:
        return [value for value in self.values if not value.is_scalar]

    @property
    def masks(self) -> list[Argument]:
        """The inputs of which only the truth counts."""
        return self._with_roles(Role.MASK, Role.TRUTH)

    @property
    def shape(self) -> Shape:
        """That the inputs broadcast to, if they do. A source, or a leading mask, has no say."""
        if self.operator.mask_leads:
            return self.inputs[0].shape
        shapes = [each.shape for each in self.inputs]
        if self.operator.shape_rule is ShapeRule.EXPAND:
            del shapes[-1]
        axes = zip_longest(*map(reversed, shapes), fillvalue=1)
        return tuple(0 if 0 in sizes else max(sizes) for sizes in axes)[::-1]

    def replacing(self, *arguments: Argument) -> WrittenCall:
        """With these in place of the inputs of the same names."""
        by_name = {argument.name: argument for argument in arguments}
        return self._replace(inputs=tuple(by_name.get(each.name, each) for each in self.inputs))

    def own_check(self, platform: Platform | None = None) -> CheckedCall:
        """The core's checks as in aclnn, for the chip or for another platform. Not for a cast."""
        indices = OPERATORS.index(self.operator), PLATFORMS.index(platform or self.chip)
        inputs = tuple(argument.operand for argument in self.inputs)
        result = self.out or self.new_result
        out = None if result is None else result.operand
        attributes = tuple(self.attributes.values())
        options = self.library | _OPTIONS.get(self.operator.name, 0)
        return check(*indices, inputs, out, self.out is None, attributes, options)


# ---- Scalars ----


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


def _as_sent(written: WrittenCall) -> tuple[Operator, tuple[Argument, ...]]:
    operator, inputs = written.operator, written.inputs
    if operator.same_as is not None and operator.kernel_order is not None:
        inputs = tuple(inputs[place] for place in operator.kernel_order)
        operator = BY_NAME[operator.same_as]
    roles = operator.roles
    if roles[-1] in (Role.VALUE, Role.SOURCE):
        return operator, (*map(_as_tensor, inputs[:-1]), inputs[-1])
    if has_scalar_form(operator) and inputs[0].is_scalar != inputs[1].is_scalar:
        return (
            (BY_NAME[operator.mirror], inputs[::-1]) if inputs[0].is_scalar else (operator, inputs)
        )
    if roles[-2:] == (Role.PROMOTED, Role.PROMOTED):
        *masks, a, b = inputs
        inputs = (*masks, _beside(a, b), _beside(b, a))
    return operator, tuple(map(_as_tensor, inputs))


# ---- Dtypes ----


class DeviceDtypes(NamedTuple):
    promoted: DType  # NO_DTYPE if the inputs have none
    compute: DType  # the same, but for what stands in for bool
    result: DType  # of the operator's kernel


def _promote_with_complex(x: DType, y: DType) -> DType:
    """A complex dtype promotes as its parts do, and also takes in the wide unsigned dtypes."""
    parts = {C64: F32, C128: F64}
    if x not in COMPLEX and y not in COMPLEX:
        return promote(x, y)
    return C128 if F64 in (parts.get(x, x), parts.get(y, y)) else C64


class DeviceCall:
    """Only the last input can be a scalar. Any other scalar has become a 0-d tensor."""

    def __init__(self, written: WrittenCall) -> None:
        self.written, self.chip = written, written.chip
        self.out, self.out_dtype, self.shape = written.out, written.out_dtype, written.shape
        self.operator, self.inputs = _as_sent(written)
        self.first, self.last = self.inputs[0], self.inputs[-1]
        self.entry = find_entry_point(self.operator, self.chip, with_scalar=self.last.is_scalar)
        self.axes: Shape | None = written.attributes.get(AXIS.name)  # None for all
        self.dtypes = self._find_dtypes()

    @property
    def tensors(self) -> tuple[Argument, ...]:
        """Among the inputs."""
        return self.inputs[:-1] if self.last.is_scalar else self.inputs

    @property
    def is_empty(self) -> bool:
        """Empty values to assign make it so too, but an empty source to scatter does not."""
        return 0 in self.shape or (self.operator.mask_leads and 0 in self.last.shape)

    def finding_hits(self) -> DeviceCall:
        """The call that comes first, for a mask of the leading axes."""
        return DeviceCall(WrittenCall(FINDS_HITS, self.chip, tuple(self.written.masks)))

    def is_reduced(self, axis: int) -> bool:
        """For a reduction."""
        return self.axes is None or axis in self.axes or axis - len(self.first.shape) in self.axes

    @property
    def reads_ordered_gaps(self) -> bool:
        """Whether a reduction takes its input as it lies, with no Contiguous and no Cast."""
        tensor = self.first
        return (
            self.entry.reads_ordered_gaps
            and tensor.dtype in self.entry.reads_uncast
            and len(tensor.shape) <= _MAX_RANK_WITH_GAPS
            and any(size > 1 and self.is_reduced(axis) for axis, size in enumerate(tensor.shape))
            and is_ordered_with_gaps(tensor.shape, tensor.strides)
        )

    def _find_truth_dtypes(self) -> DeviceDtypes:
        dtype, entry = self.first.dtype, self.entry
        is_uncast = dtype in entry.reads_uncast and dtype == self.last.dtype and self.axes != ()
        if is_uncast and (self.reads_ordered_gaps or not entry.reads_ordered_gaps):
            return DeviceDtypes(dtype, dtype, entry.reads_uncast[dtype])
        return DeviceDtypes(BOOL, BOOL, BOOL)

    def _promote(self) -> DType:
        a, b = (self.inputs[place] for place in self.operator.typed_inputs)
        if self.entry.computes_in_out_dtype and self.out_dtype is not None:
            return self.out_dtype
        if self.operator.dtype_rule is DtypeRule.FIRST:
            return a.dtype
        if self.operator.dtype_rule is DtypeRule.CHOOSE:
            return _promote_with_complex(a.dtype, b.dtype)
        if a.dtype not in INPUTS or b.dtype not in INPUTS:
            return NO_DTYPE
        value = value_class(b.operand, a.operand)
        if value is ValueClass.INFINITE:  # only pyascend's own calls make a special case of it
            value = ValueClass.ANY_VALUE
        return promote_inputs(self.operator, self.chip, a.input, b.input, value)

    def _find_dtypes(self) -> DeviceDtypes:
        if self.operator.dtype_rule is DtypeRule.TRUTH:
            return self._find_truth_dtypes()
        promoted, result = self._promote(), self.operator.result
        compute = self.entry.bool_as if promoted == BOOL else promoted
        return DeviceDtypes(promoted, compute, promoted if result is None else result)
