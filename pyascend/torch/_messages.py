"""Words an audit's findings. Each is a few sentences, which a report prints on a line each."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch

from pyascend._rules.platforms import Platform
from pyascend._rules.units import AICPU
from pyascend._verdict.advice import Advice
from pyascend._verdict.examination import Examination
from pyascend.torch._aten import AtenCall
from pyascend.torch._chip import DeviceRefusal, examine_call


def _find_advice(call: AtenCall, chip: Platform) -> Advice | None:
    # A rewrite changes the dtype that torch gives a new result, so that must not be held fixed.
    return examine_call(call, chip, with_result_dtype=False).advice(in_torch=True)


def _advice(call: AtenCall, examination: Examination) -> Iterator[str]:
    chip = examination.call.chip
    listed = examination.answering_call if examination.is_unlisted else None
    advice = _find_advice(call, chip)
    if advice is None and listed is not None and listed.platform.family is chip.family:
        # No rewrite makes an operator listed, but its family's advice still spares the AICPU.
        advice = _find_advice(call, listed.platform)
    if advice is None:
        return
    yield advice.text
    if isinstance(advice.scalar, np.ndarray):
        value, dtype = advice.scalar.item(), advice.scalar.dtype.name
        number = repr(value) if np.isfinite(value) else f"float('{value}')"
        yield f"That is torch.tensor({number}, dtype=torch.{dtype}, device=a.device)."


def _doubts(call: AtenCall) -> Iterator[str]:
    """Where a run on the CPU may not show what the run on an NPU has."""
    inputs = [value for value in (call.a, call.b) if isinstance(value, torch.Tensor)]
    if any(tensor.ndim == 0 for tensor in inputs):
        yield "A 0-d tensor is taken to be on the NPU; one left on the CPU goes as a scalar."
    if any(tensor.dtype == torch.float64 for tensor in call.tensors):
        yield "On an NPU, .double() gives float32, so this float64 may not arise there."


def word_refused(call: AtenCall, examination: Examination, refusal: DeviceRefusal) -> list[str]:
    advice = _advice(call, examination) if examination.device_refusal else ()
    return [f"{call}: {refusal.cause}.", *advice, *_doubts(call)]


def word_aicpu(call: AtenCall, examination: Examination) -> list[str]:
    stages = [f"{stage.name} {stage.detail}" for stage in examination.stages if stage.unit == AICPU]
    found = f"{call}: the AICPU runs {' and '.join(stages)}."
    return [found, *_advice(call, examination), *_doubts(call)]


def word_unlisted(call: AtenCall, examination: Examination) -> list[str]:
    operator, chip = call.operator, examination.call.chip
    omitted = operator.cann_name if chip.name in operator.unlisted_on else "these dtypes"
    found = (
        f"{call}: CANN's documents do not list {omitted} there, though its source takes the call."
    )
    return [found, *_doubts(call)]


def word_differs(
    call: AtenCall, examination: Examination, theirs: torch.Tensor, chips: torch.Tensor
) -> list[str]:
    """With the first pair of elements on which torch's result and the chip's differ."""
    first = (theirs != chips).flatten().to(torch.uint8).argmax()
    index = tuple(map(int, np.unravel_index(int(first), theirs.shape)))
    a, b = (
        value.expand(theirs.shape)[index].item() if isinstance(value, torch.Tensor) else value
        for value in (call.a, call.b)
    )
    example = (
        f"{call}: for {a!r} {call.operator.symbol} {b!r} torch gives {theirs[index].item()}, but "
        f"the chip computes in {examination.dtypes.compute.numpy_name} and gives "
        f"{chips[index].item()}."
    )
    return [example, *_doubts(call)]
