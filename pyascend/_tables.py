"""The rules as Markdown tables, for `python -m pyascend` and the docs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyascend import _vector_rules
from pyascend._dtypes import BF16, BOOL, INPUTS, U8, DType
from pyascend._errors import Refusal
from pyascend._operators import OPERATORS, Operator
from pyascend._platforms import PLATFORMS, Platform
from pyascend._promotion import Kind, ScalarRule, Side
from pyascend._rules import judge


def short_name(dtype: DType) -> str:
    return {BOOL: "bool", BF16: "bf16"}.get(dtype, f"{dtype.kind}{8 * dtype.itemsize}")


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def support_table() -> str:
    """Which dtypes each operator takes on each platform."""
    rows = []
    for platform in PLATFORMS:
        taken = {op.cann_name: op.input_dtypes(platform) for op in OPERATORS}
        taken["Ors, Ands (count)"] = _vector_rules.dtypes(platform, masked=False)
        taken["Ors, Ands (mask)"] = _vector_rules.dtypes(platform, masked=True)
        groups: dict[str, list[str]] = {}
        for name, dtypes in taken.items():
            if dtypes:
                groups.setdefault(" ".join(map(short_name, dtypes)), []).append(name)
        for number, (listed, names) in enumerate(groups.items()):
            rows.append([platform.name if number == 0 else "", ", ".join(names), listed])
    return markdown(["Platform", "Operators", "Input dtypes"], rows)


def compute_cell(operator: Operator, platform: Platform, tensor: DType, other: Side) -> str:
    try:
        ruling = judge(operator, platform, Side("a", tensor, Kind.TENSOR, None), other, None)
    except Refusal:
        return "-"
    assert ruling.compute is not None
    if ruling.scalar_rule is ScalarRule.BY_VALUE:
        return "exact"
    return short_name(U8 if ruling.compute == BOOL and operator.compares else ruling.compute)


def promotion_table(platform: Platform, kind: Kind) -> str:
    """Lt's compute dtype: a tensor down the side, and an operand of `kind` along the top."""
    others = [Side("b", dtype, kind, None) for dtype in INPUTS]
    rows = [
        [short_name(tensor), *(compute_cell(OPERATORS[0], platform, tensor, b) for b in others)]
        for tensor in INPUTS
    ]
    return markdown(["", *map(short_name, INPUTS)], rows)


def scalar_table(platforms: Sequence[Platform], value: int | float) -> str:
    """Every operator's compute dtype for a tensor of each dtype and this Python scalar."""
    scalar = np.asarray(value)[()]
    other = Side("b", scalar.dtype, Kind.SCALAR, scalar)
    rows = []
    for platform in platforms:
        groups: dict[tuple[str, ...], list[str]] = {}
        for operator in OPERATORS:
            cells = tuple(compute_cell(operator, platform, tensor, other) for tensor in INPUTS)
            if set(cells) != {"-"}:
                groups.setdefault(cells, []).append(operator.cann_name)
        rows += [[platform.name, ", ".join(names), *cells] for cells, names in groups.items()]
    return markdown(["Platform", "Operators", *map(short_name, INPUTS)], rows)
