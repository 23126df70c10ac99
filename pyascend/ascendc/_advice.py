"""Advice for a call that uses what its chip lacks: how to get the same result there."""

from __future__ import annotations

from pyascend._rules.ascendc import BY_NAME, Instruction, LaneKernel
from pyascend._rules.dtypes import BOOL, COMPLEX, I8, INTEGERS, DType, names
from pyascend.ascendc._refused_call import RefusedCall

_WITH_TWO_VECTORS = {"Ors": "Or", "Ands": "And", "Compares": "Compare"}


def _through_two_vectors(instruction: Instruction) -> str:
    return f"Duplicate the scalar into a tensor, and use {_WITH_TWO_VECTORS[instruction.name]}"


def _two_vectors_take(call: RefusedCall) -> bool:
    """Whether the instruction has a sibling without a scalar, for this dtype and form."""
    sibling = _WITH_TWO_VECTORS.get(call.instruction.name)
    return (
        sibling is not None
        and call.dtype in BY_NAME[sibling].dtypes_on(call.platform).in_form(call.is_masked)
        and call.dtype not in BY_NAME[sibling].dtypes_on(call.platform).eq_only
    )


def _ordinary_form_takes(call: RefusedCall) -> bool:
    listed = BY_NAME[call.instruction.name].dtypes_on(call.platform)
    return call.dtype in listed.in_form(masked=False) and call.dtype not in listed.eq_only


def _by_casting(dtype: DType) -> str:
    if dtype in COMPLEX:
        return "keep the real and imaginary parts in float32 tensors of their own"
    if dtype.itemsize == 1:
        return "cast the sources to float16, which holds every value"
    if dtype.itemsize == 2:
        return "cast the sources to float32, which holds every value"
    if dtype in INTEGERS:
        return "cast the sources to float32, which is exact up to 2**24"
    return "cast the sources to float32, which rounds them"


def _by_16_bit_units(call: RefusedCall) -> str:
    """Every chip has And, Or and Not on uint16, and bits do not depend on their dtype."""
    way = "ReinterpretCast the tensors to uint16"
    if call.dtype.itemsize != 2:
        way += f", with the {'mask' if call.is_masked else 'count'} in 16-bit elements"
    if call.instruction.name in _WITH_TWO_VECTORS:
        return f"{way}, and use {_WITH_TWO_VECTORS[call.instruction.name]} with a filled tensor"
    return way


def _by_filling_parts(call: RefusedCall) -> str:
    if call.dtype.itemsize == 1:
        length = "the mask in 16-bit elements" if call.is_masked else "half the count"
        return f"ReinterpretCast dst to uint16, with {length} and the byte twice in the scalar"
    return "ReinterpretCast dst to uint32, and fill each word of the value by a mask list"


def _by_reinterpreting(call: RefusedCall, taken: tuple[DType, ...]) -> str | None:
    """An instruction that only moves bits can run on any dtype of the same width."""
    alike = [other.numpy_name for other in taken if other.itemsize == call.dtype.itemsize]
    if not alike:
        return None
    scalar = "" if call.scalar_slot < 0 else ", and pass the scalar that has the same bits"
    return f"ReinterpretCast the tensors to {alike[0]}{scalar}"


def for_instruction(call: RefusedCall) -> str:
    if call.uses_cmpmask:
        return "keep the bits in a tensor: give Compare a dst, and Select a selMask and a selMode"
    # The sibling without a scalar is on every chip, but may lack the call's dtype too.
    sibling = BY_NAME[_WITH_TWO_VECTORS[call.instruction.name]]
    taken = sibling.dtypes_on(call.platform).in_form(call.is_masked)
    way = _through_two_vectors(call.instruction)
    return way if call.dtype in taken else f"{way}, which takes only {names(taken)} there"


def for_dtype(call: RefusedCall) -> str:
    listed, kernel = call.instruction.dtypes_on(call.platform), call.instruction.kernel
    taken = listed.in_form(call.is_masked)
    if call.dtype in listed.count_only:
        return "use the count form"
    if _two_vectors_take(call):
        return _through_two_vectors(call.instruction)
    if call.uses_cmpmask and _ordinary_form_takes(call):
        return "use a form that has every operand, and no need of CMPMASK"
    if call.is_comparison:
        if call.dtype is BOOL and I8 in taken:
            return "ReinterpretCast the sources to int8"
        return _by_casting(call.dtype)
    if way := _by_reinterpreting(call, taken):
        return way
    if kernel is LaneKernel.SELECT_LANES:
        if way := _by_reinterpreting(call, listed.count_only):  # a cast might round
            return f"use the count form, and {way}"
        return _by_casting(call.dtype)
    if kernel is LaneKernel.FILL_LANES:
        return _by_filling_parts(call)
    return _by_16_bit_units(call)


def for_eq_only(call: RefusedCall) -> str:
    if _two_vectors_take(call):
        return _through_two_vectors(call.instruction)
    return f"for NE, use EQ and then Not on the bits; for an order, {_by_casting(call.dtype)}"
