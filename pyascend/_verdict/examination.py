"""Examines a call on a chip: what CANN's source does with it, beside what pyascend's call does."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.settings import platform_index
from pyascend._calls import dask
from pyascend._calls.arguments import Arguments, bind_arguments, read_attributes, refuse_none
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature, library_of
from pyascend._dtypes import NumpyDType, to_numpy
from pyascend._errors import Refusal
from pyascend._interop import torch
from pyascend._interop.basics import Use
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.dtypes import BOOL, COMPLEX, NO_DTYPE
from pyascend._rules.entry_points import CAST, ON_CHIPS
from pyascend._rules.faults import UNLISTED
from pyascend._rules.operators import DtypeRule, Operator, ShapeRule
from pyascend._rules.platforms import CHIPS, HOST, PLATFORMS, Family, Platform, find_platform
from pyascend._rules.units import AICPU, Stage
from pyascend._verdict.advice import Advice, find_advice
from pyascend._verdict.arguments import (
    Argument,
    count_hits,
    new_tensor,
    read_argument,
    read_dtype,
    with_library_dtype,
)
from pyascend._verdict.calls import DeviceCall, WrittenCall
from pyascend._verdict.first_phase import skips_checks, why_refused
from pyascend._verdict.hazards import Hazard, dtype_notes, find_hazards
from pyascend._verdict.stages import hit_limit, list_stages, own_kernels

# Old chips and A2 promote alike, and these two list all that the source takes on an old chip.
_STAND_INS_FOR_OLD_CHIPS = (find_platform("Ascend910"), find_platform("Ascend910B"))

WHY_IT_WAITS = "the host waits for the device, to learn how many hits there are"

_OPERATORS = {name: operator for operator in ON_CHIPS for name in operator.function_names}


class Verdict(NamedTuple):
    """What `verdict` returns. Print it to read it."""

    platform: str
    status: int  # of pyascend's own call; for a cast, which has none, the source's
    device_status: int | None  # by CANN's source; None where complex inputs are not modelled
    compute_dtype: NumpyDType | None
    unit: str | None  # of the operator's own kernel: "AI Core" or "AICPU"
    stages: tuple[Stage, ...]
    uses_aicpu: bool
    notes: tuple[str, ...]
    advice: str | None
    waits: bool = False  # whether the host must wait for the device, to learn a size

    def __str__(self) -> str:
        rows = [("status", f"{self.status} from pyascend, {self.device_status} from CANN's source")]
        if self.device_status is None:
            rows = [("status", f"{self.status} from pyascend")]
        rows += [("stage", str(stage)) for stage in self.stages]
        if self.waits:
            rows.append(("waits", WHY_IT_WAITS))
        rows += [("note", note) for note in self.notes]
        if self.advice:
            rows.append(("advice", self.advice))
        return "\n".join([self.platform, *(f"  {key:7} {text}" for key, text in rows)])


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


def _word_statuses(status: int, device_status: int) -> str:
    return f"pyascend gives {status} for that, but CANN's source gives {device_status}."


class Examination:
    """Of a call whose arguments could all be read. The dearer parts are worked out on demand."""

    def __init__(self, written: WrittenCall, own_refusal: Refusal | None) -> None:
        self.written, self.own_refusal = written, own_refusal
        self.call = call = DeviceCall(written)
        self.dtypes = call.dtypes
        self.has_complex_input = any(argument.dtype in COMPLEX for argument in written.inputs)
        self.device_refusal: Refusal | None = None
        self.device_status: int | None = None
        promotes = call.operator.dtype_rule in (DtypeRule.COMPARE, DtypeRule.BITWISE)
        if not (self.has_complex_input and promotes and len(call.inputs) == 2):
            self.device_refusal = refusal = why_refused(call)
            self.device_status = 0 if refusal is None else refusal.status.value
        self.stages = list_stages(call) if self.device_status == 0 else ()
        self.uses_aicpu = any(stage.unit == AICPU for stage in self.stages)
        finds_hits = call.operator.shape_rule is ShapeRule.COMPACT or call.operator.mask_leads
        self.waits = finds_hits and bool(self.stages)
        self.status = 0 if own_refusal is None else own_refusal.status.value
        if written.operator is CAST:
            self.status = self.device_status or 0

    @property
    def is_clean(self) -> bool:
        """Whether the chip and pyascend take the call, and no stage runs on the AICPU."""
        return self.status == self.device_status == 0 and not self.uses_aicpu

    @property
    def is_chip_unlisted(self) -> bool:
        """Whether CANN's documents omit the chip for this entry point."""
        return self.call.chip.name in self.call.entry.unlisted_on + self.call.operator.unlisted_on

    @property
    def is_unlisted(self) -> bool:
        """Whether the source takes it, though the documents omit its operator or a dtype."""
        if self.device_status != 0 or self.call.operator is CAST:
            return False
        if self.is_chip_unlisted:
            return True
        return not self.has_complex_input and self.written.own_check().fault in UNLISTED

    @cached_property
    def answering_call(self) -> CheckedCall | None:
        """pyascend's call that gives the chip's answers. If unlisted, it has another `platform`."""
        if self.call.operator is CAST:
            return None
        chip = self.written.chip
        for platform in (chip, *_STAND_INS_FOR_OLD_CHIPS) if chip.family is Family.OLD else (chip,):
            if not (call := self.written.own_check(platform)).is_refused:
                return call
        return None

    def advice(self, *, in_torch: bool = False) -> Advice | None:
        """With `in_torch`, a rewrite that torch can express, and that aims at torch's answers.

        Then a call gets advice also if its only fault is that it departs from those.
        """
        return find_advice(self.call, in_torch)

    def _why_the_source_takes_it(self) -> str:
        if skips_checks(self.call):
            return "it returns for an empty input before any other check"
        if self.has_complex_input:
            return "only pyascend lacks complex inputs"
        if self.written.own_check().fault in UNLISTED:
            return "the source allows more than the documents list"
        return "its source is not known to check that"

    def _status_notes(self) -> Iterator[str]:
        call, source = self.call, f"CANN's {self.call.entry.label}"
        if call.operator is not self.written.operator and call.last.is_scalar:
            yield f"A scalar on the left makes this {call.operator.cann_name}."
        if self.device_refusal:
            yield f"{source} refuses it: {self.device_refusal}."
        elif self.own_refusal is not None:
            yield _sentence(f"pyascend refuses it: {self.own_refusal}")

        if self.device_status is None:
            yield "What the chip does with complex inputs is not modelled."
        elif self.status and self.device_status not in (0, self.status):
            yield _word_statuses(self.status, self.device_status)
        elif self.device_status and not self.status:
            yield "Expect it to fail on the chip, though pyascend's own call takes it."
        elif self.status and not self.device_status:
            yield f"{source} takes it, so the chip should too: {self._why_the_source_takes_it()}."
        elif not self.status and self.is_chip_unlisted:
            yield f"{source} takes it, though CANN's documents do not list it for {call.chip.name}."
        if call.axes == () and not self.device_status:
            yield "An empty dim means every axis to CANN, so reducing none is only a cast to bool."

    @property
    def _computes(self) -> bool:
        return self.device_status == 0 and self.dtypes.compute != NO_DTYPE

    @property
    def hit_condition(self) -> str | None:
        """If the number of hits chooses the unit of its kernel."""
        limit, hits = hit_limit(self.call) if self._computes else None, self.written.hits
        if limit is None or limit < 0 or self.call.is_empty or (hits is not None and hits <= limit):
            return None
        rule = f"{own_kernels(self.call)[-1].name} runs on the AICPU above {limit:,} hits"
        return f"{rule}, and the mask has {'no data' if hits is None else format(hits, ',')}."

    def hazards(self) -> Iterator[Hazard]:
        if self._computes:
            yield from find_hazards(self.call, self.answering_call)

    def notes(self) -> Iterator[str]:
        yield from self._status_notes()
        if self._computes:
            yield from dtype_notes(self.call)
            if hit_condition := self.hit_condition:
                yield hit_condition
        yield from (hazard.text for hazard in self.hazards())

    def verdict(self) -> Verdict:
        kernels = own_kernels(self.call) if self._computes else []
        advice = None if self.is_clean else self.advice()
        return Verdict(
            platform=self.call.chip.name,
            status=self.status,
            device_status=self.device_status,
            compute_dtype=to_numpy(self.dtypes.compute) if self._computes else None,
            unit=kernels[-1].unit if kernels else None,
            stages=self.stages,
            uses_aicpu=self.uses_aicpu,
            notes=tuple(self.notes()),
            advice=None if advice is None else advice.text,
            waits=self.waits,
        )


