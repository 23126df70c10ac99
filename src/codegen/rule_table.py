"""Writes rule_table.h: the operators' rows and every answer of `resolve_dtypes`, for the core.

src/core/call/rules.pxd says what each entry is. Few answers differ, and few rows of answers do, so
the table is an index into a list of rows, each of which is an index into a list of answers.
"""

import sys
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

from tables import (
    NOTICE,
    attributes,
    bit_set,
    braced,
    constants,
    dtypes,
    faults,
    libraries,
    lookup,
    loops,
    name_lookup,
    operators,
    platforms,
    promotion,
    quoted,
    resolution,
)

Input, Kind = promotion.Input, promotion.Kind
Rule = tuple[resolution.ResolvedDtypes, ...]  # one, or one for each class of a scalar's value
RuleSet = tuple[platforms.Platform, libraries.Library | None]

RULE_SETS: list[RuleSet] = [
    *((platform, None) for platform in platforms.PLATFORMS),
    *((platforms.HOST, library) for library in libraries.Library),
]
INPUTS = [Input(dtype, kind) for kind in Kind for dtype in dtypes.DType]
FILTERS = (operators.ShapeRule.COMPACT, operators.ShapeRule.EXPAND)  # which have no loops
MOST_OPERANDS = 1 + max(len(operator.inputs) for operator in operators.OPERATORS)

STRUCTS = f"""
typedef struct {{
    uint8_t depends_on_value, fault, culprit, scalar, scalar_rule, promoted, compute;
    uint8_t compute_for_out[DTYPE_COUNT];
}} ResolvedDtypes;
typedef struct {{ const char *name; uint8_t type, offset; }} AttributeRow;
typedef struct {{
    const char *name, *cann_name;
    uint8_t operation, shape_rule, result, mirror, operand_count, mask, source, typed[2];
    uint8_t kernel_order[{MOST_OPERANDS}];
    int8_t result_for_integers;
    uint8_t carries_values, mask_leads, splits_result, takes_any_out_shape, attribute_count;
    AttributeRow attributes[{max(len(operator.attributes) for operator in operators.OPERATORS)}];
}} OperatorRow;
typedef struct {{ uint16_t tensors[{MOST_OPERANDS}], scalars; uint8_t relative; }} Listing;
"""


def attribute_row(attribute: attributes.Attribute) -> str:
    offset = f"offsetof(Attributes, {attribute.name})"
    return braced([quoted(attribute.name), attribute.type, offset])


def operator_row(operator: operators.Operator) -> str:
    def operand_with(role: operators.Role) -> int:
        return 1 + operator.roles.index(role) if role in operator.roles else 0

    order = operator.kernel_order or range(len(operator.inputs))
    constant = operator.result_for_integers
    return braced(
        [
            *map(quoted, (operator.name, operator.cann_name)),
            operator.operation,
            operator.shape_rule,
            dtypes.NO_DTYPE if operator.result is None else operator.result,
            operators.OPERATORS.index(operators.BY_NAME[operator.mirror]),
            1 + len(operator.inputs),
            operand_with(operators.Role.MASK),
            operand_with(operators.Role.SOURCE),
            braced(1 + place for place in operator.typed_inputs),
            braced([0, *(1 + place for place in order)]),
            -1 if constant is None else constant,
            operator.carries_values,
            operator.mask_leads,
            operator.splits_result,
            operator.takes_any_out_shape,
            len(operator.attributes),
            braced([*map(attribute_row, operator.attributes)] or ["{0}"]),
        ]
    )


def listing(operator: operators.Operator, platform: platforms.Platform) -> str:
    lists = [operator.out_dtypes, *(parameter.dtypes for parameter in operator.inputs)]
    tensors = braced(bit_set(listed[platform]) for listed in lists)
    relative = platforms.PLATFORMS.index(operator.listed_relative(platform))
    return braced([tensors, bit_set(operator.scalar_dtypes[platform]), relative])


def require_loops(operator: operators.Operator, resolved: resolution.ResolvedDtypes) -> None:
    if operator.shape_rule in FILTERS or resolved.fault != faults.Fault.NO_FAULT:
        return
    for dtype in {resolved.compute, *resolved.compute_for_out} - {dtypes.NO_DTYPE}:
        is_constant = operator.result_for_integers is not None and dtype not in dtypes.FLOATS
        if not (is_constant or dtype in loops.LOOPS[operator.operation].computes):
            sys.exit(
                f"{operator.name} can compute in {dtype.name}, but pyascend/_rules/loops.py "
                f"lists no loop of {operator.operation.name} for that dtype"
            )


