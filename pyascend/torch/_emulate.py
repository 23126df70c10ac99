"""Makes torch's own comparisons and bitwise operators answer as a chip would."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch.utils._python_dispatch import _disable_current_modes, _get_current_dispatch_mode_stack

from pyascend._errors import Refusal
from pyascend._rules.platforms import Platform
from pyascend.torch._aten import AtenCall
from pyascend.torch._chip import chip_answers, examine_call, find_chip, why_refused
from pyascend.torch._interceptor import Interceptor
from pyascend.torch._stance import eager_kernels


class _Emulator(Interceptor):
    def __init__(self, chip: Platform) -> None:
        super().__init__()
        self.chip = chip
        self.is_shadowed = False  # by an inner `emulate`

    def intercept(self, call: AtenCall, run_in_torch: Callable[[], torch.Tensor]) -> torch.Tensor:
        with _disable_current_modes():
            answers = None if self.is_shadowed else self._answers(call)
        if answers is None:
            return run_in_torch()
        # torch runs the call too, so that its checks and the result's layout stay its own.
        try:
            result = run_in_torch()
        except RuntimeError as error:
            # Its CPU kernels lack some dtypes that a chip takes, such as uint32 for `<`.
            if "not implemented for" not in str(error):
                raise
            if call.out is None:
                return answers
            result = call.out
        with _disable_current_modes():
            return result.copy_(answers)

    def _answers(self, call: AtenCall) -> torch.Tensor | None:
        """None where torch's result, or its error, is to stand."""
        if not call.is_modelled or call.shape() is None:
            return None
        examination = examine_call(call, self.chip)
        if (refusal := why_refused(call, examination)) is not None:
            cause = f"on {self.chip.name}, {call}: {refusal.cause}"
            raise Refusal(cause, refusal.status).as_error(call.operator.name)
        return chip_answers(call, self.chip) if call.has_data else None


@contextmanager
def _emulating(chip: Platform) -> Iterator[None]:
    modes = _get_current_dispatch_mode_stack()
    outer = [mode for mode in modes if isinstance(mode, _Emulator) and not mode.is_shadowed]
    for mode in outer:
        mode.is_shadowed = True
    try:
        with eager_kernels, _Emulator(chip):
            yield
    finally:
        for mode in outer:
            mode.is_shadowed = False


def emulate(platform: str) -> AbstractContextManager[None]:
    """In a `with` block, torch's <, <=, >, >=, ==, !=, | and & give that chip's answers.

    A call that CANN's source refuses raises AclnnError. Shapes, dtypes and autograd's checks stay
    torch's, as do calls on complex or sparse tensors. It acts on this thread's eager calls. For
    the 910, 310B and 310P it models `torch.npu.set_compile_mode(jit_compile=False)`.
    """
    return _emulating(find_chip(platform))
