"""Sets what a library did with a call beside the verdict, and beside pyascend's answer."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyascend._bindings.call import CheckedCall
from pyascend._conform.cases import Case, Scalar
from pyascend._conform.library import Outcome
from pyascend._rules.constants import aclnnStatus
from pyascend._rules.operators import ShapeRule
from pyascend._rules.platforms import Platform
from pyascend._verdict.examination import examine
from pyascend._verdict.hazards import Effect, Hazard


def _differing(x: NDArray[Any], y: NDArray[Any]) -> NDArray[np.bool_]:
    """By their bytes, so that a true bool must be 1. But a cast may give any NaN for a NaN."""
    as_bytes = np.dtype((np.void, x.itemsize))
    with np.errstate(invalid="ignore"):
        are_nan = (x != x) & (y != y)
    differs: NDArray[np.bool_] = (x.view(as_bytes) != y.view(as_bytes)) & ~are_nan
    return differs


class Expectation:
    """What the chip should do with one case."""

    def __init__(self, case: Case, chip: Platform) -> None:
        self.case = case
        self.written = case.written._replace(storage=case.written.storage.copy())
        name, target = case.form.operator.name, self.written.view()
        inputs = [x.value if isinstance(x, Scalar) else x.view() for x in case.inputs]
        named: dict[str, Any] = {
            attribute.name: None if value == () else value
            for attribute, value in zip(case.form.operator.attributes, case.attributes, strict=True)
        }
        if case.out is None:
            name, inputs[0] = f"{name}_", target
        elif case.compacts:  # no one-call function takes such an `out`
            named["dtype"] = target.dtype
        else:
            named["out"] = target
        self.found = examine(name, *inputs, platform=chip.name, **named)
        self.result = self.written  # the part of it that has a known value
        if self.found.answering_call is not None:
            self._answer(self.found.answering_call.counted())

    def _answer(self, call: CheckedCall) -> None:
        if not self.case.compacts:
            call.run()
        elif not call.is_empty:  # for which CANN leaves `out` as it is
            values = call.allocate()
            call.run()
            self.result = self.written.with_dense_shape(call.shape)
            self.result.view()[...] = values

    def is_known_difference(self, outcome: Outcome) -> bool:
        """Whether the library gave pyascend's own status, where CANN's source has another."""
        return outcome.status == self.found.status != self.found.device_status

    def _has_written_outside(self, storage: NDArray[Any]) -> bool:
        corrected = self.written._replace(storage=storage.copy())
        corrected.view()[...] = self.written.view()
        return corrected.storage.tobytes() != self.written.storage.tobytes()

    def hazard_behind(self, outcome: Outcome) -> Hazard | None:
        """The known hazard of this call, if any, whose effect is the departure that it showed."""
        if outcome.has_run_failed or 0 <= outcome.status - aclnnStatus.ACLNN_ERR_INNER < 1000:
            effect = Effect.FAILURE
        elif outcome.storage is not None and not self._has_written_outside(outcome.storage):
            effect = Effect.OTHER_ANSWERS
        else:
            return None
        return next((hazard for hazard in self.found.hazards() if hazard.effect is effect), None)

    def _inputs_at(self, index: tuple[int, ...]) -> str:
        """The formula, with the values that gave that result."""
        if self.case.form.operator.shape_rule is not ShapeRule.BROADCAST:
            return "it"
        values = (
            operand.value
            if isinstance(operand, Scalar)
            else np.broadcast_to(operand.view(), self.written.shape)[index]
            for operand in self.case.inputs
        )
        return self.case.form.operator.formula.format(*map(str, values))

    def _wrong_answer(self, storage: NDArray[Any]) -> str | None:
        if storage.tobytes() == self.written.storage.tobytes():
            return None
        if self._has_written_outside(storage):
            return "it wrote outside the result's elements"
        if self.found.answering_call is None:  # pyascend does not compute it
            return None
        actual, expected = self.result._replace(storage=storage).view(), self.result.view()
        wrong = np.argwhere(_differing(actual, expected))
        if not len(wrong):
            return None
        index = tuple(wrong[0].tolist())
        return (
            f"{len(wrong)} of {expected.size} results differ: at {index}, "
            f"{self._inputs_at(index)} gave {actual[index]}, not {expected[index]}"
        )

    def departure(self, outcome: Outcome) -> str | None:
        """How the outcome departs from this, if it does."""
        said = f" ({outcome.message})" if outcome.message else ""
        if outcome.failure:
            return outcome.failure + said
        if outcome.status not in (self.found.device_status, self.found.status):
            return f"status {outcome.status}, not {self.found.device_status}{said}"
        if self.found.answering_call is not None and outcome.shape not in (None, self.result.shape):
            return f"it gave out the shape {outcome.shape}, not {self.result.shape}"
        return None if outcome.storage is None else self._wrong_answer(outcome.storage)
