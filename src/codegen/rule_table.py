"""Writes rule_table.h: the operators' rows and every answer of `resolve_dtypes`, for the core.

src/core/call/rules.pxd says what each entry is. Few answers differ, so the table of them is an
index into a list.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

from tables import (
    NOTICE,
    braced,
    constants,
    dtypes,
    lookup,
    name_lookup,
    operators,
    platforms,
    promotion,
    quoted,
    resolution,
)

Rule = tuple[resolution.ResolvedDtypes, ...]  # one for each class of a scalar's value

INPUTS = [resolution.Input(dtype, kind) for kind in resolution.Kind for dtype in dtypes.DType]
MOST_OPERANDS = 1 + max(len(operator.inputs) for operator in operators.OPERATORS)

STRUCTS = f"""
typedef struct {{
    uint8_t fault, culprit, compute, result, scalar_rule;
    uint16_t out_dtypes;
}} ResolvedDtypes;
typedef struct {{ uint8_t depends_on_value; ResolvedDtypes by_value[VALUE_CLASS_COUNT]; }} Rule;
typedef struct {{
    const char *cann_name;
    uint8_t operation, mirror, operand_count;
    uint8_t roles[{MOST_OPERANDS}], kernel_order[{MOST_OPERANDS}];
}} OperatorRow;
typedef struct {{ uint16_t tensors[{MOST_OPERANDS}], scalars; uint8_t relative; }} Listing;
"""


def bit_set(members: Iterable[dtypes.DType]) -> int:
    return sum(1 << dtype for dtype in members)


def operator_row(operator: operators.Operator) -> str:
    order = operator.kernel_order or range(len(operator.inputs))
    mirror = operators.OPERATORS.index(operators.BY_NAME[operator.mirror])
    scalars = (quoted(operator.cann_name), operator.operation, mirror, 1 + len(operator.inputs))
    return braced([*scalars, braced([0, *operator.roles]), braced([0, *(1 + i for i in order)])])


def listing(operator: operators.Operator, platform: platforms.Platform) -> str:
    lists = [operator.out_dtypes, *(parameter.dtypes for parameter in operator.inputs)]
    tensors = braced(bit_set(listed[platform]) for listed in lists)
    relative = platforms.PLATFORMS.index(operator.listed_relative(platform))
    return braced([tensors, bit_set(operator.scalar_dtypes[platform]), relative])


def rule_for(
    operator: operators.Operator,
    platform: platforms.Platform,
    a: resolution.Input,
    b: resolution.Input,
) -> Rule:
    resolved = resolution.resolve_dtypes(operator, platform, a, b)
    if resolution.lone_scalar(a, b) is None or resolved.compute == dtypes.NO_DTYPE:
        return (resolved,) * len(promotion.ValueClass)
    return tuple(
        resolution.resolve_dtypes(operator, platform, a, b, value) for value in promotion.ValueClass
    )


def rule_row(rule: Rule) -> str:
    by_value = (braced([*resolved[:-1], bit_set(resolved.out_dtypes)]) for resolved in rule)
    return braced([len(set(rule)) > 1, braced(by_value)])


def rule_tables() -> Iterator[str]:
    numbers: dict[Rule, int] = {}
    index = []
    for platform, operator, a in product(platforms.PLATFORMS, operators.OPERATORS, INPUTS):
        rules = (rule_for(operator, platform, a, b) for b in INPUTS)
        index.append(",".join(str(numbers.setdefault(rule, len(numbers))) for rule in rules))
    if len(numbers) > 256:
        raise OverflowError("RULE_INDEX needs entries wider than a byte")
    yield f"static const Rule RULES[] = {braced(map(rule_row, numbers))};"
    yield "static const uint8_t RULE_INDEX[] = {\n" + ",\n".join(index) + "\n};"


def header() -> str:
    rows = map(operator_row, operators.OPERATORS)
    listings = (listing(op, p) for p in platforms.PLATFORMS for op in operators.OPERATORS)
    dtype_names = (quoted(dtype.numpy_name) for dtype in dtypes.DType)
    platform_names = (quoted(platform.name) for platform in platforms.PLATFORMS)
    private_formats = (format.value for format in constants.PRIVATE_FORMATS)
    lines = [
        f"/* {NOTICE} */",
        "#pragma once",
        "#include <stddef.h>",
        "#include <stdint.h>",
        '#include "codes.h"',
        STRUCTS,
        f"#define WIDE_UNSIGNED_DTYPES {bit_set(dtypes.WIDE_UNSIGNED)}",
        f"static const char *const DTYPE_NAMES[] = {braced(dtype_names)};",
        f"static const char *const PLATFORM_LABELS[] = {braced(platform_names)};",
        f"static const OperatorRow OPERATOR_ROWS[] = {braced(rows)};",
        f"static const Listing LISTINGS[] = {braced(listings)};",
        name_lookup("format_label", constants.aclFormat),
        lookup("int", "is_private_format", dict.fromkeys(private_formats, "1"), "0"),
        *rule_tables(),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
