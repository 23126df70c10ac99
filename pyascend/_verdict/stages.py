"""The kernels that a chip launches for a call that it takes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pyascend._rules import units
from pyascend._rules.dtypes import F32, F64, FLOATS, DType
from pyascend._rules.platforms import Family
from pyascend._rules.view_copy import ViewCopy, view_copy
from pyascend._verdict.arguments import Argument, DeviceCall
from pyascend._verdict.first_phase import DeviceDtypes


class Stage(NamedTuple):
    """One kernel launch on the device."""

    name: str  # "Contiguous", "Cast", "Transpose", "ViewCopy", or the operator's kernel
    unit: str | None  # "AI Core" or "AICPU"; None where that is not known
    detail: str  # what it works on, for a reader

    def __str__(self) -> str:
        where = f"on the {self.unit}" if self.unit else "unit unknown"
        return f"{self.name} {self.detail}, {where}"


def _cast(call: DeviceCall, what: str, source: DType, target: DType) -> Iterator[Stage]:
    if source != target:
        detail = f"of {what} from {source.numpy_name} to {target.numpy_name}"
        yield Stage("Cast", units.cast_unit(call.chip, source, target), detail)


def _reads_strides(call: DeviceCall, tensor: Argument, compute: DType) -> bool:
    """Whether the operator's kernel takes this input as it lies."""
    return (
        call.chip.family is Family.A950
        and call.entry_point in ("GeTensor", "GtScalar")
        and tensor.dtype == compute
        and units.kernel_unit(call.operator, call.chip, compute) == units.AI_CORE
    )


def _scalar_as_sent(call: DeviceCall, compute: DType) -> DType:
    """The dtype that the host converts a scalar to, before the device sees it."""
    if call.entry_point != "LtScalar" or call.chip.family is Family.A950:
        return compute
    if call.self.dtype in FLOATS:
        return call.self.dtype
    return F32 if call.other.dtype == F64 else call.other.dtype


def copy_into_out(call: DeviceCall) -> ViewCopy | None:
    """None if the result is written where it belongs."""
    out = call.out
    if out is None or out.strides is None:
        return None
    return view_copy(call.chip, out.dtype, out.shape, out.strides)


def _launches(call: DeviceCall, found: DeviceDtypes) -> Iterator[Stage]:
    compute = found.compute
    for tensor in call.tensors:
        if not tensor.is_contiguous and not _reads_strides(call, tensor, compute):
            yield Stage("Contiguous", None, f"of {tensor.name}")
        yield from _cast(call, tensor.name, tensor.dtype, compute)
    if call.other.is_scalar:
        yield from _cast(call, "the scalar", _scalar_as_sent(call, compute), compute)

    unit = units.kernel_unit(call.operator, call.chip, compute)
    yield Stage(units.kernel_name(call.operator, compute), unit, f"in {compute.numpy_name}")

    if call.out_dtype is not None:
        yield from _cast(call, "the result", found.result, call.out_dtype)
    if call.out is not None and (copy := copy_into_out(call)):
        yield Stage(copy.kernel, copy.unit, f"into {call.out.name}")


def list_stages(call: DeviceCall, found: DeviceDtypes) -> tuple[Stage, ...]:
    return () if call.is_empty else tuple(_launches(call, found))


def any_on_aicpu(stages: tuple[Stage, ...]) -> bool:
    return any(stage.unit == units.AICPU for stage in stages)
