"""What may go wrong on a chip in a call that CANN's source takes.

pyascend imitates none of it, and no status shows it. A verdict has each hazard as a note, and
`conform` does not count what one explains as a departure.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from pyascend._rules import units
from pyascend._rules.dtypes import F16, F64, FLOATS, I8, I16, U16, U64
from pyascend._rules.platforms import Family
from pyascend._rules.resolution import Kind
from pyascend._verdict.stages import copy_into_out

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._verdict.arguments import DeviceCall
    from pyascend._verdict.first_phase import DeviceDtypes

_MAX_MERGED_AXES = 5
_LIMITED_IN_AXES = (I16, U16, U64, F64)


class Effect(Enum):
    INNER_ERROR = auto()  # the first phase gives 561103
    FAILED_RUN = auto()  # the second phase, or the wait for it, fails
    OTHER_ANSWERS = auto()


class Hazard(NamedTuple):
    effect: Effect | None  # None if only CANN's documents object
    text: str


def _merged_axes(call: DeviceCall) -> int:
    """Neighbouring axes merge where the same input, or neither, is broadcast."""
    pairs = zip_longest(reversed(call.self.shape), reversed(call.other.shape), fillvalue=1)
    broadcasts = ((x == 1, y == 1) for x, y in pairs if (x, y) != (1, 1))
    return sum(1 for _ in groupby(broadcasts))


def _axes_hazard(call: DeviceCall, found: DeviceDtypes) -> Iterator[Hazard]:
    if found.compute not in _LIMITED_IN_AXES or (count := _merged_axes(call)) <= _MAX_MERGED_AXES:
        return
    note = (
        f"The shapes merge to {count} axes, but CANN's documents limit a broadcast in "
        f"{found.compute.numpy_name} to five. No first phase checks that"
    )
    on_aicpu = units.kernel_unit(call.operator, call.chip, found.compute) == units.AICPU
    if on_aicpu and (call.operator.name == "le" or not call.operator.compares):
        yield Hazard(Effect.FAILED_RUN, f"{note}, so the call may fail when it runs.")
    else:
        yield Hazard(None, f"{note}.")


def _out_hazards(call: DeviceCall, own: CheckedCall | None) -> Iterator[Hazard]:
    out = call.out
    if out is None:
        return
    if (copy := copy_into_out(call)) and copy.fails:
        yield Hazard(
            Effect.INNER_ERROR,
            f"The chip has no kernel that writes {out.dtype.numpy_name} into {out.name}'s strided "
            "layout, so the call may give 561103.",
        )
    if out.is_contiguous and own is not None and own.has_memory and own.workspace_size:
        yield Hazard(
            Effect.OTHER_ANSWERS,
            f"The result overlaps an input in part. The chip may write straight into {out.name}, "
            "and so read elements that it has already changed.",
        )


def _value_hazards(call: DeviceCall, found: DeviceDtypes) -> Iterator[str]:
    scalar = call.other
    if call.entry_point == "EqScalar" and call.self.dtype in FLOATS and math.isinf(scalar.value):
        yield "One public report, with no measurement, says that Eq with an infinity is never true."
    if found.compute != F16:
        return
    if scalar.is_scalar and scalar.dtype not in FLOATS:
        if scalar.value == -(2**31):
            yield "CANN's host code may turn the scalar -2**31 into the float16 -0.5."
        if scalar.value == -128 and scalar.dtype == I8:
            yield "CANN's host code may turn the int8 scalar -128 into the float16 -0."
    for tensor in call.tensors:
        if call.chip.family is Family.A950 and tensor.input == (F64, Kind.ZERO_D):
            yield f"The chip may round {tensor.name} twice: to float32, and then to float16."


def find_hazards(
    call: DeviceCall, found: DeviceDtypes, own: CheckedCall | None
) -> Iterator[Hazard]:
    """`own` is pyascend's call that gives this chip's answers, if there is one."""
    if call.is_empty:
        return
    yield from _out_hazards(call, own)
    yield from _axes_hazard(call, found)
    yield from (Hazard(Effect.OTHER_ANSWERS, text) for text in _value_hazards(call, found))
