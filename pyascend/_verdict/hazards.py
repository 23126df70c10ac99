"""Notes on a call that CANN's source takes: what is surprising in it, and what may go wrong.

pyascend imitates no hazard, and no status shows one. A verdict has each as a note, and `conform`
does not count what one explains as a departure.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from pyascend._rules.dtypes import (
    BF16,
    BOOL,
    F16,
    F64,
    FLOATS,
    I8,
    I16,
    I32,
    INTEGERS,
    U8,
    U16,
    U64,
)
from pyascend._rules.operators import DtypeRule, Role, ShapeRule
from pyascend._rules.platforms import Family
from pyascend._rules.promotion import Kind
from pyascend._rules.units import AICPU, KERNELS
from pyascend._verdict.answers import converted, nearest, on_the_chip
from pyascend._verdict.calls import DeviceCall

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall

_MAX_MERGED_AXES = 5
_LIMITED_IN_AXES = (I16, U16, U64, F64)


# ---- What becomes of a scalar ----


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
    """What the host makes of a float that is to be stored."""
    value, stored, dtype = call.last.value, on_the_chip(call, call.last), call.first.dtype
    if dtype in FLOATS and math.isfinite(value) and math.isinf(stored):
        yield f"The value {value} overflows {dtype.numpy_name}, so it fills with {stored}."
    elif dtype == BOOL and value != 0 and not stored:
        yield f"The value {value} is not zero, but the chip fills a bool tensor with False."
    elif nearest(stored, dtype) is None:
        yield f"What the chip makes of the value {value} in {dtype.numpy_name} is undefined."


def dtype_notes(call: DeviceCall) -> Iterator[str]:
    scalar, compute, rule = call.last, call.dtypes.compute, call.operator.dtype_rule
    if call.dtypes.promoted == BOOL and rule is DtypeRule.COMPARE and compute != U8:
        yield (
            f"The chip compares bool as {compute.numpy_name}, and pyascend's own call as uint8, "
            "which gives the same answers."
        )
    if not scalar.is_scalar or rule is DtypeRule.BITWISE:  # where only the bits count
        return
    if rule is DtypeRule.FIRST and scalar.dtype in FLOATS:
        yield from _fill_notes(call)
    elif call.first.dtype in FLOATS and F64 == compute != call.first.dtype:
        yield _why_in_float64(call)
    elif (
        scalar.dtype in INTEGERS and compute in INTEGERS and nearest(scalar.value, compute) is None
    ):
        wrapped = converted(scalar.value, compute)
        yield f"The scalar {scalar.value} wraps to {wrapped} in {compute.numpy_name}."


# ---- Hazards ----


class Effect(Enum):
    FAILURE = auto()  # the first phase gives an inner error, such as 561000, or the run fails
    OTHER_ANSWERS = auto()


class Hazard(NamedTuple):
    effect: Effect | None  # None if only CANN's documents object
    text: str


def _merged_axes(call: DeviceCall) -> int:
    """Neighbouring axes merge where the same input, or neither, is broadcast."""
    pairs = zip_longest(reversed(call.first.shape), reversed(call.last.shape), fillvalue=1)
    broadcasts = ((x == 1, y == 1) for x, y in pairs if (x, y) != (1, 1))
    return sum(1 for _ in groupby(broadcasts))


def _axes_hazard(call: DeviceCall) -> Iterator[Hazard]:
    compute = call.dtypes.compute
    if compute not in _LIMITED_IN_AXES or (count := _merged_axes(call)) <= _MAX_MERGED_AXES:
        return
    note = (
        f"The shapes merge to {count} axes, but CANN's documents limit a broadcast in "
        f"{compute.numpy_name} to five. No first phase checks that"
    )
    is_on_aicpu = KERNELS[call.operator.name].unit(call.chip, compute) == AICPU
    if is_on_aicpu and call.entry.may_fail_above_five_axes:
        yield Hazard(Effect.FAILURE, f"{note}, so the call may fail when it runs.")
    else:
        yield Hazard(None, f"{note}.")


def _failures(call: DeviceCall) -> Iterator[str]:
    if call.entry.reported_failure and not call.last.is_scalar:
        yield call.entry.reported_failure
    has_bfloat16 = BF16 in (call.out_dtype, *(tensor.dtype for tensor in call.tensors))
    if has_bfloat16 and call.chip.family is Family.OLD:
        yield "The chip has no bfloat16. The call passes the checks, but may find no kernel."


def _scatter_hazards(call: DeviceCall) -> Iterator[Hazard]:
    if call.out is not None and call.out.shape != call.shape:
        text = (
            f"The mask enlarges {call.out.name}, which the source misses. The result is undefined."
        )
        yield Hazard(Effect.OTHER_ANSWERS, text)
    size, hits = math.prod(call.last.shape), call.written.hits
    if hits is not None and size < hits:
        text = f"The mask has {hits} hits, and {call.last.name} only {size} elements."
        if call.chip.family is Family.A950:
            yield Hazard(Effect.FAILURE, f"{text} The next synchronisation may fail.")
        else:
            yield Hazard(Effect.OTHER_ANSWERS, f"{text} The other places may stay as they were.")


def _overlap_hazard(call: DeviceCall, own: CheckedCall | None) -> Iterator[str]:
    out = call.out
    if out and out.is_contiguous and own is not None and own.has_memory and own.workspace_size:
        yield (
            f"The result overlaps an input in part. The chip may write straight into {out.name}, "
            "and so read elements that it has already changed."
        )


def _value_hazards(call: DeviceCall) -> Iterator[str]:
    scalar = call.last
    if call.entry.may_miss_infinity and call.first.dtype in FLOATS and math.isinf(scalar.value):
        yield "One public report, with no measurement, says that Eq with an infinity is never true."
    if call.dtypes.compute != F16:
        return
    if scalar.is_scalar and scalar.dtype in INTEGERS:
        if scalar.value == -(2**31):
            yield "CANN's host code may turn the scalar -2**31 into the float16 -0.5."
        if scalar.value == -128 and scalar.dtype == I8:
            yield "CANN's host code may turn the int8 scalar -128 into the float16 -0."
    for tensor in call.tensors if call.operator.dtype_rule is DtypeRule.COMPARE else ():
        if call.chip.family is Family.A950 and tensor.input == (F64, Kind.ZERO_D):
            yield f"The chip may round {tensor.name} twice: to float32, and then to float16."


def _has_small_results(call: DeviceCall) -> bool:
    """Whether any Cast takes them all: they are truth values, or have the bits of small inputs."""
    return call.operator.result is not None or all(
        -1024 <= argument.value < 1024 if argument.is_scalar else argument.dtype.itemsize == 1
        for argument in call.inputs
    )


def _cast_hazards(call: DeviceCall) -> Iterator[str]:
    """Of a Cast that narrows the caller's own values."""
    source, target = call.dtypes.result, call.out_dtype
    if call.entry.computes_in_out_dtype:
        source = call.first.dtype
    elif call.operator.roles[-1] is Role.VALUE and not call.last.is_scalar:
        source, target = call.last.dtype, call.dtypes.compute
    elif target in (None, source) or _has_small_results(call):
        return
    if source in FLOATS and target in INTEGERS:
        yield f"CANN's documents say that a cast to {target.numpy_name} turns NaN into 0."
    if (source, target) == (I32, I8) and call.chip.family is not Family.A950:
        yield "CANN's documents promise a cast from int32 to int8 only between -2048 and 1920."


def find_hazards(call: DeviceCall, own: CheckedCall | None) -> Iterator[Hazard]:
    """`own` is pyascend's call that gives this chip's answers, if there is one."""
    if call.is_empty:
        return
    yield from (Hazard(Effect.FAILURE, text) for text in _failures(call))
    if call.operator.dtype_rule in (DtypeRule.COMPARE, DtypeRule.BITWISE):
        yield from _axes_hazard(call)
    if call.operator.shape_rule is ShapeRule.EXPAND and not call.operator.mask_leads:
        yield from _scatter_hazards(call)
    for text in (*_overlap_hazard(call, own), *_value_hazards(call), *_cast_hazards(call)):
        yield Hazard(Effect.OTHER_ANSWERS, text)
