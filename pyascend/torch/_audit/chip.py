"""What a chip does with a call: the verdict on it, and its answers."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, lru_cache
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
from pyascend._verdict.advice import Advice
from pyascend._verdict.answers import nearest
from pyascend._verdict.examination import Examination, examine
from pyascend.torch._audit.npu_call import CAST, NpuCall


class DeviceRefusal(NamedTuple):
    cause: str
    status: aclnnStatus


_NO_SUCH_SCALAR = DeviceRefusal(
    "torch_npu has no conversion for an int from 2**63, so CANN probably gets a null scalar",
    aclnnStatus.ACLNN_ERR_PARAM_NULLPTR,
)

_EQUAL_ON_AI_CORE = (  # the dtypes of TensorEqual's kernel before the 950
    *(torch.bool, torch.int8, torch.uint8, torch.int32),
    *(torch.float16, torch.bfloat16, torch.float32),
)


class _Layout(NamedTuple):
    """All that a verdict needs of a tensor."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def _layout(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return _Layout(value.dtype, tuple(value.shape), value.stride())


def _operand(value: Any) -> Any:
    if not isinstance(value, _Layout):
        return value
    strides = tuple(stride * value.dtype.itemsize for stride in value.strides)
    return describe(_dtypes.from_user(value.dtype), value.shape, strides, None, 0)


@cache
def _code(dtype: torch.dtype) -> DType:
    code: DType = _operand(_Layout(dtype, (), ())).dtype_code
    return code


class _Result(NamedTuple):
    """What a call says of its result, as `examine` takes it."""

    out: _Layout | None = None
    dtype: torch.dtype | None = None
    attributes: tuple[tuple[str, Any], ...] = ()
    hits: int | None = None


@lru_cache(maxsize=256, typed=True)  # typed, since 1, 1.0 and True are different scalars
def _examine(op: str, chip: str, result: _Result, *inputs: Any) -> Examination:
    out, dtype, attributes, hits = result
    operands = map(_operand, inputs)
    named = {"out": _operand(out), "dtype": dtype, "hits": hits, **dict(attributes)}
    return examine(op, *operands, platform=chip, **named)


def examine_call(call: NpuCall, chip: Platform, *, with_result_dtype: bool = True) -> Examination:
    """torch_npu casts nothing, and makes nothing contiguous. It only resizes `out`."""
    op, out, dtype = call.op, None, None
    if call.in_place:
        op += "_"
    elif call.out is not None and call.out.shape == call.shape:
        out = _layout(call.out)
    elif call.out is not None or call.op == CAST or with_result_dtype:
        dtype = call.result_dtype()
    result = _Result(out, dtype, tuple(call.attributes.items()), call.hits)
    return _examine(op, chip.name, result, *map(_layout, call.inputs))


def advise(call: NpuCall, chip: Platform) -> Advice | None:
    """A rewrite that aims at torch's answers, which depend on its default dtype too."""
    promoted = call.promoted_dtype()
    code = None if promoted is None else _code(promoted)
    # A rewrite changes the dtype that torch gives a new result, so that must not be fixed.
    examination = examine_call(call, chip, with_result_dtype=False)
    return examination.advice(in_torch=True, torch_dtype=code)


def signature(call: NpuCall) -> tuple[Any, ...]:
    """All of a call that the verdict on it and `may_differ` depend on."""
    operands = tuple((type(x), _layout(x)) for x in (*call.inputs, call.out))
    options = call.in_place, call.dtype, call.gives_result, call.hits, *call.attributes.items()
    return call.op, operands, options, torch.get_default_dtype()


def is_clean(call: NpuCall, chip: Platform) -> bool:
    """Whether it would give no finding, unless for its answers."""
    examination = examine_call(call, chip)
    has_finding = examination.uses_aicpu or examination.is_unlisted or examination.waits
    return not has_finding and why_refused(call, examination) is None


def equal_uses_aicpu(call: NpuCall, chip: Platform) -> bool:
    """Whether `torch.equal` of that call's operands does. Other shapes need no kernel."""
    a, b = call.inputs
    is_launched = a.shape == b.shape and a.numel() > 0
    is_slow = chip.family is not Family.A950 and call.promoted_dtype() not in _EQUAL_ON_AI_CORE
    return is_launched and is_slow


def why_refused(call: NpuCall, examination: Examination) -> DeviceRefusal | None:
    if any(isinstance(x, int) and x >= 2**63 for x in call.inputs):
        return _NO_SUCH_SCALAR
    if not examination.device_status:
        return None
    cause = f"{examination.call.entry.label} refuses it: {examination.device_refusal}"
    return DeviceRefusal(cause, aclnnStatus(examination.device_status))


@lru_cache(maxsize=256, typed=True)
def _holds(dtype: DType, value: torch.dtype | int | float) -> bool:
    """Whether a tensor of that torch dtype, or that scalar, is converted with no loss."""
    if isinstance(value, torch.dtype):
        return holds(dtype, _code(value))
    return nearest(value, dtype) == value == nearest(value, F32)  # a scalar may pass through f32


def may_differ(call: NpuCall, examination: Examination) -> bool:
    """Whether any data could make the chip's answers leave torch's. They must round somewhere."""
    if not call.gives_result:
        return False
    if call.operator.dtype_rule is DtypeRule.APPROXIMATE:
        return True
    values = [getattr(value, "dtype", value) for value in call.values]
    if all(isinstance(value, torch.dtype) and value == values[0] for value in values):
        return False
    in_torch = call.promoted_dtype() or values[0]
    dtypes = {_code(in_torch), examination.dtypes.promoted, examination.dtypes.compute}
    return not all(dtype in INPUTS and _holds(dtype, x) for dtype in dtypes for x in values)


def chip_answers(call: NpuCall, chip: Platform) -> torch.Tensor | None:
    """A new tensor in the result's dtype, for a call that has data and that the chip takes.

    None where CANN's source leaves the answers undefined, as for NaN filled into integers.
    """
    first, dtype = call.tensors[0], call.result_dtype()
    if 0 in (call.shape or ()):
        return first.new_empty(call.shape, dtype=dtype)
    new_result = replace(call, out=None, in_place=False)
    if (answering := examine_call(new_result, chip).answering_call) is None:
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
