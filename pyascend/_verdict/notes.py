"""A verdict's notes on a call that CANN's source takes: what is surprising in its dtypes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._rules.dtypes import BOOL, F64, FLOATS, U8
from pyascend._verdict.common_dtype import nearest
from pyascend._verdict.device_dtypes import DeviceDtypes
from pyascend._verdict.goal import converted

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._verdict.calls import DeviceCall


def _why_in_float64(call: DeviceCall) -> str:
    """For a float tensor that Gt or Ge widens to meet a scalar."""
    value, tensor = call.last.value, call.first.dtype.numpy_name
    if math.isfinite(value):
        return (
            f"The scalar {value} is further than 2**-23 from every {tensor}, so "
            f"{call.operator.cann_name} compares in float64."
        )
    note = f"The scalar {value} is not finite, so {call.operator.cann_name} compares in float64."
    if math.isinf(value):
        note += f" pyascend's own call stays in {tensor}, which gives the same answers."
    return note


def _fill_notes(call: DeviceCall) -> Iterator[str]:
    """What the host makes of a float that masked_fill is given."""
    value, dtype = call.last.value, call.first.dtype
    if dtype in FLOATS:
        if math.isfinite(value) and math.isinf(stored := converted(value, dtype)):
            yield f"The value {value} overflows {dtype.numpy_name}, so it fills with {stored}."
    elif dtype == BOOL:
        epsilon = 2.0**-52 if call.last.dtype == F64 else 2.0**-23
        if value != 0 and not abs(value) >= epsilon:
            yield f"The value {value} is not zero, but the chip fills a bool tensor with False."
    elif not math.isfinite(value) or nearest(math.trunc(value), dtype) is None:
        yield f"What the chip makes of the value {value} in {dtype.numpy_name} is undefined."


def dtype_notes(call: DeviceCall, found: DeviceDtypes, own: CheckedCall | None) -> Iterator[str]:
    """`own` is pyascend's call that gives this chip's answers, if there is one."""
    if call.entry_point == "MaskedFillScalar" and call.last.dtype in FLOATS:
        yield from _fill_notes(call)
    tensor = call.first.dtype
    if call.last.is_scalar and tensor in FLOATS and F64 == found.compute != tensor:
        yield _why_in_float64(call)
    if found.promoted == BOOL and call.operator.compares and found.compute != U8:
        yield (
            f"The chip compares bool as {found.compute.numpy_name}, and pyascend's own call as "
            "uint8, which gives the same answers."
        )
    if own is not None and own.wraps and call.last.is_scalar and not call.operator.is_bitwise:
        wrapped = cast_scalar(call.last.operand, to_numpy(found.compute))
        yield f"The scalar {call.last.value} wraps to {wrapped} in {found.compute.numpy_name}."
