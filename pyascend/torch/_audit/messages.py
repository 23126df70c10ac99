"""Words an audit's findings. Each is a few sentences, which a report prints on a line each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from pyascend._rules.operators import DtypeRule, Role
from pyascend._rules.platforms import Family, Platform
from pyascend._verdict.advice import Advice, word_answers
from pyascend.torch._audit.chip import Judgement, advise, is_clean
from pyascend.torch._audit.npu_call import CAST, EQUAL, NpuCall, dtype_name, is_hosts_data, stand_in
from pyascend.torch._audit.origins import ForwardCall
from pyascend.torch._audit.rewrites import Remedy
from pyascend.torch._audit.waits import Wait


class Case(NamedTuple):
    """One call on one chip."""

    call: NpuCall
    chip: Platform
    judgement: Judgement
    forward: ForwardCall | None  # if the call is part of its derivative


# ---- Advice ----


def _find_advice(case: Case) -> Advice | None:
    listed = case.judgement.examination.answering_call if case.judgement.is_unlisted else None
    advice = advise(case.call, case.chip)
    if advice is None and listed is not None and listed.platform.family is case.chip.family:
        # No rewrite makes an operator listed, but its family's advice still spares the AICPU.
        return advise(case.call, listed.platform)
    return advice


def _advice_for_bound(call: NpuCall, dtype: str) -> str:
    """Only a tensor keeps this comparison on the AI Core, but clamp must not be given one."""
    inside = call.word(["x", "bound"])
    return (
        "A tensor as the bound would halve the gradient of a value that equals it. So keep the "
        f"forward call, and use `torch.where({inside}, x, y.detach())` for its result y, with x "
        f"its input and bound a 0-d {dtype} tensor on the device. Join the tests of two bounds "
        "with &. That gives torch's answers."
    )


def _advice_for_forward_call(call: NpuCall, forward: ForwardCall, advice: Advice) -> Iterator[str]:
    """A derivative is torch's own code, so only the forward call's arguments can be changed."""
    if advice.dtype is None or advice.changes_operator or call.op == CAST:
        return
    scalar, dtype = call.inputs[-1], advice.dtype.numpy_name
    if advice.scalar is not None and forward.place is not None and scalar not in forward.numbers:
        yield f"The scalar is the derivative's own, and is no argument of {forward.operator}."
        return
    is_clamp, steps, risk = "clamp" in forward.operator.lower(), [], advice.risk
    if any(x.is_floating_point() and dtype_name(x.dtype) != dtype for x in call.tensors):
        steps.append(f"use {dtype} tensors")
        risk = risk or f"the forward call then computes in {dtype}"
    if isinstance(advice.scalar, np.ndarray):
        if is_clamp and not risk:
            yield _advice_for_bound(call, dtype)
        return
    if advice.scalar is not None:
        steps.append(f"pass {advice.scalar!r} in place of {scalar!r}")
        # A clamp rounds its bound as the comparison does. But logit, for one, computes 1 - eps.
        if not is_clamp:
            risk = risk or "the forward call may also compute with that number"
    if steps:
        answers = word_answers(risk, of_torch=True)
        yield f"In the forward call, {' and '.join(steps)}. {answers}"


def _advice_for_equal(case: Case) -> Iterator[str]:
    a, b = case.call.inputs
    calls = NpuCall("eq", (a, b)), NpuCall("all", (stand_in(a.shape, torch.bool),))
    if a.dtype == b.dtype and all(is_clean(call, case.chip) for call in calls):
        rewrite = "a.shape == b.shape and bool((a == b).all())"
        yield f"Write it as `{rewrite}`. That gives torch's answers."


def _advice(case: Case) -> Iterator[str]:
    call, forward = case.call, case.forward
    if forward is not None and forward.place is None:
        yield (
            f"It is part of {forward.operator}. To get the forward call's line, run the forward "
            "pass inside the audit."
        )
    if call.operator.mask_leads and call.in_place:
        return  # its `waits` finding has the rewrite
    if (advice := _find_advice(case)) is None:
        return
    if call.part_of is not None and (advice.scalar is not None or advice.changes_operator):
        return  # torch_npu writes that call, and the user only chooses its tensors
    if forward is not None and forward.is_builtin:
        yield from _advice_for_forward_call(call, forward, advice)
        return
    yield advice.text.replace("a and b", "a") if call.compares_with_itself else advice.text
    if call.op == CAST and advice.risk is not None:
        yield "If a is made only once, as a table is, make and convert it on the CPU instead."


# ---- Doubts: where a run on the CPU may not show what the run on an NPU has ----


def _zero_d_doubt(case: Case) -> Iterator[str]:
    """Other operators copy such a tensor to the NPU with its dtype, which changes no verdict."""
    call = case.call
    if call.part_of or call.torch_name or call.operator.roles != (Role.PROMOTED,) * 2:
        return
    if case.forward is not None and case.forward.is_builtin:
        return
    if any(isinstance(x, torch.Tensor) and x.ndim == 0 for x in call.inputs):
        doubt = "A 0-d tensor is taken to be on the NPU. One left on the CPU "
        if not all(isinstance(x, torch.Tensor) for x in call.inputs):
            yield doubt + "is computed there."
        elif call.operator.dtype_rule is DtypeRule.COMPARE and case.chip.family is Family.A950:
            yield doubt + "is copied there from CANN 9.1 on, and goes as a scalar before that."
        else:
            yield doubt + "goes as a scalar."


def _doubts(case: Case) -> Iterator[str]:
    yield from _zero_d_doubt(case)
    if case.call.op == CAST and is_hosts_data(case.call.inputs[0]):
        yield (
            "The data comes from NumPy or a file. If it is converted before it moves to the NPU, "
            "the CPU does that, and this finding does not apply."
        )
    elif any(tensor.dtype == torch.float64 for tensor in case.call.tensors):
        yield "On an NPU, .double() gives float32, so this float64 may not arise there."


# ---- The findings ----


def word_refused(case: Case) -> list[str]:
    advice = _advice(case) if case.judgement.examination.device_refusal else ()
    return [f"{case.call}: {case.judgement.refusal}.", *advice, *_doubts(case)]


def word_no_bf16(first_call: str) -> list[str]:
    return [
        f"{first_call}: this chip has no bfloat16.",
        "This one finding stands for every call with that dtype, and shows the first.",
        "Run the model in float16 or float32, and audit it again.",
        "If that line only prepares data on the CPU, ignore it.",
    ]


def word_aicpu(case: Case) -> list[str]:
    found = f"{case.call}: the AICPU runs {case.judgement.on_aicpu}."
    advice = _advice_for_equal(case) if case.call.name == EQUAL else _advice(case)
    return [found, *filter(None, [case.judgement.hit_condition]), *advice, *_doubts(case)]


def word_wait(wait: Wait, remedy: Remedy, chip: Platform) -> list[str]:
    return [f"{wait}: {wait.cause}, so the host waits, and graph capture fails.", remedy(chip)]


def omitted_operator(case: Case) -> str | None:
    """Its name in CANN, if the documents omit the whole operator for that chip."""
    return case.call.operator.cann_name if case.judgement.examination.is_chip_unlisted else None


def word_unlisted(case: Case) -> list[str]:
    omitted = omitted_operator(case) or "these dtypes"
    found = f"CANN's documents do not list {omitted} there, though its source takes the call."
    return [f"{case.call}: {found}", *_doubts(case)]


def word_differs(
    case: Case, differs: torch.Tensor, theirs: torch.Tensor, chips: torch.Tensor
) -> list[str]:
    """With the first elements on which torch's result and the chip's differ."""
    call = case.call
    first = differs.flatten().to(torch.uint8).argmax()
    index = tuple(map(int, np.unravel_index(int(first), theirs.shape)))
    values = (
        x.expand(theirs.shape)[index].item() if isinstance(x, torch.Tensor) else x
        for x in call.inputs
    )
    example = call.word(list(map(repr, values)))
    how = f"computes in {case.judgement.examination.dtypes.compute.numpy_name}"
    if call.operator.dtype_rule is DtypeRule.APPROXIMATE:
        how = "rounds otherwise"
    found = (
        f"{call}: for {example} torch gives {theirs[index].item()}, but the chip {how} and "
        f"gives {chips[index].item()}."
    )
    return [found, *_advice(case), *_doubts(case)]
