"""Writes rule_table.h: every answer of `resolve_dtypes`, as the constants that the core reads.

Few answers differ, so the table is an index into a list of those.
"""

import sys
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from tables import NOTICE, dtypes, operators, platforms, promotion, resolution

Rule = tuple[resolution.ResolvedDtypes, ...]  # one for each class of a scalar's value

INPUTS = [resolution.Input(dtype, kind) for kind in resolution.Kind for dtype in dtypes.DType]

STRUCTS = """
typedef struct { uint8_t fault, culprit, compute, result, scalar_rule; } ResolvedDtypes;
typedef struct { uint8_t depends_on_value; ResolvedDtypes by_value[VALUE_CLASS_COUNT]; } Rule;
typedef struct { uint8_t operation, swaps_operands; } OperatorRow;
"""


def rule_for(
    operator: operators.Operator,
    platform: platforms.Platform,
    a: resolution.Input,
    b: resolution.Input,
) -> Rule:
    if resolution.lone_scalar(a, b) is None:
        return (resolution.resolve_dtypes(operator, platform, a, b),) * len(promotion.ValueClass)
    return tuple(
        resolution.resolve_dtypes(operator, platform, a, b, value) for value in promotion.ValueClass
    )


def braced(items: Iterable[int | str]) -> str:
    return "{" + ",".join(item if isinstance(item, str) else str(int(item)) for item in items) + "}"


def header() -> str:
    numbers: dict[Rule, int] = {}
    index = []
    for platform, operator, a in product(platforms.PLATFORMS, operators.OPERATORS, INPUTS):
        rules = (rule_for(operator, platform, a, b) for b in INPUTS)
        index.append(",".join(str(numbers.setdefault(rule, len(numbers))) for rule in rules))
    if len(numbers) > 256:
        raise OverflowError("RULE_INDEX needs entries wider than a byte")
    rows = (braced([len(set(rule)) > 1, braced(map(braced, rule))]) for rule in numbers)
    operator_rows = (braced([op.operation, op.swaps_operands]) for op in operators.OPERATORS)
    out_dtypes = (sum(1 << d for d in p.available(dtypes.ALL)) for p in platforms.PLATFORMS)
    lines = [
        f"/* {NOTICE} */",
        "#include <stdint.h>",
        '#include "codes.h"',
        STRUCTS,
        f"static const OperatorRow OPERATOR_ROWS[] = {braced(operator_rows)};",
        f"static const uint16_t OUT_DTYPES[] = {braced(out_dtypes)};",
        f"static const Rule RULES[] = {braced(rows)};",
        "static const uint8_t RULE_INDEX[] = {",
        ",\n".join(index),
        "};",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
