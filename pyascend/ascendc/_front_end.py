"""What the compiled instructions ask of Python: to read unusual arguments, and to word messages."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from pyascend._bindings.operand import Operand
from pyascend._errors import AscendCError, Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import note_write as note_write, read
from pyascend._rules.ascendc import INSTRUCTIONS
from pyascend._rules.ascendc_faults import Caution, Slot, VectorFault
from pyascend._rules.platforms import PLATFORMS
from pyascend.ascendc._arguments import check_sound, why_not_local
from pyascend.ascendc._facts import Facts
from pyascend.ascendc._local_tensor import LocalTensor, why_locked


def _name(instruction: int, slot: int) -> str:
    row = INSTRUCTIONS[instruction]
    return f"{row.name}: {row.operand_name(slot)}"


def error(code: int, instruction: int, platform: int = 0, **known: Any) -> Exception:
    fault = list(VectorFault)[code]
    if fault is VectorFault.NO_MEMORY_TO_CHECK:
        return MemoryError(fault.value)
    facts = Facts(INSTRUCTIONS[instruction], PLATFORMS[platform], **known)
    return AscendCError(f"{facts.instruction.name}: {fault.value.format_map(facts)}")


@cache
def warning_messages(instruction: int, platform: int, cautions: int) -> tuple[str, ...]:
    facts = Facts(INSTRUCTIONS[instruction], PLATFORMS[platform])
    return tuple(
        f"{facts.instruction.name}: {caution.value.format_map(facts)}"
        for bit, caution in enumerate(Caution)
        if cautions >> bit & 1
    )


def layout_error(instruction: int, slot: int, operand: Operand) -> AscendCError:
    return AscendCError(why_not_local(operand, _name(instruction, slot)))


def plain_mask(mask: Any) -> object:
    """Turns a sequence into a list, of at most one word too many."""
    try:
        is_sequence = isinstance(mask, list | tuple | range) or np.ndim(mask) == 1
        return [mask[i] for i in range(min(len(mask), 3))] if is_sequence else mask
    except Exception:  # it only looks like a sequence, as a LocalTensor does
        return mask


def check_local_tensor(instruction: int, slot: int, tensor: LocalTensor) -> None:
    """For one that is unsound, or that is a torch tensor's and is about to be written."""
    check_sound(tensor._why_unsound or why_locked(tensor), _name(instruction, slot))


def read_operand(instruction: int, slot: int, value: object) -> Operand:
    """Reads what the bindings cannot: anything but an ndarray, a scalar or a LocalTensor."""
    row, name = INSTRUCTIONS[instruction], _name(instruction, slot)
    use = Use.WRITTEN if slot == Slot.DST else Use.BORROWED
    if value is None:
        raise AscendCError(f"{name} is None or an uninitialised LocalTensor")
    try:
        operand = read(value, row.operand_name(slot), use)
    except Refusal as refusal:
        raise AscendCError(f"{row.name}: {refusal}") from refusal.__cause__
    check_sound(operand.why_unsound_now(), name)
    if slot == Slot.DST and operand.why_read_only is not None:
        raise AscendCError(f"{name} {operand.why_read_only}, but must be a writable tensor")
    return operand
