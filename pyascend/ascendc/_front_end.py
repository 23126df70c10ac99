"""What the compiled instructions ask of Python: to read unusual arguments, and to word messages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from pyascend._bindings.operand import Operand
from pyascend._errors import AscendCError, Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.ascendc import INSTRUCTIONS
from pyascend._rules.ascendc_faults import Caution, Slot, VectorFault
from pyascend._rules.dtypes import DType
from pyascend._rules.platforms import PLATFORMS
from pyascend.ascendc import _messages
from pyascend.ascendc._arguments import check_sound, why_not_local
from pyascend.ascendc._cautions import warning_message
from pyascend.ascendc._local_tensor import LocalTensor
from pyascend.ascendc._refused_call import RefusedCall, TensorFacts, operand_name


def _error(instruction: int, cause: object) -> AscendCError:
    return AscendCError(f"{INSTRUCTIONS[instruction].name}: {cause}")


def plain_mask(instruction: int, mask: Any) -> object:
    """Turns a sequence of two words into a list. The core checks anything else as a number."""
    try:
        if not isinstance(mask, list | tuple | range) and np.ndim(mask) != 1:
            return mask
        if len(mask) == 2:
            return [mask[0], mask[1]]
    except Exception:  # it only looks like a sequence, as a LocalTensor does
        return mask
    raise argument_error(instruction, VectorFault.NOT_A_MASK, mask)


def read_operand(instruction: int, slot: int, value: object) -> Operand:
    """Reads what the bindings cannot: anything but an ndarray, a scalar or a sound LocalTensor."""
    name = operand_name(INSTRUCTIONS[instruction], Slot(slot))
    try:
        if isinstance(value, LocalTensor):
            raise Refusal(f"{name} {value._why_unsound}")
        if value is None:
            raise Refusal(f"{name} is None or an uninitialised LocalTensor")
        operand = read(value, name, Use.WRITTEN if slot == Slot.DST else Use.BORROWED)
        check_sound(operand.why_unsound_now(), name)
        if slot == Slot.DST and operand.why_read_only is not None:
            raise Refusal(f"dst {operand.why_read_only}, but must be a writable tensor")
    except Refusal as refusal:
        raise _error(instruction, refusal) from refusal.__cause__
    return operand


def layout_error(instruction: int, slot: int, operand: Operand) -> AscendCError:
    name = operand_name(INSTRUCTIONS[instruction], Slot(slot))
    return _error(instruction, why_not_local(operand, name))


def argument_error(instruction: int, fault: int, value: Any) -> AscendCError:
    cause = _messages.why_unreadable(INSTRUCTIONS[instruction], VectorFault(fault), value)
    return _error(instruction, cause)


@cache
def warning_messages(instruction: int, platform: int, cautions: int) -> tuple[str, ...]:
    row = INSTRUCTIONS[instruction]
    return tuple(
        f"{row.name}: {warning_message(caution, row, PLATFORMS[platform])}"
        for caution in Caution(cautions)
    )


def fault_error(
    *,
    instruction: int,
    platform: int,
    is_masked: bool,
    operands: Sequence[object],
    tensors: Sequence[tuple[int, int, int, bool]],
    scalar_slot: int,
    numbers: Mapping[int, object],
    facts: Mapping[str, Any],
) -> Exception:
    """For a fault that the core found. `facts` is its FaultFacts."""
    fault = VectorFault(facts["code"])
    if fault is VectorFault.NO_MEMORY_TO_CHECK:
        return MemoryError("no memory to check for overlap")
    call = RefusedCall(
        instruction=INSTRUCTIONS[instruction],
        platform=PLATFORMS[platform],
        is_masked=is_masked,
        tensors=[
            TensorFacts(given, DType(dtype), size, start, is_immediate)
            for given, (dtype, size, start, is_immediate) in zip(operands, tensors, strict=True)
        ],
        scalar_slot=scalar_slot,
        numbers=numbers,
        fault=fault,
        culprit=facts["culprit"],
        repeat=facts["first"]["repeat"],
        lane=facts["first"]["lane"],
        element=facts["element"],
        limit=facts["limit"],
    )
    return _error(instruction, _messages.why_refused(call))