def _find_chip(platform: str | None) -> Platform:
    chip = PLATFORMS[platform_index(platform)]
    if chip is HOST:
        chips = ", ".join(chip.name for chip in CHIPS)
        raise ValueError(f"a verdict is about a chip, and Host is none; use one of {chips}")
    return chip


def refuse_out_in_place(signature: OpSignature, out: Any, dtype: Any) -> None:
    if signature.in_place and (out is not None or dtype is not None):
        raise Refusal("an in-place call writes into a, so it takes neither out nor dtype")


def find_operator(op: object) -> Operator:
    """Of a name that `verdict` takes, such as "lt", "lt_" or "cast"."""
    if isinstance(op, str) and op in _OPERATORS:
        return _OPERATORS[op]
    if isinstance(op, str) and op in ONE_CALL_SIGNATURES:
        raise ValueError(f"CANN has no entry point for {op}, so it has no verdict")
    shown = repr(op) if isinstance(op, str) else f"of type {type(op).__name__}"
    raise ValueError(f"unknown operator {shown}; use one of {', '.join(_OPERATORS)}")


def _bind(
    op: str, operands: tuple[Any, ...], named: dict[str, Any], out: Any, dtype: Any
) -> Arguments:
    """Unlike the calls, a verdict takes a `dtype` for the result of any operator."""
    operator = find_operator(op)
    if operator is CAST and (out is None) == (dtype is None):
        raise TypeError("cast: pass either the dtype to cast to, or an out")
    return bind_arguments(operator, operands, named, out, None, None)._replace(dtype=dtype)


