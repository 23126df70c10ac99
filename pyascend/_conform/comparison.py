"""Sets what a library did with a call beside the verdict, and beside pyascend's answer."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyascend._conform.cases import Case, Scalar
from pyascend._conform.library import Outcome
from pyascend._rules.entry_points import INNER_NULLPTR
from pyascend._rules.platforms import Platform
from pyascend._verdict.examination import examine
from pyascend._verdict.hazards import Effect, Hazard


def _differing(x: NDArray[Any], y: NDArray[Any]) -> NDArray[np.bool_]:
    """By their bytes, so that a true bool must be 1."""
    as_bytes = np.dtype((np.void, x.itemsize))
    differs: NDArray[np.bool_] = x.view(as_bytes) != y.view(as_bytes)
    return differs


class Expectation:
    """What the chip should do with one case."""

    def __init__(self, case: Case, chip: Platform) -> None:
        self.case = case
        written = case.out or case.self
        self.written = written._replace(storage=written.storage.copy())
        other = case.other.value if isinstance(case.other, Scalar) else case.other.view()
        name, target = case.operator.name, self.written.view()
        if case.out is None:
            self.found = examine(f"{name}_", target, other, platform=chip.name)
        else:
            self.found = examine(name, case.self.view(), other, out=target, platform=chip.name)
        if self.found.answering_call is not None:
            self.found.answering_call.run()

    def is_known_difference(self, outcome: Outcome) -> bool:
        """Whether the library gave pyascend's own status, where CANN's source has another."""
        return outcome.status == self.found.status != self.found.device_status

    def _has_written_outside(self, storage: NDArray[Any]) -> bool:
        corrected = self.written._replace(storage=storage.copy())
        corrected.view()[...] = self.written.view()
        return corrected.storage.tobytes() != self.written.storage.tobytes()

    def hazard_behind(self, outcome: Outcome) -> Hazard | None:
        """The known hazard of this call, if any, whose effect is the departure that it showed."""
        if outcome.status == INNER_NULLPTR:
            effect = Effect.INNER_ERROR
        elif outcome.has_run_failed:
            effect = Effect.FAILED_RUN
        elif outcome.storage is not None and not self._has_written_outside(outcome.storage):
            effect = Effect.OTHER_ANSWERS
        else:
            return None
        return next((hazard for hazard in self.found.hazards() if hazard.effect is effect), None)

    def _inputs_at(self, index: tuple[int, ...]) -> str:
        values = (
            operand.value
            if isinstance(operand, Scalar)
            else np.broadcast_to(operand.view(), self.written.shape)[index]
            for operand in (self.case.self, self.case.other)
        )
        return f" {self.case.operator.symbol} ".join(map(str, values))

    def _wrong_answer(self, storage: NDArray[Any]) -> str | None:
        if storage.tobytes() == self.written.storage.tobytes():
            return None
        actual, expected = self.written._replace(storage=storage).view(), self.written.view()
        wrong = np.argwhere(_differing(actual, expected))
        if not len(wrong):
            return "it wrote outside the result's elements"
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
        return None if outcome.storage is None else self._wrong_answer(outcome.storage)
