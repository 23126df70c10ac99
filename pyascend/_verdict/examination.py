"""Examines a call on a chip: what CANN's source does with it, beside what pyascend's call does."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import describe
from pyascend._bindings.settings import platform_index
from pyascend._calls.signature import OpSignature, find_signature
from pyascend._dtypes import NumpyDType, from_user, to_numpy
from pyascend._errors import Refusal
from pyascend._interop import dask
from pyascend._interop.basics import Use
from pyascend._rules import units
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.dtypes import COMPLEX, NO_DTYPE, DType
from pyascend._rules.entry_points import null_status
from pyascend._rules.faults import UNLISTED
from pyascend._rules.operators import BY_NAME
from pyascend._rules.platforms import CHIPS, HOST, PLATFORMS, Family, Platform, find_platform
from pyascend._verdict import notes
from pyascend._verdict.advice import Advice, find_advice
from pyascend._verdict.arguments import Argument, WrittenCall, read_argument
from pyascend._verdict.first_phase import device_dtypes, skips_checks, why_refused
from pyascend._verdict.hazards import Hazard, find_hazards
from pyascend._verdict.stages import Stage, any_on_aicpu, list_stages

_INVALID = aclnnStatus.ACLNN_ERR_PARAM_INVALID.value

# Old chips and A2 promote alike, and these two list all that the source takes on an old chip.
_STAND_INS_FOR_OLD_CHIPS = (find_platform("Ascend910"), find_platform("Ascend910B"))


class Verdict(NamedTuple):
    """What `verdict` returns. Print it to read it."""

    platform: str
    status: int  # of pyascend's own call
    device_status: int | None  # by CANN's source; None for complex inputs
    compute_dtype: NumpyDType | None
    unit: str | None  # of the operator's own kernel: "AI Core" or "AICPU"
    stages: tuple[Stage, ...]
    uses_aicpu: bool
    notes: tuple[str, ...]
    advice: str | None

    def __str__(self) -> str:
        rows = [("status", f"{self.status} from pyascend, {self.device_status} from CANN's source")]
        if self.device_status is None:
            rows = [("status", f"{self.status} from pyascend")]
        rows += [("stage", str(stage)) for stage in self.stages]
        rows += [("note", note) for note in self.notes]
        if self.advice:
            rows.append(("advice", self.advice))
        return "\n".join([self.platform, *(f"  {key:7} {text}" for key, text in rows)])


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."


class Examination:
    """Of a call whose arguments could all be read. The dearer parts are worked out on demand."""

    def __init__(self, written: WrittenCall, own_refusal: Refusal | None) -> None:
        self.written, self.own_refusal = written, own_refusal
        self.status = 0 if own_refusal is None else own_refusal.status.value
        self.call = written.on_device()
        self.dtypes = device_dtypes(self.call)
        self.device_refusal: str | None = None
        self.device_status: int | None = None
        self.stages: tuple[Stage, ...] = ()
        if written.a.dtype not in COMPLEX and written.b.dtype not in COMPLEX:
            self.device_refusal = why_refused(self.call, self.dtypes)
            self.device_status = _INVALID if self.device_refusal else 0
        if self.device_status == 0:
            self.stages = list_stages(self.call, self.dtypes)

    @property
    def is_unlisted(self) -> bool:
        """Whether the source takes it, though the documents omit its operator or a dtype."""
        return self.device_status == 0 and self.written.own_check().fault in UNLISTED

    @cached_property
    def answering_call(self) -> CheckedCall | None:
        """pyascend's call that gives the chip's answers. If unlisted, it has another `platform`."""
        chip = self.written.chip
        for platform in (chip, *_STAND_INS_FOR_OLD_CHIPS) if chip.family is Family.OLD else (chip,):
            if not (call := self.written.own_check(platform)).is_refused:
                return call
        return None

    def advice(self, *, in_torch: bool = False, torch_dtype: DType | None = None) -> Advice | None:
        """With `in_torch`, a rewrite that torch can express, and that aims at torch's answers.

        Then a call gets advice also if its only fault is that it departs from those.
        `torch_dtype` is the one in which torch computes, if that is not the usual.
        """
        return find_advice(self.written, in_torch, torch_dtype)

    def _status_notes(self) -> Iterator[str]:
        source = f"CANN's aclnn{self.call.entry_point}"
        if self.call.operator is not self.written.operator:
            yield f"A scalar on the left makes this {self.call.operator.cann_name}."
        if self.device_refusal:
            yield f"{source} refuses it: {self.device_refusal}."
        if self.own_refusal is not None and str(self.own_refusal) != self.device_refusal:
            yield _sentence(f"pyascend refuses it: {self.own_refusal}")
        if self.device_status is None:
            yield "What the chip does with complex inputs is not modelled."
        elif self.device_refusal and self.own_refusal is None:
            yield (
                "pyascend's own call takes it: it follows CANN's documents for tensors, and allows "
                "any of the platform's dtypes for a scalar or a result."
            )
        elif self.own_refusal is not None and not self.device_refusal:
            if skips_checks(self.call):
                yield f"{source} takes it: it returns for an empty input before any other check."
            elif self.is_unlisted:
                yield f"{source} takes it: the source allows more than the documents list."
            else:
                yield f"{source} takes it: its source is not known to check that."

    @property
    def _computes(self) -> bool:
        return self.device_status == 0 and self.dtypes.compute != NO_DTYPE

    def hazards(self) -> Iterator[Hazard]:
        if self._computes:
            yield from find_hazards(self.call, self.dtypes, self.answering_call)

    def notes(self) -> Iterator[str]:
        yield from self._status_notes()
        if self._computes:
            yield from notes.dtype_notes(self.call, self.dtypes, self.answering_call)
        yield from (hazard.text for hazard in self.hazards())

    def verdict(self) -> Verdict:
        chip, compute, computes = self.written.chip, self.dtypes.compute, self._computes
        advice = self.advice()
        return Verdict(
            platform=chip.name,
            status=self.status,
            device_status=self.device_status,
            compute_dtype=to_numpy(compute) if computes else None,
            unit=units.kernel_unit(self.call.operator, chip, compute) if computes else None,
            stages=self.stages,
            uses_aicpu=any_on_aicpu(self.stages),
            notes=tuple(self.notes()),
            advice=None if advice is None else advice.text,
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


def _read_call(
    signature: OpSignature, a: Any, b: Any, out: Any, dtype: Any, chip: Platform
) -> WrittenCall:
    refuse_out_in_place(signature, out, dtype)
    if a is None or b is None:
        signature.check(a, b)  # which refuses it
    if out is None and not signature.in_place:  # a lazy operand allows no other form
        a, b = dask.stand_in(a, "a"), dask.stand_in(b, "b")
    first = read_argument(a, "a", Use.WRITTEN if signature.in_place else Use.COPYABLE)
    second = read_argument(b, "b", Use.COPYABLE)
    target: Argument | None = first if signature.in_place else None
    if out is not None:
        target = read_argument(out, "out", Use.WRITTEN)
    new_dtype = None
    if dtype is not None and target is None:
        new_dtype = describe(from_user(dtype), (), (), None, 0)
    return WrittenCall(signature.operator, chip, first, second, target, new_dtype)


def examine(
    op: str, a: Any, b: Any, *, out: Any = None, dtype: Any = None, platform: str | None = None
) -> Examination:
    """Takes what `verdict` takes. Raises Refusal for an argument that cannot be read at all."""
    signature, chip = find_signature(op), _find_chip(platform)
    written = _read_call(signature, a, b, out, dtype, chip)
    target = None if out is None or written.out is None else written.out.operand
    try:
        signature.check(written.a.operand, written.b.operand, target, dtype, chip.name)
    except Refusal as refusal:
        return Examination(written, refusal)
    return Examination(written, None)


def _null_status(signature: OpSignature, a: Any, b: Any, chip: Platform) -> int:
    """For a call with None for an input, which is taken to be the tensor."""
    try:
        takes_scalar = read_argument(b if a is None else a, "", Use.COPYABLE).is_scalar
    except Refusal:
        takes_scalar = False
    operator = signature.operator
    if takes_scalar and b is None:
        operator = BY_NAME[operator.mirror]
    return null_status(operator.cann_name + ("Scalar" if takes_scalar else "Tensor"), chip)


def verdict(
    op: str, a: Any, b: Any, *, out: Any = None, dtype: Any = None, platform: str | None = None
) -> Verdict:
    """What a chip would do with a call of `op`, such as "lt": its status, casts and units.

    It takes what that function takes, and also an aclTensor, an aclScalar or a torch tensor on
    the meta device. It reads no element, and a refusal is an answer, not an exception. The facts
    come from CANN's published source, and have not been compared on an NPU.
    """
    try:
        return examine(op, a, b, out=out, dtype=dtype, platform=platform).verdict()
    except Refusal as refusal:
        chip, status = _find_chip(platform), refusal.status.value
        why = [_sentence(f"The call is refused: {refusal}")]
    device_status = status
    if a is None or b is None:
        device_status = _null_status(find_signature(op), a, b, chip)
    if device_status != status:
        why.append(f"CANN documents {status} for that, but its source gives {device_status}.")
    return Verdict(chip.name, status, device_status, None, None, (), False, tuple(why), None)