def _read_call(op: str, arguments: Arguments, chip: Platform, hits: int | None) -> WrittenCall:
    operator = find_operator(op)
    is_in_place, names = operator.function_names[op], [each.name for each in operator.inputs]
    refuse_none(arguments.inputs, names)
    inputs: list[Argument] = []
    for name, value in zip(names, arguments.inputs, strict=True):
        if arguments.out is None and not is_in_place:  # a lazy operand allows no other form
            value = dask.stand_in(value, name)
        if operator.carries_values:
            value = torch.without_kept_gradient(value)
        use = Use.WRITTEN if is_in_place and not inputs else Use.COPYABLE
        inputs.append(read_argument(value, name, use))
    out, new_result = inputs[0] if is_in_place else None, None
    if arguments.out is not None:
        out = read_argument(arguments.out, "out", Use.WRITTEN)
    elif arguments.dtype is not None:
        new_result = read_dtype(arguments.dtype, "the result")
    attributes = read_attributes(operator, arguments.attributes)
    library = library_of(each.operand for each in (*inputs, out) if each is not None)
    call = WrittenCall(operator, chip, tuple(inputs), out, new_result, attributes, library)
    if operator.dtype_rule is DtypeRule.CHOOSE:
        call = call.replacing(*with_library_dtype(call.values, library))
    if hits is None and (operator.mask_leads or operator.shape_rule is ShapeRule.EXPAND):
        (mask,) = call.masks
        hits = count_hits(mask, mask.shape if operator.mask_leads else call.shape)
    return call._replace(hits=hits)


def _examine(op: str, arguments: Arguments, chip: Platform, hits: int | None = None) -> Examination:
    if (signature := ONE_CALL_SIGNATURES.get(op)) is None:  # a cast
        return Examination(_read_call(op, arguments, chip, hits), None)
    refuse_out_in_place(signature, arguments.out, arguments.dtype)
    written = _read_call(op, arguments, chip, hits)
    out = None if arguments.out is None or written.out is None else written.out.operand
    inputs = tuple(argument.operand for argument in written.inputs)
    try:
        checked = signature.check(arguments._replace(inputs=inputs, out=out, platform=chip.name))
        if written.operator.shape_rule is ShapeRule.EXPAND and checked.inputs_have_memory:
            signature.counted(checked)  # the source must suit the hits
    except Refusal as refusal:
        # The exception that was raised would keep every caller's frame alive, with its tensors.
        return Examination(written, Refusal(str(refusal), refusal.status))
    return Examination(written, None)


def examine(
    op: str,
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    platform: str | None = None,
    hits: int | None = None,
    **named: Any,
) -> Examination:
    """Takes what `verdict` takes. Raises Refusal for an argument that cannot be read at all.

    `hits` is for a filter whose mask has been counted already, or is described without its data.
    """
    return _examine(op, _bind(op, operands, named, out, dtype), _find_chip(platform), hits)


def _null_status(operator: Operator, inputs: tuple[Any, ...], chip: Platform) -> int:
    """For a call with None for an input, which is taken to be a tensor."""

    def read(value: Any) -> Argument:
        try:
            refuse_none([value], [""])
            return read_argument(value, "", Use.COPYABLE)
        except Refusal:
            return new_tensor("", BOOL, (1,))

    return DeviceCall(WrittenCall(operator, chip, tuple(map(read, inputs)))).entry.null_status.value


def verdict(
    op: str,
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    platform: str | None = None,
    **named: Any,
) -> Verdict:
    """What a chip would do with a call of `op`, such as "lt": its status, casts and units.

    It takes what that function takes, and also an aclTensor, an aclScalar or a torch tensor on
    the meta device. `verdict("cast", a, dtype=...)` is about a plain conversion. It reads no
    element, other than those of a mask whose number of hits matters. A refusal is an answer, not an
    exception. The facts come from CANN's published source, and have not been compared on an NPU.
    """
    arguments, chip = _bind(op, operands, named, out, dtype), _find_chip(platform)
    try:
        with ieee_mode():  # or a subnormal scalar may be read as zero
            return _examine(op, arguments, chip).verdict()
    except Refusal as refusal:
        status = device_status = refusal.status.value
        why = [_sentence(f"The call is refused: {refusal}")]
    if status == aclnnStatus.ACLNN_ERR_PARAM_NULLPTR:
        device_status = _null_status(find_operator(op), arguments.inputs, chip)
    if device_status != status:
        why.append(_word_statuses(status, device_status))
    return Verdict(chip.name, status, device_status, None, None, (), False, tuple(why), None)
