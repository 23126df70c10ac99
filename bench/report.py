"""Turns pytest-benchmark's results into Markdown tables and a chart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pyascend
from pyascend._settings import cpu_name
from pyascend._tables import markdown

Row = dict[str, float]
Table = dict[str, Row]
EXTRA = "extra memory, KiB"
CLOSEST_RACES = 5
RACES = {"peers": "Comparisons", "masks": "Using a mask", "filters": "Filtering by a mask"}
BRIEF_TABLES = ("front ends", "ascendc", "c", "torch")


def read_tables(benchmarks: list[dict[str, Any]]) -> dict[str, Table]:
    """Each cell is its best turn, in microseconds, unless the benchmark gave its own values."""
    tables: dict[str, Table] = defaultdict(lambda: defaultdict(dict))
    for result in benchmarks:
        info = result["extra_info"]
        row, value = tables[info["table"]][info["row"]], result["stats"]["min"] * 1e6
        if column := info.get("column"):
            row[column] = min(value, row.get(column, value))
        row.update(info.get("values", {}))
    return tables


def lead(row: Row) -> float:
    rivals = [time for column, time in row.items() if column not in ("pyascend", EXTRA)]
    return min(rivals) / row["pyascend"]


def slowest_over_lt(row: Row) -> float:
    return max(time for column, time in row.items() if column != "NumPy") / row["lt"]


def slow_down(row: Row) -> float:
    return row["with"] / row["without"]


def by_kind(peers: Table) -> dict[str, list[float]]:
    leads = defaultdict(list)
    for name, row in peers.items():
        leads[name.partition(": ")[0]].append(lead(row))
    return leads


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}" if 0 < value < 10 else f"{value:.0f}"


def render(heading: str, table: Table, **ratios: Any) -> str:
    columns = sorted(max(table.values(), key=len), key=lambda column: column == EXTRA)
    rows = [
        [name, *(figure(row.get(c)) for c in columns), *(figure(f(row)) for f in ratios.values())]
        for name, row in table.items()
    ]
    return markdown([heading, *columns, *(name.replace("_", " ") for name in ratios)], rows)


def summary(leads: Iterable[float]) -> Row:
    ordered = sorted(leads)
    return {"mean lead": geometric_mean(ordered), "least": ordered[0], "most": ordered[-1]}


def mean_leads(table: Table) -> Row:
    columns = [column for column in max(table.values(), key=len) if column.startswith("lead")]
    return {c: geometric_mean(row[c] for row in table.values() if c in row) for c in columns}


def setup() -> str:
    wanted = ("numpy", "torch", "onnxruntime", "jax")
    installed = {d.name.lower(): d.version for d in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in wanted if name in installed)
    machine = f"{cpu_name()}, {pyascend.get_isa()}, {pyascend.get_num_threads()} threads"
    return f"{machine}; pyascend {pyascend.__version__}, {versions}."


def mean_and_least(programs: Table) -> str:
    leads = [lead(row) for row in programs.values()]
    return f"mean {geometric_mean(leads):.2f}x, least {min(leads):.2f}x"


def races(title: str, table: Table, brief: bool) -> Iterator[str]:
    kinds = {kind: summary(leads) for kind, leads in by_kind(table).items()}
    kinds[f"**all {len(table)}**"] = summary(map(lead, table.values()))
    yield f"### {title}: lead over the fastest peer"
    yield render("kind", kinds)
    if brief:
        closest = sorted(table, key=lambda name: lead(table[name]))[:CLOSEST_RACES]
        table = {name: table[name] for name in closest}
    yield render("the closest races, in µs" if brief else "workload, in µs", table, lead=lead)


def sections(tables: dict[str, Table], brief: bool) -> Iterator[str]:
    """A brief report, for the manual, has only the figures that a user would decide by."""
    yield setup()
    if programs := tables.get("programs"):
        yield f"### Whole programs under accelerate(): {mean_and_least(programs)}"
        yield render("program, in ms", programs, lead=lead)
    for name, title in RACES.items():
        if name in tables:
            yield from races(title, tables[name], brief)
    if program := tables.get("in program"):
        yield "### One comparison inside a program"
        yield render("workload", program | {"**mean**": mean_leads(program)})
    if planner := tables.get("planner"):
        ratios = sorted(row["chosen"] / row["best"] for row in planner.values())
        yield "### The planner"
        yield (
            f"Over {len(ratios)} random layouts, the chosen plan takes "
            f"{geometric_mean(ratios):.2f} times as long as the best draft, "
            f"and at worst {ratios[-1]:.2f} times."
        )
    for name, title, heading, ratios in [
        ("operators", "Each comparison, in µs", "workload", {"slowest_over_lt": slowest_over_lt}),
        ("front ends", "aclnn and torch tensors, in µs", "call; rival", {"lead": lead}),
        ("ascendc", "Ascend C instructions, in µs", "call; rival", {"lead": lead}),
        ("c", "The C interface, in µs", "call; rival", {"lead": lead}),
        ("torch", "pyascend.torch, in µs", "call", {"slow-down": slow_down}),
        ("verdict", "A verdict, in µs", "call, on Ascend910B", {}),
        ("growth", "From 1M to 100M elements, in µs", "workload", {"lead": lead}),
        ("hand-over", "Sharing a call, in µs", "the worker; f32 elements", {}),
        ("threads", "All threads over one thread, median times", "f32 elements", {}),
    ]:
        if name in tables and (name in BRIEF_TABLES or not brief):
            yield f"### {title}"
            yield render(heading, tables[name], **ratios)


def draw(programs: Table, path: Path) -> None:
    from matplotlib.figure import Figure

    leads = {name: lead(row) for name, row in sorted(programs.items(), key=lambda p: lead(p[1]))}
    chart = Figure(figsize=(8, 1.2 + 0.3 * len(leads)), layout="constrained")
    axes = chart.subplots()
    bars = axes.barh(list(leads), list(leads.values()), height=0.6, color="#6baed6")
    axes.bar_label(bars, fmt="%.1fx", padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.margins(x=0.08)
    axes.set_xlabel("Speed over plain torch. The line is no change.")
    chart.suptitle(f"Unchanged torch programs under accelerate(): {mean_and_least(programs)}")
    chart.savefig(path, dpi=110)
