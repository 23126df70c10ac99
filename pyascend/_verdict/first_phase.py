"""The checks that CANN's source makes in a GetWorkspaceSize call.

Its lists of dtypes are its own. It promotes and broadcasts as pyascend does, so the core makes
those checks and words their faults.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from pyascend._errors import Refusal
from pyascend._rules import dtypes
from pyascend._rules.dtypes import BOOL, COMPLEX, INPUTS, NO_DTYPE
from pyascend._rules.entry_points import CAST, CAST_BROADCASTS_AS, INNER_NULLPTR, NO_KERNEL, DTypes
from pyascend._rules.faults import Fault
from pyascend._rules.limits import MAX_RANK
from pyascend._rules.operators import DtypeRule, Role, ShapeRule
from pyascend._rules.platforms import HOST, Platform
from pyascend._verdict.arguments import Argument, new_tensor
from pyascend._verdict.calls import DeviceCall, WrittenCall
from pyascend._verdict.stages import copy_into

_PASSING = (Fault.NO_FAULT, Fault.TOO_MANY_ELEMENTS, Fault.NO_AXES)  # the others are pyascend's own


def _faults_in_core(
    call: DeviceCall, stand_in: WrittenCall, platform: Platform
) -> Iterator[Refusal]:
    checked = stand_in.own_check(platform)
    if checked.fault not in _PASSING:
        names = [argument.name for argument in stand_in.inputs]
        cause = checked.word_fault(names, "out" if call.out is None else call.out.name)
        is_rank = checked.fault is Fault.RANK_TOO_HIGH
        yield Refusal(cause, call.entry.rank_status) if is_rank else Refusal(cause)


# ---- Dtypes ----


def _outside(found: str, allowed: DTypes) -> Refusal:
    one_of = "one of " if len(allowed) > 1 else ""
    return Refusal(f"{found}, but it must be {one_of}{dtypes.names(allowed)}")


def _input_faults(call: DeviceCall) -> Iterator[Refusal]:
    for argument, listed in zip(call.inputs, call.entry.inputs, strict=True):
        allowed = listed or frozenset(INPUTS if argument.is_scalar else [call.first.dtype])
        if argument.dtype not in allowed:
            what = "the scalar" if argument.is_scalar else argument.name
            found = (
                argument.operand.dtype if argument.dtype == NO_DTYPE else argument.dtype.numpy_name
            )
            yield _outside(f"the dtype of {what} is {found}", allowed.difference(COMPLEX))


def _promotion_faults(call: DeviceCall) -> Iterator[Refusal]:
    promoted, operator = call.dtypes.promoted, call.operator
    if promoted == NO_DTYPE and operator is not CAST:
        inputs = (x if x.is_scalar else new_tensor(x.name, x.dtype, x.shape) for x in call.inputs)
        sent = WrittenCall(operator, call.chip, tuple(inputs), attributes=call.written.attributes)
        yield from _faults_in_core(call, sent, operator.listed_relative(call.chip))
    elif promoted != NO_DTYPE and promoted not in call.entry.compute:
        found = f"the compute dtype is {promoted.numpy_name}"
        yield _outside(found, call.entry.compute.difference(COMPLEX))


def _result_faults(call: DeviceCall) -> Iterator[Refusal]:
    result, given = call.dtypes.result, call.written.out or call.written.new_result
    allowed = frozenset([result]) if call.entry.out is None else call.entry.out
    if call.operator.dtype_rule is DtypeRule.BITWISE and result != BOOL:
        allowed -= {BOOL}
    if given is not None and given.dtype not in allowed:
        yield _outside(f"the result's dtype is {given.operand.dtype}", allowed)
    if call.out is not None and call.out.is_scalar:
        yield Refusal(f"{call.out.name} is a scalar, but the result needs a tensor")


# ---- Formats and shapes ----


def _format_faults(call: DeviceCall) -> Iterator[Refusal]:
    checked = list(call.inputs) if call.entry.refuses_private_inputs else []
    if call.entry.refuses_private_out and call.out is not None:
        checked.append(call.out)
    for argument in checked:
        if argument.has_private_format:
            yield Refusal(f"{argument.name} has a private format")


def _as_bool(tensor: Argument) -> Argument:
    return new_tensor(tensor.name, BOOL, tensor.shape)


def _shape_faults(call: DeviceCall) -> Iterator[Refusal]:
    operator, inputs, out, entry = call.operator, call.inputs, call.out, call.entry
    tensors = (call.first, out or call.first)
    if entry.takes_any_rank and all(x.is_contiguous and x.shape == call.shape for x in tensors):
        return
    if operator is CAST:
        operator, inputs = CAST_BROADCASTS_AS, tensors
    if operator.takes_any_out_shape and call.is_empty and len(tensors[1].shape) <= MAX_RANK:
        out = None  # not even its size is checked
    if entry.checks_only_leading_sizes and out and call.shape[: len(out.shape)] == out.shape:
        out = None
    attributes = call.written.attributes
    if operator.shape_rule is not ShapeRule.REDUCE:  # then they have no say in the shapes
        attributes = {each.name: each.default for each in operator.attributes}
    inputs, out = tuple(map(_as_bool, inputs)), None if out is None else _as_bool(out)
    shapes = WrittenCall(operator, call.chip, inputs, out, attributes=attributes)
    yield from _faults_in_core(call, shapes, HOST)


def _limit_faults(call: DeviceCall) -> Iterator[Refusal]:
    rank, size = call.entry.max_complex_rank, call.entry.max_axis_size
    for tensor in call.inputs:
        if rank is not None and tensor.dtype in COMPLEX and len(tensor.shape) > rank:
            yield Refusal(f"{tensor.name} is complex, so its rank must be at most {rank}")
        if size is not None and max(tensor.shape, default=0) > size:
            yield Refusal(f"{tensor.name} has an axis of more than {size} elements")


def _indexing_faults(call: DeviceCall) -> Iterator[Refusal]:
    """With no data, any number of hits will do."""
    yield from _limit_faults(call.finding_hits())
    if call.operator.roles[-1] is not Role.SOURCE:
        return
    values, hits = call.last, call.written.hits
    chosen = (hits, *call.shape[len(call.inputs[1].shape) :])
    sizes = zip_longest(reversed(values.shape), reversed(chosen), fillvalue=1)
    if any(size is not None and own not in (1, size) for own, size in sizes):
        shown = str(chosen).replace("None", "hits")
        yield Refusal(f"{values.name} has shape {values.shape}, and does not broadcast to {shown}")


# ---- All the checks ----


def _failing_steps(call: DeviceCall) -> Iterator[str]:
    """What passes the checks, and then keeps the first phase from planning a stage."""
    if call.entry.fails_late:
        yield from map(str, _promotion_faults(call))
        if call.dtypes.result == BOOL and call.out_dtype not in (None, BOOL):
            yield "it cannot cast its bool result to another dtype"
    for name, minimum in call.entry.kernel_minimums.items():
        if call.written.attributes[name] < minimum:
            yield f"its kernel takes no {name} below {minimum}"
    out = call.out
    if out is not None and not out.is_contiguous and copy_into(out, call.chip) is None:
        yield f"no kernel writes {out.dtype.numpy_name} into {out.name}'s strided layout"


def _faults(call: DeviceCall) -> Iterator[Refusal]:
    if not call.entry.has_kernel:
        yield Refusal("it has no kernel for this chip", NO_KERNEL)
    yield from _input_faults(call)
    if not call.entry.fails_late:
        yield from _promotion_faults(call)
    yield from _result_faults(call)
    yield from _format_faults(call)
    yield from _shape_faults(call)
    yield from _indexing_faults(call) if call.operator.mask_leads else _limit_faults(call)
    if not call.is_empty:
        yield from (Refusal(cause, INNER_NULLPTR) for cause in _failing_steps(call))


def skips_checks(call: DeviceCall) -> bool:
    return call.is_empty and call.entry.skips_checks_if_empty


def why_refused(call: DeviceCall) -> Refusal | None:
    """None if the source takes the call."""
    return None if skips_checks(call) else next(_faults(call), None)
