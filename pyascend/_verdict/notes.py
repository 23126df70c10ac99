"""A verdict's notes on a call that CANN's source takes: what surprises, and what is in doubt."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._rules import units
from pyascend._rules.dtypes import BOOL, F16, F64, FLOATS, I8, I16, U8, U16, U64, WIDE_UNSIGNED
from pyascend._rules.platforms import Family
from pyascend._rules.resolution import Kind
from pyascend._verdict.first_phase import DeviceDtypes

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._verdict.arguments import DeviceCall

_MAX_MERGED_AXES = 5
_LIMITED_IN_AXES = (I16, U16, U64, F64)


def _why_in_float64(call: DeviceCall) -> str:
    """For a float tensor that Gt or Ge widens to meet a scalar."""
    value, tensor = call.other.value, call.self.dtype.numpy_name
    if math.isfinite(value):
        return (
            f"The scalar {value} is further than 2**-23 from every {tensor}, so "
            f"{call.operator.cann_name} compares in float64."
        )
    note = f"The scalar {value} is not finite, so {call.operator.cann_name} compares in float64."
    if math.isinf(value):
        note += f" pyascend's own call stays in {tensor}, which gives the same answers."
    return note


def dtype_notes(call: DeviceCall, found: DeviceDtypes, own: CheckedCall | None) -> Iterator[str]:
    """`own` is pyascend's call that gives this chip's answers, if there is one."""
    tensor = call.self.dtype
    if call.other.is_scalar and tensor in FLOATS and tensor != F64 and found.compute == F64:
        yield _why_in_float64(call)
    if found.promoted == BOOL and call.operator.compares and found.compute != U8:
        yield (
            f"The chip compares bool as {found.compute.numpy_name}, and pyascend's own call as "
            "uint8, which gives the same answers."
        )
    if own is not None and own.wraps and call.operator.compares:
        wrapped = cast_scalar(call.other.operand, to_numpy(found.compute))
        yield f"The scalar {call.other.value} wraps to {wrapped} in {found.compute.numpy_name}."


def _merged_axes(call: DeviceCall) -> int:
    """Neighbouring axes merge where the same input, or neither, is broadcast."""
    pairs = zip_longest(reversed(call.self.shape), reversed(call.other.shape), fillvalue=1)
    broadcasts = ((x == 1, y == 1) for x, y in pairs if (x, y) != (1, 1))
    return sum(1 for _ in groupby(broadcasts))


def _axes_hazard(call: DeviceCall, found: DeviceDtypes) -> Iterator[str]:
    if found.compute not in _LIMITED_IN_AXES or (count := _merged_axes(call)) <= _MAX_MERGED_AXES:
        return
    note = (
        f"The shapes merge to {count} axes, but CANN's documents limit a broadcast in "
        f"{found.compute.numpy_name} to five. No first phase checks that"
    )
    on_aicpu = units.kernel_unit(call.operator, call.chip, found.compute) == units.AICPU
    if on_aicpu and (call.operator.name == "le" or not call.operator.compares):
        note += ", so the call may fail when it runs"
    yield f"{note}."


def _float16_hazards(call: DeviceCall) -> Iterator[str]:
    scalar = call.other
    if scalar.is_scalar and scalar.dtype not in FLOATS:
        if scalar.value == -(2**31):
            yield "CANN's host code may turn the scalar -2**31 into the float16 -0.5."
        if scalar.value == -128 and scalar.dtype == I8:
            yield "CANN's host code may turn the int8 scalar -128 into the float16 -0."
    for tensor in call.tensors:
        if call.chip.family is Family.A950 and tensor.input == (F64, Kind.ZERO_D):
            yield f"The chip may round {tensor.name} twice: to float32, and then to float16."


def _out_hazards(call: DeviceCall, own: CheckedCall | None) -> Iterator[str]:
    out = call.out
    if out is None:
        return
    if not out.is_contiguous and out.dtype in WIDE_UNSIGNED and call.chip.family is not Family.A950:
        yield (
            f"Writing into a strided {out.dtype.numpy_name} tensor may give 561103 before the "
            "Ascend950, depending on its layout."
        )
    if out.is_contiguous and own is not None and own.has_memory and own.workspace_size:
        yield (
            f"The result overlaps an input in part. The chip may write straight into {out.name}, "
            "and so read elements that it has already changed."
        )


def hazards(call: DeviceCall, found: DeviceDtypes, own: CheckedCall | None) -> Iterator[str]:
    """What may go wrong on the device. pyascend imitates none of it, and no status shows it."""
    if call.is_empty:
        return
    yield from _out_hazards(call, own)
    yield from _axes_hazard(call, found)
    if found.compute == F16:
        yield from _float16_hazards(call)
