"""The rules as Markdown tables, for `python -m pyascend` and the docs."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from pyascend._bindings.operand import describe
from pyascend._bindings.scalar import value_class
from pyascend._calls.messages import as_input
from pyascend._dtypes import to_numpy
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.dtypes import ALL, INPUTS, DType
from pyascend._rules.faults import Fault
from pyascend._rules.operators import BY_NAME, OPERATORS, DtypeRule, Operator, Role
from pyascend._rules.platforms import CHIPS, HOST, PLATFORMS, Platform
from pyascend._rules.resolution import Input, Kind, ResolvedDtypes, resolve_dtypes

Cells = tuple[str, ...]

_PROMOTING = [op for op in OPERATORS if op.roles.count(Role.PROMOTED) == 2]


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def short_names(dtypes: Collection[DType]) -> str:
    return " ".join(dtype.short_name for dtype in ALL if dtype in dtypes)


def _name_platforms(platforms: Sequence[Platform]) -> str:
    if set(platforms) >= set(CHIPS):
        return "all" if HOST in platforms else "every chip"
    return ", ".join(platform.name.removeprefix("Ascend") for platform in platforms)


def by_platform(header: Sequence[str], cells: Mapping[str, Mapping[Platform, Cells]]) -> str:
    """Platforms that agree on a name share a row, and names that agree everywhere share rows."""
    names_by_rows: dict[tuple[Cells, ...], list[str]] = {}
    for name, on_each in cells.items():
        groups: dict[Cells, list[Platform]] = {}
        for platform, found in on_each.items():
            groups.setdefault(found, []).append(platform)
        rows = tuple((_name_platforms(group), *found) for found, group in groups.items())
        names_by_rows.setdefault(rows, []).append(name)
    lines = [
        ["" if number else ", ".join(names), *row]
        for rows, names in names_by_rows.items()
        for number, row in enumerate(rows)
    ]
    return markdown(header, lines)


def _listed(operator: Operator, platform: Platform) -> str:
    """The dtypes of its first input that is not a mask."""
    listed = operator.input_dtypes(platform, int(operator.roles[0] is Role.MASK))
    missing = set(INPUTS).difference(listed)
    if not missing:
        return "any"
    if len(missing) < len(listed) and operator.dtype_rule is not DtypeRule.BITWISE:
        return f"any but {short_names(missing)}"
    return short_names(listed) or "none"


def support_table() -> str:
    """Which dtypes each operator takes on each platform."""
    cells = {op.name: {on: (_listed(op, on),) for on in PLATFORMS} for op in OPERATORS}
    return by_platform(["Operators", "Platforms", "Input dtypes"], cells)


def _cell(resolved: ResolvedDtypes) -> str:
    return resolved.compute.short_name if resolved.fault is Fault.NO_FAULT else "-"


def promotion_table() -> str:
    """Lt's compute dtype for two tensors, by CANN's rules."""
    tensors = {dtype.short_name: Input(dtype, Kind.TENSOR) for dtype in INPUTS}
    rows = [
        [name, *(_cell(resolve_dtypes(BY_NAME["lt"], HOST, a, b)) for b in tensors.values())]
        for name, a in tensors.items()
    ]
    return markdown(["", *tensors], rows)


def _scalar_cell(operator: Operator, platform: Platform, dtype: DType, value: float) -> str:
    tensor, scalar = describe(to_numpy(dtype), (1,), (0,), None, 0), read(value, "b", Use.COPYABLE)
    inputs = as_input(tensor), as_input(scalar)
    return _cell(resolve_dtypes(operator, platform, *inputs, value_class(scalar, tensor)))


def scalar_table(value: float) -> str:
    """The compute dtype for a tensor and this Python scalar. Dtypes that agree share a column."""
    pairs = [(op, on) for op in _PROMOTING for on in CHIPS if op.input_dtypes(on)]
    columns: dict[Cells, list[DType]] = {}
    for dtype in INPUTS:
        column = tuple(_scalar_cell(op, on, dtype, value) for op, on in pairs)
        columns.setdefault(column, []).append(dtype)
    cells: dict[str, dict[Platform, Cells]] = {}
    for (op, on), row in zip(pairs, zip(*columns, strict=True), strict=True):
        if set(row) != {"-"}:
            cells.setdefault(op.name, {})[on] = row
    return by_platform(["Operators", "Platforms", *map(short_names, columns.values())], cells)
