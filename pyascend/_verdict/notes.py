"""A verdict's notes on a call that CANN's source takes: what is surprising in its dtypes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._rules.dtypes import BOOL, F64, FLOATS, U8
from pyascend._verdict.first_phase import DeviceDtypes

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._verdict.arguments import DeviceCall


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
