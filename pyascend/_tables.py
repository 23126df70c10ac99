"""The rules as Markdown tables, for `python -m pyascend` and the docs."""

from __future__ import annotations

from collections.abc import Sequence

from pyascend._bindings.operand import describe
from pyascend._bindings.scalar import value_class
from pyascend._calls.messages import as_input
from pyascend._dtypes import to_numpy
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules import ascendc
from pyascend._rules.dtypes import INPUTS, DType
from pyascend._rules.faults import Fault
from pyascend._rules.operators import BY_NAME, OPERATORS, Operator, Role
from pyascend._rules.platforms import PLATFORMS, Platform
from pyascend._rules.resolution import Input, Kind, ResolvedDtypes, ScalarRule, resolve_dtypes

_HEADINGS = [dtype.short_name for dtype in INPUTS]
_PROMOTING = [op for op in OPERATORS if op.roles.count(Role.PROMOTED) == 2]


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _listed(operator: Operator, platform: Platform) -> tuple[DType, ...]:
    """For its first input that is no mask."""
    return operator.input_dtypes(platform, int(operator.roles[0] is Role.MASK))


def support_table() -> str:
    """Which dtypes each operator takes on each platform."""
    rows = []
    for platform in PLATFORMS:
        taken = {op.cann_name: _listed(op, platform) for op in OPERATORS}
        ors = ascendc.BY_NAME["Ors"].dtypes_on(platform)
        taken["Ors, Ands (count)"] = ors.in_form(masked=False)
        taken["Ors, Ands (mask)"] = ors.in_form(masked=True)
        groups: dict[str, list[str]] = {}
        for name, dtypes in taken.items():
            if dtypes:
                groups.setdefault(" ".join(d.short_name for d in dtypes), []).append(name)
        for number, (listed, names) in enumerate(groups.items()):
            rows.append([platform.name if number == 0 else "", ", ".join(names), listed])
    return markdown(["Platform", "Operators", "Input dtypes"], rows)


def _cell(resolved: ResolvedDtypes) -> str:
    if resolved.fault is not Fault.NO_FAULT:
        return "-"
    if resolved.scalar_rule is ScalarRule.BY_VALUE:
        return "exact"
    return resolved.compute.short_name


def promotion_table(platform: Platform, kind: Kind) -> str:
    """Lt's compute dtype: a tensor down the side, and an operand of `kind` along the top."""
    rows = []
    for dtype in INPUTS:
        tensor, others = Input(dtype, Kind.TENSOR), (Input(other, kind) for other in INPUTS)
        cells = (_cell(resolve_dtypes(BY_NAME["lt"], platform, tensor, b)) for b in others)
        rows.append([dtype.short_name, *cells])
    return markdown(["", *_HEADINGS], rows)


def _scalar_cell(operator: Operator, platform: Platform, dtype: DType, value: float) -> str:
    tensor, scalar = describe(to_numpy(dtype), (1,), (0,), None, 0), read(value, "b", Use.COPYABLE)
    inputs = as_input(tensor), as_input(scalar)
    return _cell(resolve_dtypes(operator, platform, *inputs, value_class(scalar, tensor)))


def scalar_table(platforms: Sequence[Platform], value: float) -> str:
    """Each promoting operator's compute dtype for a tensor of each dtype and this Python scalar."""
    rows = []
    for platform in platforms:
        groups: dict[tuple[str, ...], list[str]] = {}
        for operator in _PROMOTING:
            cells = tuple(_scalar_cell(operator, platform, dtype, value) for dtype in INPUTS)
            if set(cells) != {"-"}:
                groups.setdefault(cells, []).append(operator.cann_name)
        rows += [[platform.name, ", ".join(names), *cells] for cells, names in groups.items()]
    return markdown(["Platform", "Operators", *_HEADINGS], rows)
