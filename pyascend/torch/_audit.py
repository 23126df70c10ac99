"""Watches a program's comparisons and bitwise operators, and holds each against some chips."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from types import FrameType

import torch
from torch.utils._python_dispatch import _disable_current_modes

from pyascend._rules.platforms import Platform
from pyascend._verdict.examination import Examination
from pyascend._verdict.stages import any_on_aicpu
from pyascend.torch import _messages
from pyascend.torch._aten import AtenCall
from pyascend.torch._chip import chip_answers, examine_call, find_chip, why_refused
from pyascend.torch._interceptor import Interceptor
from pyascend.torch._report import Report, Site
from pyascend.torch._stance import COMPILES_UNDER_MODES, eager_kernels

_DEFAULT_CHIPS = ("Ascend910B", "Ascend950")
# The code that torch generates has no module, but a file name that starts with one of these.
_GENERATED_CODE = ("<eval_with_key>", os.path.dirname(torch.__file__) + os.sep)


def _is_library_code(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("torch", "pyascend") or frame.f_code.co_filename.startswith(_GENERATED_CODE)


def _site_of(call: AtenCall) -> Site:
    frame = sys._getframe()
    while frame.f_back is not None and _is_library_code(frame):
        frame = frame.f_back
    return Site(frame.f_code.co_filename, frame.f_lineno, call.operator.name)


def _with_inputs_copied(call: AtenCall) -> AtenCall:
    a, b = (x.clone() if isinstance(x, torch.Tensor) else x for x in (call.a, call.b))
    return call._replace(a=a, b=b)


class _Auditor(Interceptor):
    def __init__(self, chips: tuple[Platform, ...], report: Report) -> None:
        super().__init__()
        self.chips, self.report = chips, report

    def intercept(self, call: AtenCall, run_in_torch: Callable[[], torch.Tensor]) -> torch.Tensor:
        site = _site_of(call)
        with _disable_current_modes():  # other modes must not see the audit's own work
            accepted = self._check_verdicts(call, site)
            if accepted and not call.has_data:
                self.report._calls_without_data += 1
                accepted = []
            if accepted and call.out is not None:  # the call may overwrite them
                call = _with_inputs_copied(call)
        result = run_in_torch()
        with _disable_current_modes():
            for examination in accepted:
                self._check_answers(call, site, examination, result)
        return result

    def _check_verdicts(self, call: AtenCall, site: Site) -> list[Examination]:
        """Returns the examinations by those chips that take the call."""
        self.report.calls += 1
        if not call.is_modelled:
            self.report.unchecked_calls += 1
            return []
        if call.shape() is None:
            return []
        accepted = []
        for chip in self.chips:
            examination = examine_call(call, chip)
            add = partial(self.report._add, chip.name, site)
            if (refusal := why_refused(call, examination)) is not None:
                add("refused", partial(_messages.word_refused, call, examination, refusal))
                continue
            if any_on_aicpu(examination.stages):
                add("aicpu", partial(_messages.word_aicpu, call, examination))
            if examination.is_unlisted:
                add("unlisted", partial(_messages.word_unlisted, call, examination))
            accepted.append(examination)
        return accepted

    def _check_answers(
        self, call: AtenCall, site: Site, examination: Examination, result: torch.Tensor
    ) -> None:
        chip = examination.call.chip
        answers = chip_answers(call, chip)
        if not torch.equal(result, answers):
            word = partial(_messages.word_differs, call, examination, result, answers)
            elements = int((result != answers).count_nonzero())
            self.report._add(chip.name, site, "differs", word, elements)


@contextmanager
def _auditing(chips: tuple[Platform, ...]) -> Iterator[Report]:
    report = Report(chips)
    with nullcontext() if COMPILES_UNDER_MODES else eager_kernels, _Auditor(chips, report):
        yield report


def audit(*platforms: str) -> AbstractContextManager[Report]:
    """In a `with` block, checks torch's <, <=, >, >=, ==, !=, | and & against these chips.

    The chips are Ascend910B and Ascend950 unless you name others. The block gives a Report, and
    the program runs as it would without. Only this thread's eager calls are seen. Tensors on the
    meta device get every check but the one for answers that differ.
    """
    return _auditing(tuple(dict.fromkeys(map(find_chip, platforms or _DEFAULT_CHIPS))))
