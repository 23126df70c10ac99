"""The facts from CANN's source as Markdown tables, for the docs."""

from __future__ import annotations

from collections.abc import Collection

from pyascend._rules import dtypes
from pyascend._rules.dtypes import DType
from pyascend._rules.entry_points import ANY, entry_points
from pyascend._rules.operators import COMMON
from pyascend._rules.platforms import CHIPS
from pyascend._rules.units import CASTS, KERNELS
from pyascend._tables import markdown


def kernel_table() -> str:
    """The compute dtypes for which each operator runs on the AICPU."""
    rows = []
    for op, kernel in KERNELS.items():
        name = kernel.name + (f"; {kernel.name_for_bool} for bool" if kernel.name_for_bool else "")
        lists = (listed or "none" for listed in (kernel.old, kernel.a2, kernel.a950))
        rows.append([op, name, *lists])
    return markdown(["Operator", "Kernel", "old", "A2", "950"], rows)


def cast_table() -> str:
    """The casts that run on the AI Core."""
    rows = []
    for source, targets in CASTS.items():
        old = targets.old
        if targets.ascend310p_adds:
            old = f"{old} (310P adds {targets.ascend310p_adds})".strip()
        rows.append([source, old, targets.a2_adds, targets.a950_adds])
    return markdown(["From", "To, on old chips", "A2 adds", "950 adds to A2's"], rows)


def _short_names(listed: Collection[DType]) -> str:
    return " ".join(dtype.short_name for dtype in dtypes.ALL if dtype in listed)


def _cell(allowed: frozenset[DType] | None) -> str:
    if allowed is None:
        return "the first input's"
    if allowed == ANY:
        return "any"
    if len(ANY - allowed) == 1:
        return f"not {_short_names(ANY - allowed)}"
    if allowed.issuperset(COMMON):
        return f"C {_short_names(allowed.difference(COMMON))}".strip()
    return _short_names(allowed)


def entry_point_table() -> str:
    """The dtypes that each entry point checks. Chips that agree share a row."""
    rows = []
    for name in entry_points(CHIPS[0]):
        groups: dict[tuple[str, str, str, str], list[str]] = {}
        for chip in CHIPS:
            entry = entry_points(chip)[name]
            inputs = [_cell(allowed) for allowed in entry.inputs]
            listed = inputs[0] if len(set(inputs)) == 1 else "; ".join(inputs)
            cells = (listed, _cell(entry.compute), _cell(entry.out), entry.bool_as.short_name)
            groups.setdefault(cells, []).append(chip.name.removeprefix("Ascend"))
        for number, (cells, chips) in enumerate(groups.items()):
            shared_by = "all" if len(chips) == len(CHIPS) else ", ".join(chips)
            rows.append([name if number == 0 else "", shared_by, *cells])
    return markdown(["Entry point", "Chips", "Inputs, in order", "compute", "out", "bool as"], rows)
