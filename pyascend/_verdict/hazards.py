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
from pyascend._rules.dtypes import BF16, F16, F64, FLOATS, I8, I16, I32, INTEGERS, U16, U64
from pyascend._rules.entry_points import CAST
from pyascend._rules.platforms import Family
from pyascend._rules.resolution import Kind
from pyascend._verdict.calls import DeviceCall, has_two_forms
from pyascend._verdict.stages import copy_into_out

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._verdict.device_dtypes import DeviceDtypes

_MAX_MERGED_AXES = 5
_LIMITED_IN_AXES = (I16, U16, U64, F64)
_TAKE_BF16_ON_OLD_CHIPS = ("SWhere", "MaskedFillTensor", "LogicalAnd", "LogicalNot", "Cast")


class Effect(Enum):
    FAILURE = auto()  # the first phase gives an inner error, such as 561103, or the run fails
    OTHER_ANSWERS = auto()


class Hazard(NamedTuple):
    effect: Effect | None  # None if only CANN's documents object
    text: str


def _merged_axes(call: DeviceCall) -> int:
    """Neighbouring axes merge where the same input, or neither, is broadcast."""
    pairs = zip_longest(reversed(call.first.shape), reversed(call.last.shape), fillvalue=1)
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
        yield Hazard(Effect.FAILURE, f"{note}, so the call may fail when it runs.")
    else:
        yield Hazard(None, f"{note}.")


def _out_hazards(call: DeviceCall, own: CheckedCall | None) -> Iterator[Hazard]:
    out = call.out
    if out is None:
        return
    if (copy := copy_into_out(call)) and copy.fails:
        yield Hazard(
            Effect.FAILURE,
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
    scalar = call.last
    if call.entry_point == "EqScalar" and call.first.dtype in FLOATS and math.isinf(scalar.value):
        yield "One public report, with no measurement, says that Eq with an infinity is never true."
    if found.compute != F16:
        return
    if scalar.is_scalar and scalar.dtype in INTEGERS:
        if scalar.value == -(2**31):
            yield "CANN's host code may turn the scalar -2**31 into the float16 -0.5."
        if scalar.value == -128 and scalar.dtype == I8:
            yield "CANN's host code may turn the int8 scalar -128 into the float16 -0."
    for tensor in call.tensors if call.operator.compares else ():
        if call.chip.family is Family.A950 and tensor.input == (F64, Kind.ZERO_D):
            yield f"The chip may round {tensor.name} twice: to float32, and then to float16."


def _has_small_results(call: DeviceCall) -> bool:
    """Whether any Cast takes them all: they are truth values, or have the bits of small inputs."""
    return call.operator.result is not None or all(
        -1024 <= argument.value < 1024 if argument.is_scalar else argument.dtype.itemsize == 1
        for argument in call.inputs
    )


def _cast_hazards(call: DeviceCall, found: DeviceDtypes) -> Iterator[str]:
    """Of a Cast that narrows the caller's own values."""
    if call.operator is CAST or call.entry_point == "MaskedFillTensor":
        source, target = call.last.dtype, found.compute
    elif call.out_dtype in (None, found.result) or _has_small_results(call):
        return
    else:
        source, target = found.result, call.out_dtype
    if source in FLOATS and target in INTEGERS:
        yield f"CANN's documents say that a cast to {target.numpy_name} turns NaN into 0."
    if (source, target) == (I32, I8) and call.chip.family is not Family.A950:
        yield "CANN's documents promise a cast from int32 to int8 only between -2048 and 1920."


def _bfloat16_hazard(call: DeviceCall) -> Iterator[Hazard]:
    is_unchecked = call.entry_point in _TAKE_BF16_ON_OLD_CHIPS
    has_bfloat16 = BF16 in (call.out_dtype, *(tensor.dtype for tensor in call.tensors))
    if is_unchecked and has_bfloat16 and call.chip.family is Family.OLD:
        text = "The chip has no bfloat16. The call passes the checks, but may find no kernel."
        yield Hazard(Effect.FAILURE, text)


def find_hazards(
    call: DeviceCall, found: DeviceDtypes, own: CheckedCall | None
) -> Iterator[Hazard]:
    """`own` is pyascend's call that gives this chip's answers, if there is one."""
    if call.is_empty:
        return
    yield from _out_hazards(call, own)
    yield from _bfloat16_hazard(call)
    if has_two_forms(call.operator):
        yield from _axes_hazard(call, found)
    for text in (*_value_hazards(call, found), *_cast_hazards(call, found)):
        yield Hazard(Effect.OTHER_ANSWERS, text)