def rule_for(operator: operators.Operator, rule_set: RuleSet, a: Input, b: Input) -> Rule:
    platform, library = rule_set

    def resolve(value: promotion.ValueClass) -> resolution.ResolvedDtypes:
        resolved = resolution.resolve_dtypes(operator, platform, a, b, value, library)
        require_loops(operator, resolved)
        return resolved

    resolved = resolve(promotion.ValueClass.ANY_VALUE)
    if library or resolution.lone_scalar(a, b) is None or resolved.compute == dtypes.NO_DTYPE:
        return (resolved,)
    by_value = tuple(map(resolve, promotion.ValueClass))
    return by_value if len(set(by_value)) > 1 else (resolved,)


def rules_of(operator: operators.Operator, rule_set: RuleSet) -> dict[tuple[Input, Input], Rule]:
    """For the pairs of inputs that the core can ask about."""
    inputs = [x for x in INPUTS if rule_set[1] or x.kind is not Kind.PYTHON_SCALAR]
    is_lone = len(set(operator.typed_inputs)) == 1
    pairs = zip(inputs, inputs, strict=True) if is_lone else product(inputs, inputs)
    return {(a, b): rule_for(operator, rule_set, a, b) for a, b in pairs}


def resolved_row(resolved: resolution.ResolvedDtypes, depends_on_value: bool) -> str:
    dtype, scalar, scalar_rule = resolved.promoted
    for_out = [*resolved.compute_for_out, *[dtypes.NO_DTYPE] * len(dtypes.DType)]
    fields = (resolved.fault, resolved.culprit, 0 if scalar is None else 1 + scalar, scalar_rule)
    return braced(
        [depends_on_value, *fields, dtype, resolved.compute, braced(for_out[: len(dtypes.DType)])]
    )


def rule_tables() -> Iterator[str]:
    answers: list[str] = []
    rows: dict[tuple[int, ...], int] = {}
    index = []

    @cache
    def place_of(rule: Rule) -> int:
        answers.extend(resolved_row(resolved, len(rule) > 1) for resolved in rule)
        return len(answers) - len(rule)

    for rule_set, operator in product(RULE_SETS, operators.OPERATORS):
        places = {pair: place_of(rule) for pair, rule in rules_of(operator, rule_set).items()}
        for a in INPUTS:
            row = tuple(places.get((a, b), 0) for b in INPUTS)
            index.append(rows.setdefault(row, len(rows)))
    yield f"static const ResolvedDtypes ANSWERS[] = {braced(answers)};"
    yield f"static const uint16_t RULE_ROWS[] = {braced(n for row in rows for n in row)};"
    yield f"static const uint16_t ROW_INDEX[] = {braced(index)};"


def header() -> str:
    rows = map(operator_row, operators.OPERATORS)
    listings = (listing(op, p) for p in platforms.PLATFORMS for op in operators.OPERATORS)
    dtype_names = (quoted(dtype.numpy_name) for dtype in dtypes.DType)
    platform_names = (quoted(platform.name) for platform in platforms.PLATFORMS)
    patterns = (quoted(f"^{platform.pattern}$") for platform in platforms.PLATFORMS)
    listed_platforms = ", ".join(platform.name for platform in platforms.PLATFORMS)
    private_formats = (format.value for format in constants.PRIVATE_FORMATS)
    lines = [
        f"/* {NOTICE} */",
        "#pragma once",
        "#include <stddef.h>",
        "#include <stdint.h>",
        '#include "codes.h"',
        STRUCTS,
        f"#define OPERATOR_COUNT {len(operators.OPERATORS)}",
        f"#define WIDE_UNSIGNED_DTYPES {bit_set(dtypes.WIDE_UNSIGNED)}",
        f"static const char *const DTYPE_NAMES[] = {braced(dtype_names)};",
        f"static const char *const PLATFORM_LABELS[] = {braced(platform_names)};",
        f"static const char *const PLATFORM_PATTERNS[] = {braced(patterns)};",
        f"#define PLATFORM_NAMES {quoted(listed_platforms)}",
        f"static const OperatorRow OPERATOR_ROWS[] = {braced(rows)};",
        f"static const Listing LISTINGS[] = {braced(listings)};",
        name_lookup("format_label", constants.aclFormat),
        lookup("int", "is_private_format", dict.fromkeys(private_formats, "1"), "0"),
        *rule_tables(),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
