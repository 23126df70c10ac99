"""What a chip does with an aten call: the verdict on it, and its answers."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch

from pyascend import _dtypes
from pyascend._bindings.operand import describe
from pyascend._calls.signature import ONE_CALL_SIGNATURES
from pyascend._interop.torch import view
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.platforms import CHIPS, HOST, Family, Platform, find_platform
from pyascend._verdict.examination import Examination, examine
from pyascend.torch._aten import AtenCall


class DeviceRefusal(NamedTuple):
    cause: str
    status: aclnnStatus


_NO_SUCH_SCALAR = DeviceRefusal(
    "torch_npu has no conversion for an int from 2**63, so CANN probably gets a null scalar",
    aclnnStatus.ACLNN_ERR_PARAM_NULLPTR,
)


class _Layout(NamedTuple):
    """All that a verdict needs of a tensor."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def find_chip(name: str) -> Platform:
    chip = find_platform(name)
    if chip is HOST:
        raise ValueError(f"Host is no chip; use one of {', '.join(chip.name for chip in CHIPS)}")
    return chip


def needs_jit_off(chip: Platform) -> bool:
    """Whether torch_npu may take its older aclop path there by default, which is not modelled."""
    return chip.family is Family.OLD


def _layout(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return _Layout(value.dtype, tuple(value.shape), value.stride())


def _operand(value: Any) -> Any:
    if not isinstance(value, _Layout):
        return value
    strides = tuple(stride * value.dtype.itemsize for stride in value.strides)
    return describe(_dtypes.from_user(value.dtype), value.shape, strides, None, 0)


@lru_cache(maxsize=64, typed=True)  # typed, since 1, 1.0 and True are different scalars
def _examine(op: str, a: _Layout, b: Any, out: Any, dtype: Any, chip: str) -> Examination:
    return examine(op, _operand(a), _operand(b), out=_operand(out), dtype=dtype, platform=chip)


def examine_call(call: AtenCall, chip: Platform, *, with_result_dtype: bool = True) -> Examination:
    """torch_npu casts nothing, and makes nothing contiguous. It only resizes `out`."""
    op, out, dtype = call.operator.name, None, None
    if call.in_place:
        op += "_"
    elif call.out is not None and call.out.shape == call.shape():
        out = _layout(call.out)
    elif call.out is not None or with_result_dtype:
        dtype = call.result_dtype()
    return _examine(op, _layout(call.a), _layout(call.b), out, dtype, chip.name)


def why_refused(call: AtenCall, examination: Examination) -> DeviceRefusal | None:
    if isinstance(call.b, int) and call.b > np.iinfo(np.int64).max:
        return _NO_SUCH_SCALAR
    if examination.device_refusal is None:
        return None
    cause = f"aclnn{examination.call.entry_point} refuses it: {examination.device_refusal}"
    return DeviceRefusal(cause, aclnnStatus.ACLNN_ERR_PARAM_INVALID)


def chip_answers(call: AtenCall, chip: Platform) -> torch.Tensor:
    """A new tensor in the result's dtype, for a call that has data and that the chip takes."""
    op, dtype = call.operator.name, call.result_dtype()
    examination = _examine(op, _layout(call.a), _layout(call.b), None, dtype, chip.name)
    if examination.call.is_empty:
        return call.a.new_empty(call.shape(), dtype=dtype)
    assert examination.answering_call is not None
    platform = examination.answering_call.platform.name  # another of its family, if it is unlisted
    a, b = (view(x.cpu()) if isinstance(x, torch.Tensor) else x for x in (call.a, call.b))
    # Not the public function, whose warning of a wrapped scalar the program never asked for.
    checked = ONE_CALL_SIGNATURES[op].check(a, b, None, dtype, platform)
    answers = checked.allocate(True)
    checked.run()
    return answers.to(call.a.device)
