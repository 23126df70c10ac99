"""The kernels that a chip launches for a call that it takes."""

from __future__ import annotations

import math
from collections.abc import Iterator

from pyascend._rules.dtypes import BOOL, COMPLEX, F32, F64, FLOATS, DType
from pyascend._rules.entry_points import CAST
from pyascend._rules.filter_kernels import FilterCall
from pyascend._rules.operators import DtypeRule, Role, ShapeRule
from pyascend._rules.platforms import Platform
from pyascend._rules.units import AI_CORE, AICPU, FILL, KERNELS, Stage, cast_stages
from pyascend._rules.view_copy import view_copy
from pyascend._verdict.arguments import Argument
from pyascend._verdict.calls import DeviceCall

# ---- The operator's own kernels ----


def _as_filter(call: DeviceCall) -> FilterCall:
    compute, shapes = call.dtypes.compute, tuple(each.shape for each in call.inputs)
    kernel = KERNELS[call.operator.name].stage(call.chip, compute)
    return FilterCall(call.chip, compute, call.shape, shapes, kernel)


def hit_limit(call: DeviceCall) -> int | None:
    """The most hits that leave its kernel on the AI Core, if the mask is large enough for more."""
    if call.entry.hit_limit is None or (described := _as_filter(call)).kernel.unit == AICPU:
        return None
    limit = call.entry.hit_limit(described)
    return limit if limit is not None and limit < math.prod(call.inputs[1].shape) else None


def _is_filled(call: DeviceCall) -> bool:
    """Whether the result is known without reading the input."""
    return call.operator.result_for_integers is not None and call.first.dtype not in FLOATS


def own_kernels(call: DeviceCall) -> list[Stage]:
    """The last gives the result. There is none for a cast to the same dtype, or over no axes."""
    if call.operator is CAST:
        return list(cast_stages(call.chip, call.first.name, call.first.dtype, call.dtypes.compute))
    if _is_filled(call):
        return [FILL.stage(call.chip, BOOL)]
    if call.entry.kernels is None:
        kernel = KERNELS[call.operator.name].stage(call.chip, call.dtypes.compute)
        return [] if call.axes == () else [kernel]
    *earlier, kernel = call.entry.kernels(_as_filter(call))
    if (limit := hit_limit(call)) is not None:
        hits = call.written.hits
        if limit < (hits or 0):
            kernel = kernel._replace(unit=AICPU)
        elif hits is None:
            kernel = kernel._replace(unit=None)
    return [*earlier, kernel]


# ---- Before the operator's kernel ----


def _contiguous(call: DeviceCall, tensor: Argument) -> Iterator[Stage]:
    is_read_as_it_lies = call.reads_ordered_gaps or (
        call.entry.reads_strides
        and tensor.dtype == call.dtypes.compute
        and KERNELS[call.operator.name].unit(call.chip, tensor.dtype) == AI_CORE
    )
    if not (tensor.is_contiguous or is_read_as_it_lies):
        yield Stage("Contiguous", None, f"of {tensor.name}")


def _scalar_as_sent(call: DeviceCall) -> DType:
    """The dtype that the host converts a scalar to, before the device sees it."""
    if not call.entry.casts_scalar:
        return call.dtypes.compute
    if call.first.dtype in FLOATS:
        return call.first.dtype
    return F32 if call.last.dtype == F64 else call.last.dtype


def _conversion(call: DeviceCall, argument: Argument, role: Role) -> Iterator[Stage]:
    # Bools that are only moved are read as their stand-in, with no Cast.
    is_moved = call.operator.dtype_rule is DtypeRule.CHOOSE
    target = call.dtypes.promoted if is_moved else call.dtypes.compute
    if argument.is_scalar:
        yield from cast_stages(call.chip, "the scalar", _scalar_as_sent(call), target)
    elif argument.dtype in COMPLEX and call.entry.reduces_complex_parts:
        yield Stage("Cast", AI_CORE, f"of {argument.name}'s real and imaginary parts to bool")
        yield Stage("ReduceAny", AI_CORE, "over those parts")
    else:
        target = BOOL if role is Role.MASK else target
        yield from cast_stages(call.chip, argument.name, argument.dtype, target)


def _preparations(call: DeviceCall) -> Iterator[Stage]:
    for place in call.entry.contiguous_first:
        yield from _contiguous(call, call.inputs[place])
    inputs = list(zip(call.inputs, call.operator.roles, strict=True))
    if call.entry.contiguous_first:
        inputs.sort(key=lambda pair: pair[1] is not Role.MASK)
    for argument, role in inputs:
        if role is Role.MASK and call.operator.mask_leads:  # its hits are indices by now
            continue
        if not call.entry.contiguous_first:
            yield from _contiguous(call, argument)
        yield from _conversion(call, argument, role)


def _broadcast(call: DeviceCall) -> Iterator[Stage]:
    """A cast and a fill work in place on the result, so their first input must have its shape."""
    shape = call.first.shape
    if call.operator is CAST:
        is_enlarged = call.out is not None and call.out.shape != shape
    else:
        padded = (1,) * (len(call.shape) - len(shape)) + shape
        is_enlarged = (
            call.entry.is_in_place_only and not call.written.is_in_place and padded != call.shape
        )
    if is_enlarged:
        yield Stage("BroadcastTo", None, f"of {call.first.name}")


# ---- The whole call ----


def copy_into(out: Argument, chip: Platform) -> Stage | None:
    """For one that is not contiguous. None if the chip has no kernel for it."""
    return view_copy(chip, out.name, out.dtype, out.shape, out.strides)


def _has_empty_result(call: DeviceCall) -> bool:
    if call.out is not None and 0 in call.out.shape:
        return True
    if call.operator.shape_rule is not ShapeRule.REDUCE:
        return call.is_empty
    sizes = enumerate(call.first.shape)
    return call.out is None and any(size == 0 and not call.is_reduced(axis) for axis, size in sizes)


def _launches(call: DeviceCall) -> Iterator[Stage]:
    stored = call.operator.result if call.out_dtype is None else call.out_dtype
    if call.is_empty or _is_filled(call):  # only a reduction is empty and has results
        yield FILL.stage(call.chip, BOOL if stored is None else stored)
    else:
        yield from _preparations(call)
        yield from _broadcast(call)
        if call.operator is not CAST:
            yield from own_kernels(call)
        if stored is not None:
            yield from cast_stages(call.chip, "the result", call.dtypes.result, stored)
    out = call.out
    if out is not None and not out.is_contiguous and (copy := copy_into(out, call.chip)):
        yield copy


def list_stages(call: DeviceCall) -> tuple[Stage, ...]:
    first = list_stages(call.finding_hits()) if call.operator.mask_leads else ()
    return first if _has_empty_result(call) else (*first, *_launches(call))
