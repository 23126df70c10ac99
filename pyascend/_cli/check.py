"""The `check` command."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterator
from typing import Any

from pyascend import Verdict, verdict
from pyascend._cli import UsageError
from pyascend._cli.operands import describe_operand, parse_attribute, parse_dtype, parse_operands
from pyascend._dtypes import to_numpy
from pyascend._rules.attributes import ATTRIBUTES, Attribute, AttributeType
from pyascend._rules.entry_points import CAST, ON_CHIPS
from pyascend._rules.operators import Operator
from pyascend._rules.platforms import CHIPS
from pyascend._rules.units import AICPU
from pyascend._tables import markdown
from pyascend._verdict.examination import WHY_IT_WAITS, find_operator

_WHICH_STATUS = (
    "Go by the CANN column for what the chip does. The pyascend column says only whether pyascend\n"
    "computes the call on the CPU under that chip's rules. A refusal there does not stop the chip."
)
_METAVARS = {AttributeType.AXES: "N[,N]...", AttributeType.TOLERANCE: "X"}


def _option(attribute: Attribute) -> str:
    return f"--{attribute.name.replace('_', '-')}"


def _takers(attribute: Attribute) -> str:
    return " and ".join(operator.name for operator in ON_CHIPS if attribute in operator.attributes)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # By itself, argparse takes -1e9 and -inf for options.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)
    parser.usage = "%(prog)s [OPTION]... OP A [B [C]]"
    parser.add_argument("op", metavar="OP", help="such as lt, lt_ in place, where, nonzero or cast")
    parser.add_argument("a", metavar="A", help="the first operand, such as f16:4x2")
    # With nargs="?", argparse would not find an operand that follows an option.
    parser.add_argument("b", metavar="B", help="the second, such as 0.1").required = False
    parser.add_argument("c", metavar="C", help="the third, as for where").required = False
    parser.add_argument("--out", metavar="DTYPE", help="the result's dtype")
    for attribute in ATTRIBUTES:
        option, text = _option(attribute), f"for {_takers(attribute)}"
        if attribute.type is AttributeType.FLAG:
            parser.add_argument(option, action="store_true", default=None, help=text)
        else:
            default = "every axis" if attribute.default is None else attribute.default
            text = f"{text} (default: {default})"
            parser.add_argument(option, metavar=_METAVARS[attribute.type], help=text)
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


def _kind_of_advice(found: Verdict) -> str:
    """If the chip already runs it all on the AI Core, the advice only meets pyascend's refusal."""
    return "Optional advice" if found.device_status == 0 and not found.uses_aicpu else "Advice"


def _remarks(verdicts: list[Verdict]) -> Iterator[str]:
    """The notes and then the advice, each once for all the chips that share it."""
    chips_by_remark: dict[tuple[str, str], list[str]] = {}
    remarks = [("Notes", note, found) for found in verdicts for note in found.notes]
    remarks += [(_kind_of_advice(found), found.advice, found) for found in verdicts if found.advice]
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


def _keywords(operator: Operator, arguments: argparse.Namespace) -> dict[str, Any]:
    """For `verdict`, from the options that were given."""
    keywords: dict[str, Any] = {}
    for attribute in ATTRIBUTES:
        if (text := getattr(arguments, attribute.name)) is None:
            continue
        if attribute not in operator.attributes:
            raise UsageError(f"{_option(attribute)} is only for {_takers(attribute)}")
        keywords[attribute.name] = parse_attribute(attribute, text)
    if arguments.out is not None:
        keywords["dtype"] = to_numpy(parse_dtype(arguments.out))
    elif operator is CAST:
        raise UsageError("cast needs --out, the dtype to cast to")
    return keywords


def check(arguments: argparse.Namespace) -> int:
    """Say what each chip would do with a call: its status, compute dtype, unit and stages.

    An operand is a number, or a tensor's dtype with an optional shape: f16, float16:4x2, i64:0d.
    A scalar of another dtype than Python's is written as f16=0.1. The facts come from CANN's
    published source, and have not been compared on an NPU.
    """
    op = arguments.op.lower()
    texts = [text for text in (arguments.a, arguments.b, arguments.c) if text is not None]
    chips = arguments.platform or [chip.name for chip in CHIPS]
    try:
        operator = find_operator(op)
        operands, keywords = parse_operands(operator, texts), _keywords(operator, arguments)
        verdicts = [verdict(op, *operands, platform=chip, **keywords) for chip in chips]
    except ValueError as error:  # an unknown operator or chip
        raise UsageError(str(error)) from None
    if arguments.json:
        print(json.dumps([_as_json(found) for found in verdicts], indent=2))
        return 0
    into = f" into {keywords.pop('dtype')}" if "dtype" in keywords else ""
    shown = [*map(describe_operand, operands), *(f"{key}={v}" for key, v in keywords.items())]
    print(f"{op}({', '.join(shown)}){into}\n")
    header = ["Chip", "CANN", "pyascend", "Compute", "Unit", "Stages"]
    print(markdown(header, [_row(found) for found in verdicts]))
    if any(found.device_status not in (found.status, None) for found in verdicts):
        print(f"\n{_WHICH_STATUS}")
    if any(found.waits for found in verdicts):
        print(f"\nOn a chip that takes the call, {WHY_IT_WAITS}.")
    if remarks := "\n".join(_remarks(verdicts)):
        print(f"\n{remarks}")
    return 0
