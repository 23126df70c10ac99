"""Say what each chip would do with a call: its status, compute dtype, unit and stages.

An operand is a number, or a tensor's dtype with an optional shape: f16, float16:4x2, i64:0d.
A scalar of another dtype than Python's is written as f16=0.1. The facts come from CANN's
published source, and have not been compared on an NPU.
"""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterator
from typing import Any

from pyascend import Verdict, verdict
from pyascend._cli import UsageError
from pyascend._cli.operands import describe_operand, parse_dtype, parse_operands
from pyascend._dtypes import to_numpy
from pyascend._rules.platforms import CHIPS
from pyascend._rules.units import AICPU
from pyascend._tables import markdown


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # By itself, argparse takes -1e9 and -inf for options.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)
    parser.add_argument("op", metavar="OP", help="such as lt, or lt_ in place")
    parser.add_argument("a", metavar="A", help="such as f16:4x2")
    parser.add_argument("b", metavar="B", help="such as 0.1")
    parser.add_argument("--out", metavar="DTYPE", help="the result's dtype")
    parser.add_argument(
        "--platform", action="append", metavar="P", help="a chip; repeatable (default: all)"
    )
    parser.add_argument("--json", action="store_true", help="list the verdicts' fields as JSON")


def _as_json(found: Verdict) -> dict[str, Any]:
    return found._asdict() | {
        "compute_dtype": None if found.compute_dtype is None else found.compute_dtype.name,
        "stages": [{"name": stage.name, "unit": stage.unit} for stage in found.stages],
    }


def _row(found: Verdict) -> list[str]:
    stages = (s.name + (" (AICPU)" if s.unit == AICPU else "") for s in found.stages)
    statuses = {0: "ok", None: "not modelled"}
    return [
        found.platform,
        statuses.get(found.device_status, f"refused {found.device_status}"),
        statuses.get(found.status, f"refused {found.status}"),
        "-" if found.compute_dtype is None else found.compute_dtype.name,
        found.unit or "-",
        ", ".join(stages) or "-",
    ]


def _remarks(verdicts: list[Verdict]) -> Iterator[str]:
    """The notes and then the advice, each once for all the chips that share it."""
    chips_by_remark: dict[tuple[str, str], list[str]] = {}
    remarks = [("Notes", note, found) for found in verdicts for note in found.notes]
    remarks += [("Advice", found.advice, found) for found in verdicts if found.advice]
    for kind, text, found in remarks:
        shared = re.sub(rf"\b{found.platform}\b", "this chip", text)
        chips_by_remark.setdefault((kind, shared), []).append(found.platform)
    previous = None
    for (kind, text), chips in chips_by_remark.items():
        heading = f"{kind}:" if len(chips) == len(verdicts) else f"{kind} for {', '.join(chips)}:"
        if heading != previous:
            yield heading
        yield f"  {text}"
        previous = heading


def run(arguments: argparse.Namespace) -> int:
    op = arguments.op.lower()
    a, b = parse_operands(arguments.a, arguments.b)
    dtype = None if arguments.out is None else to_numpy(parse_dtype(arguments.out))
    chips = arguments.platform or [chip.name for chip in CHIPS]
    try:
        verdicts = [verdict(op, a, b, dtype=dtype, platform=chip) for chip in chips]
    except ValueError as error:  # an unknown operator or chip
        raise UsageError(str(error)) from None
    if arguments.json:
        print(json.dumps([_as_json(found) for found in verdicts], indent=2))
        return 0
    into = "" if dtype is None else f" into {dtype}"
    print(f"{op}({describe_operand(a)}, {describe_operand(b)}){into}\n")
    header = ["Chip", "CANN", "pyascend", "Compute", "Unit", "Stages"]
    print(markdown(header, [_row(found) for found in verdicts]))
    if remarks := "\n".join(_remarks(verdicts)):
        print(f"\n{remarks}")
    return 0
