"""Words the faults of an Ascend C call: the rule, where it is first broken, and a way out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyascend._errors import shown
from pyascend._rules.ascendc import BINARY, DST_ONLY, Instruction, LaneKernel, Sources
from pyascend._rules.ascendc_faults import Parameter, Slot, VectorFault
from pyascend._rules.ascendc_types import CMPMODE, SELMODE, BinaryRepeatParams
from pyascend._rules.dtypes import BOOL, FLOATS, names
from pyascend._rules.platforms import PLATFORMS
from pyascend.ascendc import _advice
from pyascend.ascendc._arguments import why_out_of_range
from pyascend.ascendc._local_tensor import LocalTensor
from pyascend.ascendc._refused_call import REPEAT_BYTES, RefusedCall, operand_name

_MIRRORED = {"LT": "GT", "GT": "LT", "LE": "GE", "GE": "LE", "EQ": "EQ", "NE": "NE"}


def why_unreadable(instruction: Instruction, fault: VectorFault, value: Any) -> str:
    """For an argument that the bindings could not describe to the core."""
    if fault is VectorFault.BOTH_FORMS:
        strides = "the strides" if instruction.strides is DST_ONLY else "repeatParams"
        return f"pass either count, or mask with repeatTime and {strides}"
    if fault is VectorFault.NOT_THE_CMPMASK_FORM:
        return "with no dst, it takes src0, src1, cmpMode, mask and repeatParams, for one repeat"
    if fault is VectorFault.NOT_A_MASK:
        return f"mask has {len(value)} words; a bit-by-bit mask is [low, high]"
    if fault is VectorFault.NOT_STRIDES:
        kind = "BinaryRepeatParams" if instruction.strides is BINARY else "UnaryRepeatParams"
        length = len(instruction.strides.names)
        return f"repeatParams is {shown(value)}; it must be a {kind} or a {length}-tuple"
    if fault is VectorFault.NOT_A_CONFIG:
        return f"config is {shown(value)}; it must be a BinaryConfig"
    return f"isSetMask is {shown(value)}; it must be True or False"


# ---- Operands ----


def _no_instruction(call: RefusedCall) -> str:
    *others, last = (p.name for p in PLATFORMS if call.instruction.dtypes_on(p).all_forms)
    what = "this use of the CMPMASK register" if call.uses_cmpmask else "this instruction"
    return (
        f"platform {call.platform.name} does not have {what}; {', '.join(others)} and "
        f"{last} do. On this one, {_advice.for_instruction(call)}"
    )


def _no_select_mode(call: RefusedCall) -> str:
    return (
        f"selMode is {SELMODE(call.numbers[Parameter.MODE]).name}, but {call.platform.name} has "
        "only mode 0, VSEL_CMPMASK_SPR; make one call in that mode for each repeat, with its own "
        "bits at the start of selMask, and Duplicate any scalar into a tensor"
    )


def _cmpmask_select_mode(call: RefusedCall) -> str:
    mode = SELMODE(call.numbers[Parameter.MODE])
    if mode is SELMODE.VSEL_TENSOR_SCALAR_MODE:
        return (
            f"selMode is {mode.name}, in which a Select with no selMask silently writes nothing; "
            "for a scalar in CMPMASK, call Select(dst, selMask, src0, repeatTime, repeatParams) "
            "with no selMode"
        )
    return (
        f"selMode is {mode.name}, in which CMPMASK holds the address of selMask, but tensors here "
        "have no device address; call Select(dst, selMask, src0, src1, selMode, mask, repeatTime, "
        "repeatParams), which does the same"
    )


def _read_only_dst(call: RefusedCall) -> str:
    found = "is a scalar" if call.tensor.is_immediate else "is read-only"
    return f"dst {found}, but must be a writable tensor"


def _unlisted_dtype(call: RefusedCall) -> str:
    form = "mask forms take" if call.is_masked else "count form takes"
    if call.uses_cmpmask:
        form = "form that uses CMPMASK takes"
    taken = names(call.instruction.dtypes_on(call.platform).in_form(call.is_masked))
    return (
        f"{call.name} has dtype {call.dtype.numpy_name}, but on {call.platform.name} the {form} "
        f"{taken}; {_advice.for_dtype(call)}"
    )


def _eq_only_dtype(call: RefusedCall) -> str:
    return (
        f"cmpMode is {CMPMODE(call.numbers[Parameter.MODE]).name}, but on {call.platform.name} "
        f"{call.dtype.numpy_name} has only EQ, which the device silently computes for any mode; "
        f"{_advice.for_eq_only(call)}"
    )


def _packed_dtype(call: RefusedCall) -> str:
    way = "ReinterpretCast it to uint8"
    if call.instruction.cmpmask_slot is Slot.SRC1 and call.tensor.dtype is call.dtype:
        way = "if it is meant as src0, with the bits in CMPMASK, pass the keyword selMode"
    return (
        f"{call.name} has dtype {call.tensor.dtype.numpy_name}, but holds packed bits, for which "
        f"it takes {names(call.instruction.packed_dtypes)}; {way}"
    )


def _mixed_dtypes(call: RefusedCall) -> str:
    first = operand_name(call.instruction, call.first_vector)
    which = "but the packed bits " if call.instruction.packed_dtypes else ""
    return (
        f"{call.name} has dtype {call.tensor.dtype.numpy_name} but {first} has "
        f"{call.dtype.numpy_name}; all tensors {which}must share one dtype"
    )


def _immediate_for_tensor(call: RefusedCall) -> str:
    cause = f"{call.name} is a scalar, but must be a tensor"
    if call.uses_cmpmask or call.culprit == Slot.SEL_MASK:
        return cause
    if call.instruction.sources is Sources.ONE_VECTOR:
        return cause
    if call.instruction.kernel is LaneKernel.SELECT_LANES:
        return f"{cause} in modes 0 and 2; a scalar needs mode 1, VSEL_TENSOR_SCALAR_MODE"
    if call.is_comparison:
        return f"{cause}; for a scalar, use Compares or Duplicate it into a tensor"
    return f"{cause}; for a scalar, use {call.instruction.name}s or Duplicate it into a tensor"


def _no_scalar(call: RefusedCall) -> str:
    cause = "src0 and src1 are both tensors, for which mode 1 silently writes nothing"
    if call.unit.takes_any_scalar:
        return f"{cause}; use mode 2, or pass a config to say which one holds the scalar"
    return f"{cause}; use mode 2, or pass the scalar src1 as an immediate"


def _left_scalar(call: RefusedCall) -> str:
    way = "flip the bits of selMask with Not"
    if call.is_comparison:
        way = f"use {_MIRRORED[CMPMODE(call.numbers[Parameter.MODE]).name]}"
    return (
        f"src0 is the scalar, but {call.platform.name} takes a scalar only as src1; "
        f"swap the sources and {way}"
    )


def _tensor_scalar(call: RefusedCall) -> str:
    who = "the mask forms take" if call.unit.takes_any_scalar else f"{call.platform.name} takes"
    return (
        f"the scalar {call.name} is a tensor, but {who} only an immediate; "
        "read the element with GetValue, and pass that"
    )


def _unfit_immediate(call: RefusedCall) -> str:
    dtype = call.dtype
    if call.instruction.immediate_is_bits:
        wanted = f"an integer that fits {8 * dtype.itemsize} bits, signed or unsigned"
    elif dtype in FLOATS:
        wanted = f"a float, or an integer within the range of {dtype.numpy_name}"
    elif dtype is BOOL:
        wanted = "True, False, 1 or 0"
    else:
        limits = np.iinfo(dtype.numpy_name)
        wanted = f"an integer in the range of {dtype.numpy_name}, {limits.min} to {limits.max}"
    return f"the immediate {call.name} is {shown(call.tensor.given)}; it must be {wanted}"


# ---- Counts, masks and strides ----


def _out_of_range(call: RefusedCall) -> str:
    value = call.numbers[call.culprit]
    if call.culprit == Parameter.MASK and isinstance(value, LocalTensor):
        return "mask is a LocalTensor; it must be a number of lanes, or the integers [low, high]"
    cause = why_out_of_range(value, call.parameter_name, call.limit)
    if call.culprit != Parameter.MODE:
        return cause
    if isinstance(value, BinaryRepeatParams) and not call.is_comparison:
        return "in the form with no selMask, pass selMode as a keyword"
    return f"{cause}; pass a {'CMPMODE' if call.is_comparison else 'SELMODE'}"


def _ragged_count(call: RefusedCall) -> str:
    return (
        f"count is {call.numbers[Parameter.COUNT]}, which is not a multiple of {REPEAT_BYTES} "
        f"bytes, so {call.platform.name} would drop the results from repeat {call.repeat}, lane 0 "
        f"on; pad the sources, and round count up to {(call.repeat + 1) * call.lanes}"
    )


def _zero_dst_stride(call: RefusedCall) -> str:
    return (
        f"{call.parameter_name} is 0, so a repeat's blocks would be written over each other; "
        f"its range is 1 to {call.instruction.strides.max_block_stride}"
    )


# ---- The CMPMASK register ----


def _unknown_cmpmask_bit(call: RefusedCall) -> str:
    return _at_lane(
        call,
        "the bit of CMPMASK is unknown: before the 950, Compare sets only the bits of its enabled "
        "lanes; compare every lane that this call enables",
    )


# ---- Memory ----


def _at_lane(call: RefusedCall, cause: str) -> str:
    place = f"repeat {call.repeat}, lane {call.lane}"
    return f"at {place}, {cause}" if call.is_masked else f"{cause} ({place})"


def _overrun(call: RefusedCall, cause: str) -> str:
    if not call.is_masked and call.culprit != call.scalar_slot:
        cause = f"count is {call.numbers[Parameter.COUNT]}, but {cause}"
    cause = _at_lane(call, cause)
    if call.uses_cmpmask:
        return cause
    if call.is_comparison and call.culprit == Slot.DST:
        group = max(call.lanes, call.unit.least_result_group)
        return f"{cause}; {call.platform.name} writes results in whole groups of {group} bits"
    if call.is_comparison and call.is_masked and not call.unit.masks_comparisons:
        return f"{cause}; {call.platform.name} ignores a comparison's mask, and reads every lane"
    return cause


def _misaligned(call: RefusedCall) -> str:
    return (
        f"{call.name} starts {call.tensor.start} bytes into its array, but must be aligned to a "
        f"{call.limit}-byte boundary"
    )


def _copy_out_of_bounds(call: RefusedCall) -> str:
    size = call.tensor.size * call.tensor.dtype.itemsize
    return f"the 16 bytes of CMPMASK are out of bounds, as {call.name} has {size} bytes"


def _copy_beyond_buffer(call: RefusedCall) -> str:
    return (
        f"{call.name} starts {call.tensor.start} bytes into its array, beyond "
        f"{call.platform.name}'s Unified Buffer of {call.unit.buffer_kib} KiB"
    )


def _out_of_bounds(call: RefusedCall) -> str:
    return _overrun(
        call,
        f"element {call.element} of {call.name} is out of bounds, as it has "
        f"{call.tensor.size} elements",
    )


def _beyond_buffer(call: RefusedCall) -> str:
    end = call.tensor.start + (call.element + 1) * call.tensor.dtype.itemsize
    kib = call.limit // 1024
    buffer = f"{call.platform.name}'s Unified Buffer of {call.unit.buffer_kib} KiB"
    if kib < call.unit.buffer_kib:
        buffer = f"the {kib} KiB that this mode's scratch space leaves of {buffer}"
    return _overrun(
        call,
        f"element {call.element} of {call.name} ends {end} bytes into its array, beyond {buffer}",
    )


def _overlap(call: RefusedCall) -> str:
    if call.fault is VectorFault.PARTIAL_OVERLAP:
        cause = f"{call.name} and dst overlap in part; they must be the same elements, or apart"
    elif call.fault is VectorFault.READ_AFTER_WRITE:
        cause = f"{call.name} overlaps dst so that a repeat reads what an earlier repeat wrote"
    elif call.fault is VectorFault.SCALAR_WRITTEN:
        cause = f"the scalar {call.name} overlaps an element of dst that is written"
    elif call.is_comparison:
        cause = (
            f"{call.name} overlaps dst; packed bits must lie apart from the sources, or start at "
            "the first byte of one whose strides are 1 and 8, with the other the same or apart"
        )
    elif call.culprit == Slot.SEL_MASK:
        cause = f"{call.name} overlaps dst; packed bits must lie apart from the other operand"
    else:
        cause = (
            f"{call.name} overlaps dst, which the mask forms refuse when the scalar is a tensor "
            "element"
        )
    if not call.is_masked:
        cause = f"at element {call.element} of dst, {cause}"
    return _at_lane(call, cause)


# Each fault has a function that words it, or a template if it needs only the platform's name.
_WORDING: dict[VectorFault, str | Callable[[RefusedCall], str]] = {
    VectorFault.NO_INSTRUCTION: _no_instruction,
    VectorFault.NO_SELECT_MODE: _no_select_mode,
    VectorFault.CMPMASK_SELECT_MODE: _cmpmask_select_mode,
    VectorFault.READ_ONLY_DST: _read_only_dst,
    VectorFault.UNLISTED_DTYPE: _unlisted_dtype,
    VectorFault.EQ_ONLY_DTYPE: _eq_only_dtype,
    VectorFault.PACKED_DTYPE: _packed_dtype,
    VectorFault.MIXED_DTYPES: _mixed_dtypes,
    VectorFault.IMMEDIATE_FOR_TENSOR: _immediate_for_tensor,
    VectorFault.TWO_IMMEDIATES: "src0 and src1 are both immediates; one of them must be a tensor",
    VectorFault.NO_SCALAR: _no_scalar,
    VectorFault.LEFT_SCALAR: _left_scalar,
    VectorFault.TENSOR_SCALAR: _tensor_scalar,
    VectorFault.UNFIT_IMMEDIATE: _unfit_immediate,
    VectorFault.OUT_OF_RANGE: _out_of_range,
    VectorFault.RAGGED_COUNT: _ragged_count,
    VectorFault.ZERO_DST_STRIDE: _zero_dst_stride,
    VectorFault.EMPTY_MASK: "the mask is empty, which CANN rejects on {chip}; skip the call",
    VectorFault.HIGH_MASK_WORD: (
        "mask[1] is not 0, but a repeat of 32-bit elements has only the 64 lanes of mask[0]; "
        "pass [low, 0]"
    ),
    VectorFault.HIGH_REGISTER_WORD: (
        "the mask register's high word must be 0 or all ones for 32-bit elements, whose repeats "
        "have only 64 lanes; call SetVectorMask(0, low) or ResetMask()"
    ),
    VectorFault.UNKNOWN_REGISTER: (
        "what isSetMask=False does on {chip} is unknown; pass the mask as an argument"
    ),
    VectorFault.UNKNOWN_COUNTER_MODE: (
        "what counter mode does on {chip} is unknown; call SetMaskNorm() first"
    ),
    VectorFault.COMPARISON_IN_COUNTER_MODE: (
        "this thread is in counter mode, but a comparison on {chip} assumes normal mode; "
        "call SetMaskNorm() first"
    ),
    VectorFault.NUMBER_IN_COUNTER_MODE: (
        "this thread is in counter mode, where {chip} would turn a contiguous mask into a bit "
        "pattern and count to that; pass [total, 0], or call SetMaskNorm() first"
    ),
    VectorFault.UNSET_CMPMASK: (
        "this thread has not yet set its CMPMASK register; call SetCmpMask, or Compare with no "
        "dst, first"
    ),
    VectorFault.OVERWRITTEN_CMPMASK: (
        "the CMPMASK register was overwritten by an ordinary Select, which uses it on every chip "
        "before the 950; set it again after that Select, or save it before with GetCmpMask"
    ),
    VectorFault.UNKNOWN_CMPMASK_BIT: _unknown_cmpmask_bit,
    VectorFault.UNKNOWN_CMPMASK_SCALAR: (
        "the scalar is the first element of CMPMASK, but a Compare left some of its bits unknown; "
        "put the scalar there with SetCmpMask"
    ),
    VectorFault.MISALIGNED: _misaligned,
    VectorFault.COPY_OUT_OF_BOUNDS: _copy_out_of_bounds,
    VectorFault.COPY_BEYOND_BUFFER: _copy_beyond_buffer,
    VectorFault.OUT_OF_BOUNDS: _out_of_bounds,
    VectorFault.BEYOND_BUFFER: _beyond_buffer,
    VectorFault.PARTIAL_OVERLAP: _overlap,
    VectorFault.READ_AFTER_WRITE: _overlap,
    VectorFault.SCALAR_WRITTEN: _overlap,
    VectorFault.ANY_OVERLAP: _overlap,
}


def why_refused(call: RefusedCall) -> str:
    wording = _WORDING[call.fault]
    return wording.format(chip=call.platform.name) if isinstance(wording, str) else wording(call)
