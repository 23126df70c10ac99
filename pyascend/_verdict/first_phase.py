"""The checks that CANN's source makes in a GetWorkspaceSize call, and the dtypes that it picks."""

from __future__ import annotations

from typing import NamedTuple

from pyascend._bindings.scalar import value_class
from pyascend._calls.messages import word_fault
from pyascend._rules import dtypes
from pyascend._rules.dtypes import BOOL, COMPLEX, INPUTS, NO_DTYPE, DType
from pyascend._rules.entry_points import (
    REFUSE_PRIVATE_FORMATS,
    SKIP_CHECKS_IF_EMPTY,
    DTypes,
    EntryPoint,
    entry_points,
)
from pyascend._rules.faults import Fault
from pyascend._rules.platforms import HOST
from pyascend._rules.promotion import ValueClass
from pyascend._rules.resolution import promote_inputs
from pyascend._verdict.arguments import DeviceCall, WrittenCall, new_tensor


class DeviceDtypes(NamedTuple):
    promoted: DType  # NO_DTYPE if the inputs have none
    compute: DType  # the same, but for what stands in for bool
    result: DType  # of the operator's kernel


def device_dtypes(call: DeviceCall) -> DeviceDtypes:
    if call.self.dtype not in INPUTS or call.other.dtype not in INPUTS:
        return DeviceDtypes(NO_DTYPE, NO_DTYPE, NO_DTYPE)
    value = value_class(call.other.operand, call.self.operand)
    if value is ValueClass.INFINITE:  # only pyascend's own calls make a special case of it
        value = ValueClass.ANY_VALUE
    promoted = promote_inputs(call.operator, call.chip, call.self.input, call.other.input, value)
    compute = promoted
    if promoted == BOOL:
        compute = entry_points(call.chip)[call.entry_point].bool_as
    return DeviceDtypes(promoted, compute, BOOL if call.operator.compares else compute)


def _outside(what: str, dtype: DType, allowed: DTypes) -> str:
    return f"{what} is {dtype.numpy_name}, but it must be one of {dtypes.names(allowed)}"


def _dtype_refusal(call: DeviceCall, entry: EntryPoint, found: DeviceDtypes) -> str | None:
    for argument, allowed in ((call.self, entry.self), (call.other, entry.other)):
        if argument.dtype not in allowed:
            what = "the scalar" if argument.is_scalar else argument.name
            return _outside(f"the dtype of {what}", argument.dtype, allowed.difference(COMPLEX))
    if found.promoted == NO_DTYPE:
        other = f"{call.other.dtype.numpy_name}{' scalar' if call.other.is_scalar else ''}"
        return f"{call.self.dtype.numpy_name} and {other} have no compute dtype"
    if found.promoted not in entry.compute:
        return _outside("the compute dtype", found.promoted, entry.compute.difference(COMPLEX))
    if call.out_dtype is not None and call.out_dtype not in entry.out:
        return _outside("the result's dtype", call.out_dtype, entry.out)
    if call.out_dtype == BOOL and found.result != BOOL:
        return f"a bool tensor cannot hold its {found.result.numpy_name} result"
    return None


def shape_refusal(call: DeviceCall) -> str | None:
    """Shapes follow the rules of pyascend's own calls, so the core checks them, as bool tensors."""
    a, b = (new_tensor(tensor.name, BOOL, tensor.shape) for tensor in (call.self, call.other))
    checked = WrittenCall(call.operator, HOST, a, b, None, None).own_check()
    if checked.fault in (Fault.RANK_TOO_HIGH, Fault.NO_BROADCAST):
        return word_fault(checked, (a.name, b.name))
    if call.out is not None and call.out.shape != checked.shape:
        return f"{call.out.name} has shape {call.out.shape}, not the result's {checked.shape}"
    return None


def _layout_refusal(call: DeviceCall) -> str | None:
    if call.out is not None and call.out.is_scalar:
        return f"{call.out.name} is a scalar, but the result needs a tensor"
    if call.entry_point in REFUSE_PRIVATE_FORMATS:
        for argument in (call.self, call.other, call.out):
            if argument is not None and argument.has_private_format:
                return f"{argument.name} has a private format"
    return shape_refusal(call)


def skips_checks(call: DeviceCall) -> bool:
    return call.is_empty and call.entry_point in SKIP_CHECKS_IF_EMPTY


def why_refused(call: DeviceCall, found: DeviceDtypes) -> str | None:
    """None if the source takes the call. Each refusal has the status ACLNN_ERR_PARAM_INVALID."""
    if skips_checks(call):
        return None
    entry = entry_points(call.chip)[call.entry_point]
    return _dtype_refusal(call, entry, found) or _layout_refusal(call)
