"""Writes codes.h: the enums that the rule tables share with the kernels and the core."""

import sys
from enum import IntEnum
from pathlib import Path

from tables import (
    NOTICE,
    aclnn_forms,
    dtypes,
    faults,
    limits,
    operators,
    platforms,
    promotion,
    resolution,
)

COUNTED_ENUMS: dict[str, type[IntEnum]] = {
    "DTYPE_COUNT": dtypes.DType,
    "OPERATION_COUNT": operators.Operation,
    "FAULT_COUNT": faults.Fault,
    "KIND_COUNT": resolution.Kind,
    "SCALAR_RULE_COUNT": resolution.ScalarRule,
    "VALUE_CLASS_COUNT": promotion.ValueClass,
}


def membership(name: str, operations: tuple[operators.Operation, ...]) -> str:
    tests = " || ".join(f"(operation) == {member.name}" for member in operations)
    return f"#define {name}(operation) ({tests})"


def operand_counts() -> str:
    """A macro, so that it is a constant in each compiled loop."""
    inputs = {operators.Operation.COPY: 1}
    inputs |= {operator.operation: len(operator.inputs) for operator in operators.OPERATORS}
    cases = (f"(operation) == {each.name} ? {1 + inputs[each]} : " for each in operators.Operation)
    return f"#define count_operands(operation) ({''.join(cases)}0)"


def header() -> str:
    lines = [f"/* {NOTICE} */", "#pragma once"]
    for count, enum in COUNTED_ENUMS.items():
        members = ", ".join(f"{member.name} = {member.value}" for member in enum)
        lines.append(f"typedef enum {{ {members} }} {enum.__name__};")
        lines.append(f"#define {count} {len(enum)}")
    itemsizes = ", ".join(str(dtype.itemsize) for dtype in dtypes.DType)
    roles = ", ".join(f"{role.name}_ROLE = {role.value}" for role in operators.Role)
    options = ", ".join(f"{option.name} = {option.value}" for option in aclnn_forms.CallOption)
    lines += [
        f"typedef enum {{ {roles} }} Role;",
        f"typedef enum {{ {options} }} CallOption;",
        f"#define MAX_RANK {limits.MAX_RANK}",
        f"#define SIZE_LIMIT_BITS {limits.SIZE_LIMIT_BITS}",
        f"#define SIZE_LIMIT {limits.SIZE_LIMIT}L",
        f"#define OPERATOR_COUNT {len(operators.OPERATORS)}",
        f"#define PLATFORM_COUNT {len(platforms.PLATFORMS)}",
        f"static const unsigned char ITEMSIZES[] = {{{itemsizes}}};",
        membership("is_comparison", operators.COMPARISONS),
        membership("is_reduction", operators.REDUCTIONS),
        operand_counts(),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
