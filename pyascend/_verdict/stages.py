"""The kernels that a chip launches for a call that it takes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from pyascend._rules import units
from pyascend._rules.dtypes import BOOL, F32, F64, FLOATS, DType
from pyascend._rules.entry_points import CAST, CONTIGUOUS_FIRST
from pyascend._rules.platforms import Family
from pyascend._rules.view_copy import ViewCopy, view_copy
from pyascend._verdict.arguments import Argument
from pyascend._verdict.calls import DeviceCall
from pyascend._verdict.device_dtypes import DeviceDtypes, any_reads_float32


class Stage(NamedTuple):
    """One kernel launch on the device."""

    name: str  # such as "Contiguous", "Cast", "ViewCopy", or the operator's kernel
    unit: str | None  # "AI Core" or "AICPU"; None where that is not known
    detail: str  # what it works on, for a reader

    def __str__(self) -> str:
        where = f"on the {self.unit}" if self.unit else "unit unknown"
        return f"{self.name} {self.detail}, {where}"


def _cast(call: DeviceCall, what: str, source: DType, target: DType) -> Iterator[Stage]:
    if source != target:
        detail = f"of {what} from {source.numpy_name} to {target.numpy_name}"
        yield Stage("Cast", units.cast_unit(call.chip, source, target), detail)


# ---- Before the operator's kernel ----


def _reads_strides(call: DeviceCall, tensor: Argument, compute: DType) -> bool:
    """Whether the operator's kernel takes this input as it lies."""
    return any_reads_float32(call) or (
        call.chip.family is Family.A950
        and call.entry_point in ("GeTensor", "GtScalar")
        and tensor.dtype == compute
        and units.kernel_unit(call.operator, call.chip, compute) == units.AI_CORE
    )


def _contiguous(call: DeviceCall, tensor: Argument, compute: DType) -> Iterator[Stage]:
    if not tensor.is_contiguous and not _reads_strides(call, tensor, compute):
        yield Stage("Contiguous", None, f"of {tensor.name}")


def _scalar_as_sent(call: DeviceCall, compute: DType) -> DType:
    """The dtype that the host converts a scalar to, before the device sees it."""
    if call.entry_point != "LtScalar" or call.chip.family is Family.A950:
        return compute
    if call.first.dtype in FLOATS:
        return call.first.dtype
    return F32 if call.last.dtype == F64 else call.last.dtype


def _is_broadcast_first(call: DeviceCall) -> bool:
    """A cast and a fill work in place on the result, so their first input must have its shape."""
    if call.operator is CAST:
        return call.out is not None and call.out.shape != call.first.shape
    if call.operator.name != "masked_fill":
        return False
    sizes = zip_longest(reversed(call.first.shape), reversed(call.inputs[1].shape), fillvalue=1)
    return any(own < masks for own, masks in sizes)


def _preparations(call: DeviceCall, found: DeviceDtypes) -> Iterator[Stage]:
    order = CONTIGUOUS_FIRST.get(call.entry_point)
    for index in order or ():
        yield from _contiguous(call, call.inputs[index], found.compute)
    for argument, dtype in zip(call.inputs, found.inputs, strict=True):
        if argument.is_scalar:
            yield from _cast(call, "the scalar", _scalar_as_sent(call, dtype), dtype)
            continue
        if order is None:
            yield from _contiguous(call, argument, found.compute)
        yield from _cast(call, argument.name, argument.dtype, dtype)
    if _is_broadcast_first(call):
        yield Stage("BroadcastTo", None, f"of {call.first.name}")


# ---- The kernel, and after it ----


def own_kernel_unit(call: DeviceCall, found: DeviceDtypes) -> str | None:
    """None if the call has no kernel of its own: a cast to the same dtype, or over no axes."""
    if call.operator is CAST:
        source, target = call.first.dtype, found.compute
        return None if source == target else units.cast_unit(call.chip, source, target)
    if call.axes == ():
        return None
    return units.kernel_unit(call.operator, call.chip, found.compute)


def copy_into_out(call: DeviceCall) -> ViewCopy | None:
    """None if the result is written where it belongs."""
    out = call.out
    if out is None or out.strides is None:
        return None
    return view_copy(call.chip, out.dtype, out.shape, out.strides)


def _has_empty_result(call: DeviceCall) -> bool:
    if not call.operator.reduces:
        return call.is_empty or (call.operator is CAST and 0 in (call.out or call.first).shape)
    if call.out is not None:
        return 0 in call.out.shape
    kept = (size for axis, size in enumerate(call.first.shape) if axis not in call.reduced_axes)
    return 0 in kept


def _launches(call: DeviceCall, found: DeviceDtypes) -> Iterator[Stage]:
    stored = call.operator.result if call.out_dtype is None else call.out_dtype
    if call.is_empty:  # so it is a reduction, whose results are all the same
        dtype = BOOL if stored is None else stored
        unit = units.AICPU if dtype in units.AICPU_FILLS else units.AI_CORE
        yield Stage("Fill", unit, f"in {dtype.numpy_name}")
    else:
        yield from _preparations(call, found)
        if call.operator is not CAST and (own_unit := own_kernel_unit(call, found)):
            name = units.kernel_name(call.operator, found.compute)
            yield Stage(name, own_unit, f"in {found.compute.numpy_name}")
        if stored is not None:
            yield from _cast(call, "the result", found.result, stored)
    if call.out is not None and (copy := copy_into_out(call)):
        yield Stage(copy.kernel, copy.unit, f"into {call.out.name}")


def list_stages(call: DeviceCall, found: DeviceDtypes) -> tuple[Stage, ...]:
    return () if _has_empty_result(call) else tuple(_launches(call, found))


def any_on_aicpu(stages: tuple[Stage, ...]) -> bool:
    return any(stage.unit == units.AICPU for stage in stages)
