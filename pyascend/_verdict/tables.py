"""The facts from CANN's source as Markdown tables, for the docs."""

from __future__ import annotations

from pyascend._rules.dtypes import DType
from pyascend._rules.entry_points import ANY, EntryPoint, entry_points
from pyascend._rules.operators import COMMON
from pyascend._rules.platforms import CHIPS
from pyascend._rules.units import CASTS, KERNELS
from pyascend._tables import Cells, by_platform, markdown, short_names


def kernel_table() -> str:
    """The compute dtypes for which each operator runs on the AICPU, if there are any."""
    rows = []
    for op, kernel in KERNELS.items():
        old = (
            kernel.old if kernel.ascend310p is None else f"{kernel.old} (310P: {kernel.ascend310p})"
        )
        lists = (old, kernel.a2, kernel.a950)
        if any(lists):
            rows.append([op, kernel.name, *(listed or "none" for listed in lists)])
    return markdown(["Operator", "Kernel", "On old chips", "On A2", "On the 950"], rows)


def cast_table() -> str:
    """The casts that run on the AI Core."""
    rows = []
    for source, targets in CASTS.items():
        old = targets.old
        if targets.ascend310p_adds:
            old = f"{old} (310P adds {targets.ascend310p_adds})".strip()
        rows.append([source, old, targets.a2_adds, targets.a950_adds])
    return markdown(["From", "To, on old chips", "A2 adds", "950 adds to A2's"], rows)


def _cell(allowed: frozenset[DType] | None) -> str:
    if allowed is None:
        return "the first input's"
    if allowed == ANY:
        return "any"
    if len(ANY - allowed) == 1:
        return f"not {short_names(ANY - allowed)}"
    if allowed.issuperset(COMMON):
        return f"common {short_names(allowed.difference(COMMON))}".strip()
    return short_names(allowed)


def _entry_cells(entry: EntryPoint) -> Cells:
    inputs = [_cell(allowed) for allowed in entry.inputs]
    listed = inputs[0] if len(set(inputs)) == 1 else "; ".join(inputs)
    return listed, _cell(entry.compute), _cell(entry.out), entry.bool_as.short_name


def entry_point_table() -> str:
    """The dtypes that each entry point checks."""
    cells = {
        name: {chip: _entry_cells(entry_points(chip)[name]) for chip in CHIPS}
        for name in entry_points(CHIPS[0])
    }
    return by_platform(["Entry points", "Chips", "Inputs", "Compute", "`out`", "Bool as"], cells)
