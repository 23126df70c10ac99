"""The dtypes that CANN's source picks for a call."""

from __future__ import annotations

from typing import NamedTuple

from pyascend._bindings.scalar import value_class
from pyascend._rules.dtypes import (
    BF16,
    BOOL,
    C64,
    C128,
    COMPLEX,
    F16,
    F32,
    F64,
    INPUTS,
    NO_DTYPE,
    DType,
)
from pyascend._rules.entry_points import CAST, entry_points
from pyascend._rules.operators import Role
from pyascend._rules.platforms import Family
from pyascend._rules.promotion import ValueClass, promote
from pyascend._rules.resolution import promote_inputs
from pyascend._verdict.arguments import Argument
from pyascend._verdict.calls import DeviceCall, has_two_forms


class DeviceDtypes(NamedTuple):
    promoted: DType  # NO_DTYPE if the inputs have none
    compute: DType  # the same, but for what stands in for bool
    result: DType  # of the operator's kernel
    inputs: tuple[DType, ...]  # as the kernel takes them


def _with_stand_in(call: DeviceCall, promoted: DType) -> DType:
    return entry_points(call.chip)[call.entry_point].bool_as if promoted == BOOL else promoted


def _of_pair(call: DeviceCall) -> DeviceDtypes:
    a, b = call.inputs
    if a.dtype not in INPUTS or b.dtype not in INPUTS:
        return DeviceDtypes(NO_DTYPE, NO_DTYPE, NO_DTYPE, (NO_DTYPE, NO_DTYPE))
    value = value_class(b.operand, a.operand)
    if value is ValueClass.INFINITE:  # only pyascend's own calls make a special case of it
        value = ValueClass.ANY_VALUE
    promoted = promote_inputs(call.operator, call.chip, a.input, b.input, value)
    compute = _with_stand_in(call, promoted)
    result = BOOL if call.operator.compares else compute
    return DeviceDtypes(promoted, compute, result, (compute, compute))


def _promote_values(x: DType, y: DType) -> DType:
    """A complex dtype promotes as its parts do."""
    parts = {C64: F32, C128: F64}
    real = promote(parts.get(x, x), parts.get(y, y))
    if real == NO_DTYPE or not (x in COMPLEX or y in COMPLEX):
        return real
    return C128 if real == F64 else C64


def _of_where(call: DeviceCall) -> DeviceDtypes:
    _, a, b = call.inputs
    promoted = _promote_values(a.dtype, b.dtype)
    # Two bools are read as their stand-in, with no Cast.
    inputs = (BOOL, promoted, promoted)
    return DeviceDtypes(promoted, _with_stand_in(call, promoted), promoted, inputs)


def _is_ordered_with_gaps(tensor: Argument) -> bool:
    """Whether it would be row-major without its gaps."""
    if tensor.strides is None:
        return True
    end = 1
    for size, stride in zip(reversed(tensor.shape), reversed(tensor.strides), strict=True):
        if size != 1:
            if stride < end:
                return False
            end = size * stride
    return True


def any_reads_float32(call: DeviceCall) -> bool:
    """Whether the 950's Any takes its input as it lies, with no Contiguous and no Cast."""
    tensor = call.first
    return (
        (call.entry_point, call.chip.family, tensor.dtype) == ("Any", Family.A950, F32)
        and len(tensor.shape) <= 4
        and any(tensor.shape[axis] > 1 for axis in call.reduced_axes)
        and _is_ordered_with_gaps(tensor)
    )


def _of_truth_values(call: DeviceCall) -> DeviceDtypes:
    """Each input is cast to bool, unless the chip has a kernel that tests its dtype for zero."""
    dtype, family = call.first.dtype, call.chip.family
    compute = result = BOOL
    if call.operator.reduces and call.axes != () and dtype in (F16, BF16, F32):
        if family is Family.A2:
            compute, result = dtype, F16 if dtype == F16 else F32
        elif (family is Family.A950 and call.entry_point == "All") or any_reads_float32(call):
            compute = dtype
    is_or_on_950 = call.entry_point == "LogicalOr" and family is Family.A950
    if is_or_on_950 and dtype == call.last.dtype and dtype not in (F64, *COMPLEX):
        compute = dtype
    return DeviceDtypes(compute, compute, result, (compute,) * len(call.inputs))


def device_dtypes(call: DeviceCall) -> DeviceDtypes:
    operator, dtype = call.operator, call.first.dtype
    if has_two_forms(operator):
        return _of_pair(call)
    if Role.TRUTH in operator.roles:
        return _of_truth_values(call)
    if Role.VALUE in operator.roles:
        return DeviceDtypes(dtype, dtype, dtype, (dtype, BOOL, dtype))
    if operator.selects:
        return _of_where(call)
    if operator is CAST and call.out_dtype is not None:
        dtype = call.out_dtype
    return DeviceDtypes(dtype, dtype, dtype, (dtype,))
