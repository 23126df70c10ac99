"""Advice for a call that uses what its chip lacks: how to get the same result there."""

from __future__ import annotations

from pyascend._rules.ascendc import BY_NAME, Instruction, LaneKernel
from pyascend._rules.dtypes import BOOL, COMPLEX, I8, INTEGERS, DType, names
from pyascend._rules.platforms import Platform

_WITHOUT_SCALAR = {"Ors": "Or", "Ands": "And", "Compares": "Compare"}  # which every chip has


def _takes_in_any_mode(name: str, platform: Platform, dtype: DType, is_masked: bool) -> bool:
    listed = BY_NAME[name].dtypes_on(platform)
    return dtype in listed.in_form(is_masked) and dtype not in listed.eq_only


def _by_casting(dtype: DType) -> str:
    if dtype in COMPLEX:
        return "keep the real and imaginary parts in float32 tensors of their own"
    if dtype.itemsize <= 2:
        return f"cast the sources to float{16 * dtype.itemsize}, which holds every value"
    if dtype in INTEGERS:
        return "cast the sources to float32, which is exact up to 2**24"
    return "cast the sources to float32, which rounds them"


def _by_moving_bits(instruction: Instruction, platform: Platform, dtype: DType) -> str:
    """For an instruction that is no comparison, and so does not care what its bits stand for."""
    listed = instruction.dtypes_on(platform)
    for alike in (*listed.all_forms, *listed.count_only):
        if alike.itemsize == dtype.itemsize:
            form = "use the count form, and " if alike in listed.count_only else ""
            return f"{form}ReinterpretCast the tensors and any scalar to {alike.numpy_name}"
    if instruction.kernel is LaneKernel.SELECT_LANES:
        return _by_casting(dtype)
    if instruction.kernel is LaneKernel.FILL_LANES and dtype.itemsize > 2:
        return "ReinterpretCast dst to uint32, and fill each word of the value by a mask list"
    return (
        "ReinterpretCast the tensors to uint16, with the count or mask in 16-bit elements, and "
        "any scalar's bytes repeated to fill a tensor or a uint16"
    )


def way_round(instruction: Instruction, platform: Platform, dtype: DType, is_masked: bool) -> str:
    """Where the platform lacks the instruction, or lacks the dtype in this form or mode."""
    listed = instruction.dtypes_on(platform)
    if is_masked and dtype in listed.count_only:
        return "use the count form"
    if sibling := _WITHOUT_SCALAR.get(instruction.name):
        way = f"Duplicate the scalar into a tensor, and use {sibling}"
        if not listed.all_forms:
            taken = BY_NAME[sibling].dtypes_on(platform).in_form(is_masked)
            return f"{way}, which takes {names(taken)} there"
        if _takes_in_any_mode(sibling, platform, dtype, is_masked):
            return way
    uses_cmpmask = instruction.cmpmask_slot is not None
    if uses_cmpmask and _takes_in_any_mode(instruction.name, platform, dtype, is_masked=False):
        return "use a form that has every operand, and no need of CMPMASK"
    if not instruction.is_comparison:
        return _by_moving_bits(instruction, platform, dtype)
    if dtype is BOOL and I8 in listed.in_form(is_masked):
        return "ReinterpretCast the sources to int8"
    return _by_casting(dtype)
