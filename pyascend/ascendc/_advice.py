"""For what a chip lacks, the way that works there."""

from __future__ import annotations

from pyascend._rules.ascendc import BY_NAME, Instruction, LaneKernel
from pyascend._rules.dtypes import BOOL, I8, INTEGERS, U8, U16, DType
from pyascend.ascendc._refused_call import RefusedCall

_WITH_TWO_VECTORS = {"Ors": "Or", "Ands": "And", "Compares": "Compare"}
_BITWISE = (LaneKernel.OR_LANES, LaneKernel.AND_LANES, LaneKernel.INVERT_LANES)


def through_two_vectors(instruction: Instruction) -> str:
    return f"Duplicate the scalar into a tensor, and use {_WITH_TWO_VECTORS[instruction.name]}"


def _two_vectors_take(call: RefusedCall) -> bool:
    """Whether the instruction has a sibling without a scalar, for this dtype and form."""
    sibling = _WITH_TWO_VECTORS.get(call.instruction.name)
    return (
        sibling is not None
        and call.dtype in BY_NAME[sibling].dtypes_on(call.platform).in_form(call.is_masked)
        and call.dtype not in BY_NAME[sibling].dtypes_on(call.platform).eq_only
    )


def _by_casting(dtype: DType) -> str:
    if dtype in (BOOL, I8, U8):
        return "cast the sources to float16, which holds every value"
    if dtype.itemsize == 2:
        return "cast the sources to float32, which holds every value"
    if dtype in INTEGERS:
        return "cast the sources to float32, which is exact up to 2**24"
    return "cast the sources to float32, which rounds them"


def _by_reinterpreting(call: RefusedCall, taken: tuple[DType, ...]) -> str | None:
    """For the instructions that move bits without looking at them."""
    if call.instruction.kernel in _BITWISE and call.scalar_slot < 0:
        units = "the mask and strides" if call.is_masked else "the count"
        scaled = "" if call.dtype.itemsize == 2 else f", with {units} for 16-bit elements"
        return f"ReinterpretCast the tensors to {U16.numpy_name}{scaled}"
    for other in taken:
        if other.itemsize == call.dtype.itemsize:
            scalar = ", and pass the scalar's bits" if call.scalar_slot >= 0 else ""
            return f"ReinterpretCast the tensors to {other.numpy_name}{scalar}"
    return None


def for_dtype(call: RefusedCall) -> str:
    listed = call.instruction.dtypes_on(call.platform)
    if call.dtype in listed.count_only:
        return "use the count form"
    if _two_vectors_take(call):
        return through_two_vectors(call.instruction)
    if call.is_comparison:
        return _by_casting(call.dtype)
    if way := _by_reinterpreting(call, listed.in_form(call.is_masked)):
        return way
    if call.instruction.kernel is LaneKernel.SELECT_LANES:
        return _by_casting(call.dtype)
    return "ReinterpretCast the tensors to uint16, if the scalar's bits repeat every 16"


def for_eq_only(call: RefusedCall) -> str:
    if _two_vectors_take(call):
        return through_two_vectors(call.instruction)
    return f"for NE, use EQ and then Not on the bits; for an order, {_by_casting(call.dtype)}"
