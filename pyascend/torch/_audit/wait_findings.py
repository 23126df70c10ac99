"""Reports the calls that make the host wait, each with the rewrite that suits its use."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from pyascend._report.events import Occurrence, Sighting
from pyascend._rules.platforms import Platform
from pyascend.torch._audit import rewrites
from pyascend.torch._audit.frames import calling_frame, place_of
from pyascend.torch._audit.history import History
from pyascend.torch._audit.npu_call import has_data, size_of
from pyascend.torch._audit.recorder import Line, Recorder
from pyascend.torch._audit.rewrites import Indexed
from pyascend.torch._audit.waits import Wait

Remedy = Callable[[Platform], str]  # words a rewrite for that chip, or says why there is none


def _find_remedy(wait: Wait, line: Line, history: History) -> tuple[str, Remedy]:
    """With a name for the call's form, as each form of a line is worded once."""
    index, values = wait.indexing, wait.values
    if line.forward is not None and line.forward.is_builtin:
        return "", lambda chip: "It must wait, as this is torch's own derivative."
    if index is None or values is None or not index.can_be_rewritten:
        return "", lambda chip: wait.remedy
    dtype = index.a.dtype
    if values.dtype != dtype:  # which `where` would promote
        return "other dtype", lambda chip: "The line must wait until value has the dtype of a."
    if values.ndim == 0 and history.is_literal(values, line.frame):
        number = values.item() if has_data(values) else 0
        form = f"{dtype} {number if math.isinf(number) else 'scalar'}"
        return form, partial(rewrites.for_scalar, index, number)
    source = history.selection_that_gave(values)
    if source is not None and source.indexed == Indexed.of(index):
        return f"{dtype} copy", partial(rewrites.for_copy, source.indexed)
    return f"{dtype} of rank {values.ndim}", partial(rewrites.for_tensor, index, values)


def _word(wait: Wait, remedy: Remedy, chip: Platform) -> list[str]:
    return [f"{wait}: {wait.cause}, so the host waits, and graph capture fails.", remedy(chip)]


def report_wait(
    recorder: Recorder, wait: Wait, line: Line, chips: tuple[Platform, ...], history: History
) -> None:
    sighting = line.sighting(wait.op, size_of(wait.tensor))
    form, remedy = _find_remedy(wait, line, history)
    for chip in chips:
        occurrence = Occurrence("waits", chip.name, sighting, f"{wait} {form}")
        recorder.finding(occurrence, partial(_word, wait, remedy, chip))


def advise_on_sum(
    recorder: Recorder, indexed: Indexed, sighting: Sighting, chips: tuple[Platform, ...]
) -> None:
    """The result of `a[mask]` is being summed. On another line it would have other uses too."""
    if sighting.site.place == place_of(calling_frame()):
        for chip in chips:
            occurrence = Occurrence("waits", chip.name, sighting, "sum", calls=0)
            recorder.finding(occurrence, partial(rewrites.for_sum, indexed, chip))
