"""The checks that CANN's source makes in a GetWorkspaceSize call."""

from __future__ import annotations

import math
from typing import NamedTuple

from pyascend._rules import dtypes
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.dtypes import BOOL, COMPLEX, NO_DTYPE, DType
from pyascend._rules.entry_points import (
    CAST,
    INNER_NULLPTR,
    REFUSE_PRIVATE_FORMATS,
    SKIP_CHECKS_IF_EMPTY,
    DTypes,
    EntryPoint,
    entry_points,
)
from pyascend._rules.faults import Fault
from pyascend._rules.operators import BY_NAME
from pyascend._rules.platforms import HOST
from pyascend._verdict.arguments import new_tensor
from pyascend._verdict.calls import DeviceCall, WrittenCall, has_two_forms
from pyascend._verdict.device_dtypes import DeviceDtypes


class SourceRefusal(NamedTuple):
    cause: str
    status: int = aclnnStatus.ACLNN_ERR_PARAM_INVALID.value


# ---- Dtypes ----


def _outside(what: str, dtype: DType, allowed: DTypes) -> str:
    one_of = "one of " if len(allowed) > 1 else ""
    return f"{what} is {dtype.numpy_name}, but it must be {one_of}{dtypes.names(allowed)}"


def _listing_refusal(call: DeviceCall, entry: EntryPoint) -> str | None:
    for argument, allowed in zip(call.inputs, entry.inputs, strict=True):
        if argument.dtype not in allowed:
            what = "the scalar" if argument.is_scalar else argument.name
            return _outside(f"the dtype of {what}", argument.dtype, allowed.difference(COMPLEX))
    return None


def _promotion_refusal(call: DeviceCall, entry: EntryPoint, found: DeviceDtypes) -> str | None:
    if found.promoted == NO_DTYPE:
        a, b = call.inputs[-2:]
        other = f"{b.dtype.numpy_name}{' scalar' if b.is_scalar else ''}"
        return f"{a.dtype.numpy_name} and {other} have no compute dtype"
    if found.promoted not in entry.compute:
        return _outside("the compute dtype", found.promoted, entry.compute.difference(COMPLEX))
    return None


def _out_dtype_refusal(call: DeviceCall, entry: EntryPoint, found: DeviceDtypes) -> str | None:
    allowed = frozenset([found.result]) if entry.out is None else entry.out
    if call.out_dtype is not None and call.out_dtype not in allowed:
        return _outside("the result's dtype", call.out_dtype, allowed)
    if call.operator.is_bitwise and call.out_dtype == BOOL and found.result != BOOL:
        return f"a bool tensor cannot hold its {found.result.numpy_name} result"
    return None


# ---- Formats and shapes ----


def _format_refusal(call: DeviceCall) -> str | None:
    if call.out is not None and call.out.is_scalar:
        return f"{call.out.name} is a scalar, but the result needs a tensor"
    if call.entry_point in REFUSE_PRIVATE_FORMATS:
        for argument in call.inputs if call.operator.reduces else (*call.inputs, call.out):
            if argument is not None and argument.has_private_format:
                return f"{argument.name} has a private format"
    return None


def _takes_any_rank(call: DeviceCall) -> bool:
    if call.entry_point != "LogicalNot":
        return False
    tensors = (call.first, call.out or call.first)
    return all(tensor.is_contiguous and tensor.shape == call.first.shape for tensor in tensors)


def shape_refusal(call: DeviceCall) -> str | None:
    """Shapes follow the rules of pyascend's own calls, so the core checks them, as bool tensors."""
    if _takes_any_rank(call):
        return None
    operator, tensors, out = call.operator, call.inputs, call.out
    if operator is CAST:  # which broadcasts into `out`, as an operator in place does
        operator, tensors = BY_NAME["logical_or"], (call.first, out or call.first)
    inputs = tuple(new_tensor(tensor.name, BOOL, tensor.shape) for tensor in tensors)
    checked = WrittenCall(operator, HOST, inputs, None, None, call.axes, call.keepdims).own_check()
    if checked.fault not in (Fault.NO_FAULT, Fault.TOO_MANY_ELEMENTS):
        return checked.word_fault([tensor.name for tensor in tensors])
    for tensor in tensors:
        if call.entry_point == "LogicalXor" and tensor.dtype in COMPLEX and len(tensor.shape) > 7:
            return f"{tensor.name} is complex, so its rank must be at most 7"
    if out is None or out.shape == checked.shape:
        return None
    is_one_element = math.prod(out.shape) == math.prod(checked.shape) == 1
    if call.entry_point == "Any" and len(out.shape) <= 8 and (is_one_element or call.is_empty):
        return None
    return f"{out.name} has shape {out.shape}, not the result's {checked.shape}"


# ---- All the checks ----


def skips_checks(call: DeviceCall) -> bool:
    return call.is_empty and call.entry_point in SKIP_CHECKS_IF_EMPTY


def _failure_in_where(call: DeviceCall, entry: EntryPoint, found: DeviceDtypes) -> str | None:
    """SWhere does not check these. They make one of its own steps fail."""
    if found.promoted == BOOL and call.out_dtype not in (None, BOOL):
        return "for two bool values the result must be bool too"
    return _promotion_refusal(call, entry, found)


def why_refused(call: DeviceCall, found: DeviceDtypes) -> SourceRefusal | None:
    """None if the source takes the call."""
    if skips_checks(call):
        return None
    entry = entry_points(call.chip)[call.entry_point]
    cause = _listing_refusal(call, entry)
    if has_two_forms(call.operator):
        cause = cause or _promotion_refusal(call, entry, found)
    cause = cause or _out_dtype_refusal(call, entry, found)
    if cause := cause or _format_refusal(call) or shape_refusal(call):
        return SourceRefusal(cause)
    is_where = call.entry_point == "SWhere"
    if is_where and not call.is_empty and (cause := _failure_in_where(call, entry, found)):
        return SourceRefusal(cause, INNER_NULLPTR)
    return None
