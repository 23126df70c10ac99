"""What a chip does with a call: the verdict on it, and its answers."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import torch

from pyascend import _dtypes
from pyascend._bindings.operand import describe
from pyascend._calls.arguments import Arguments
from pyascend._calls.signature import ONE_CALL_SIGNATURES
from pyascend._errors import Refusal
from pyascend._interop.torch import view
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.dtypes import F32, INPUTS, DType, holds
from pyascend._rules.operators import DtypeRule
from pyascend._rules.platforms import Family, Platform
from pyascend._rules.units import AICPU
from pyascend._verdict.advice import Advice
from pyascend._verdict.answers import nearest
from pyascend._verdict.arguments import read_dtype
from pyascend._verdict.examination import Examination, examine
from pyascend.torch._audit.npu_call import CAST, EQUAL, NpuCall

_NO_SUCH_SCALAR = Refusal(
    "torch_npu has no conversion for an int from 2**63, so CANN probably gets a null scalar",
    aclnnStatus.ACLNN_ERR_PARAM_NULLPTR,
)
_EQUAL_ON_AI_CORE = (  # the dtypes of TensorEqual's kernel before the 950
    *(torch.bool, torch.int8, torch.uint8, torch.int32),
    *(torch.float16, torch.bfloat16, torch.float32),
)


class Judgement(NamedTuple):
    """What one chip does with a call, whatever the data. It holds no tensor."""

    examination: Examination
    refusal: Refusal | None = None
    on_aicpu: str = ""  # the stages that run there
    is_unlisted: bool = False
    hit_condition: str | None = None
    hazards: tuple[str, ...] = ()
    may_differ: bool = False  # whether any data could make its answers leave torch's


def _described(value: Any) -> Any:
    """A tensor as an operand with no memory."""
    if not isinstance(value, torch.Tensor):
        return value
    strides = tuple(stride * value.itemsize for stride in value.stride())
    return describe(_dtypes.from_user(value.dtype), tuple(value.shape), strides, None, 0)


@cache
def _code(dtype: torch.dtype) -> DType:
    return read_dtype(dtype, "").dtype


def _examine(call: NpuCall, chip: Platform, *, with_result_dtype: bool = True) -> Examination:
    """torch_npu casts nothing, and makes nothing contiguous. It only resizes `out`."""
    op, named = call.op, dict(call.attributes)
    if call.in_place:
        op += "_"
    elif call.out is not None and call.out.shape == call.shape:
        named["out"] = _described(call.out)
    elif call.out is not None or call.op == CAST or with_result_dtype:
        named["dtype"] = call.result_dtype()
    return examine(op, *map(_described, call.inputs), platform=chip.name, hits=call.hits, **named)


def _equal_uses_aicpu(call: NpuCall, chip: Platform) -> bool:
    """Other shapes need no kernel."""
    a, b = call.inputs
    is_launched = a.shape == b.shape and a.numel() > 0
    is_slow = chip.family is not Family.A950 and call.promoted_dtype() not in _EQUAL_ON_AI_CORE
    return is_launched and is_slow


def _holds(dtype: DType, value: torch.dtype | int | float) -> bool:
    """Whether a tensor of that torch dtype, or that scalar, is converted with no loss."""
    if isinstance(value, torch.dtype):
        return holds(dtype, _code(value))
    return nearest(value, dtype) == value == nearest(value, F32)  # a scalar may pass through f32


def _may_differ(call: NpuCall, examination: Examination) -> bool:
    """To leave torch's answers, the chip or torch must round somewhere."""
    if call.operator.dtype_rule is DtypeRule.APPROXIMATE:
        return True
    values = [getattr(value, "dtype", value) for value in call.values]
    if all(isinstance(value, torch.dtype) and value == values[0] for value in values):
        return False
    in_torch = call.promoted_dtype() or values[0]
    dtypes = {_code(in_torch), examination.dtypes.promoted, examination.dtypes.compute}
    return not all(dtype in INPUTS and _holds(dtype, x) for dtype in dtypes for x in values)


def _judge(call: NpuCall, chip: Platform) -> Judgement:
    found = _examine(call, chip)
    if call.name == EQUAL:  # of whose own entry point only the unit is known
        return Judgement(found, on_aicpu="TensorEqual" if _equal_uses_aicpu(call, chip) else "")
    if any(isinstance(x, int) and x >= 2**63 for x in call.inputs):
        return Judgement(found, _NO_SUCH_SCALAR)
    if (refusal := found.device_refusal) is not None:
        why = f"{found.call.entry.label} refuses it: {refusal}"
        return Judgement(found, Refusal(why, refusal.status))
    return Judgement(
        found,
        on_aicpu=" and ".join(f"{s.name} {s.detail}" for s in found.stages if s.unit == AICPU),
        is_unlisted=found.is_unlisted,
        hit_condition=found.hit_condition,
        hazards=tuple(hazard.text for hazard in found.hazards()),
        may_differ=call.gives_result and _may_differ(call, found),
    )


_MAX_JUDGEMENTS = 512
_judgements: OrderedDict[object, Judgement] = OrderedDict()  # most calls repeat an earlier one


def judge(call: NpuCall, chip: Platform) -> Judgement:
    key = call.signature, chip.name
    if (judgement := _judgements.get(key)) is None:
        judgement = _judgements[key] = _judge(call, chip)
        if len(_judgements) > _MAX_JUDGEMENTS:
            _judgements.popitem(last=False)
    return judgement


def is_clean(call: NpuCall, chip: Platform) -> bool:
    """Whether it would give no finding, unless for its answers."""
    found = judge(call, chip)
    return not (found.refusal or found.on_aicpu or found.is_unlisted or found.examination.waits)


def advise(call: NpuCall, chip: Platform) -> Advice | None:
    """A rewrite that aims at torch's answers."""
    # A rewrite changes the dtype that torch gives a new result, so that must not be fixed.
    return _examine(call, chip, with_result_dtype=False).advice(in_torch=True)


def chip_answers(call: NpuCall, chip: Platform) -> torch.Tensor | None:
    """A new tensor in the result's dtype, for a call that has data and that the chip takes.

    None where CANN's source leaves the answers undefined, as for NaN filled into integers.
    """
    first, dtype = call.tensors[0], call.result_dtype()
    if 0 in (call.shape or ()):
        return first.new_empty(call.shape, dtype=dtype)
    new_result = call if call.out is None else replace(call, out=None, in_place=False)
    if (answering := judge(new_result, chip).examination.answering_call) is None:
        return None
    inputs = tuple(view(x.cpu()) if isinstance(x, torch.Tensor) else x for x in call.inputs)
    platform = answering.platform.name  # another of its family, if it is unlisted
    arguments = Arguments(inputs, None, dtype, platform, attributes=call.attributes)
    try:
        # Not the public function, whose warning of a wrapped scalar the program never asked for.
        checked = ONE_CALL_SIGNATURES[call.op].check(arguments)
    except Refusal:
        return None
    answers = checked.allocate(True)
    checked.run()
    return answers.to(first.device)
