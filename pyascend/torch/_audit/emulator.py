"""Makes torch's own comparisons and mask operators answer as a chip would."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch

from pyascend._errors import Refusal
from pyascend._report.report import find_chips
from pyascend._rules.platforms import Platform
from pyascend.torch._audit.block import intercepting
from pyascend.torch._audit.chip import chip_answers, judge
from pyascend.torch._audit.composites import enclosing_composite
from pyascend.torch._audit.interceptor import AtenCall, Interceptor, unseen_by_other_modes
from pyascend.torch._audit.npu_call import CAST, NpuCall

# torch's CPU kernels lack some dtypes that a chip takes, such as uint32 for `<`. They also refuse
# a fill value that overflows.
_CPU_ONLY_ERRORS = ("not implemented for", "without overflow")


class _Nesting(threading.local):
    is_answered = False  # by an inner `emulate`, which is passing the call on to torch


_nesting = _Nesting()


def _run_in_torch(aten: AtenCall) -> Any:
    _nesting.is_answered = True
    try:
        return aten.run()
    finally:
        _nesting.is_answered = False


class _Emulator(Interceptor):
    def __init__(self, chip: Platform) -> None:
        super().__init__()
        self.chip = chip

    def intercept(self, aten: AtenCall) -> Any:
        call = aten.on_an_npu()
        if call is None or call.op == CAST or _nesting.is_answered:
            return aten.run()
        if enclosing_composite(aten.overload):
            return aten.run()
        with unseen_by_other_modes():
            answers = self._answers(call)
        if answers is None:
            return _run_in_torch(aten)
        # torch runs the call too, so that its checks and the result's layout stay its own.
        try:
            result = _run_in_torch(aten)
        except RuntimeError as error:
            if not any(cause in str(error) for cause in _CPU_ONLY_ERRORS):
                raise
            if call.out is None:
                return answers
            result = call.out
        with unseen_by_other_modes():
            return result.copy_(answers)

    def _answers(self, call: NpuCall) -> torch.Tensor | None:
        """None where torch's result, or its error, is to stand."""
        if not call.is_modelled or call.shape is None:
            return None
        if (refusal := judge(call, self.chip).refusal) is not None:
            cause = f"on {self.chip.name}, {call}: {refusal}"
            raise Refusal(cause, refusal.status).as_error(call.op)
        return chip_answers(call, self.chip) if call.gives_result and call.has_data else None


@contextmanager
def _emulating(chip: Platform) -> Iterator[None]:
    # A mode serves one block, and a decorated function enters a block in each call.
    with intercepting(_Emulator(chip)):
        yield


def emulate(platform: str) -> AbstractContextManager[None]:
    """In a `with` block, torch's comparisons and mask operators give that chip's answers.

    A call that CANN's source refuses raises AclnnError. Shapes, dtypes and autograd's checks stay
    torch's, as do conversions and calls on complex or sparse tensors. It acts on this thread, and
    on those that the block starts. For the 910, 310B and 310P it models
    `torch.npu.set_compile_mode(jit_compile=False)`.
    """
    (chip,) = find_chips([platform])
    return _emulating(chip)
