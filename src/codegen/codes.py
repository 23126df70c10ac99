"""Writes codes.h: the enums that the rule tables share with the kernels and the core."""

import sys
from enum import IntEnum
from pathlib import Path

from tables import NOTICE, dtypes, faults, operators, platforms, promotion, resolution

COUNTED_ENUMS: dict[str, type[IntEnum]] = {
    "DTYPE_COUNT": dtypes.DType,
    "OPERATION_COUNT": operators.Operation,
    "FAULT_COUNT": faults.Fault,
    "KIND_COUNT": resolution.Kind,
    "SCALAR_RULE_COUNT": resolution.ScalarRule,
    "VALUE_CLASS_COUNT": promotion.ValueClass,
}


def header() -> str:
    lines = [f"/* {NOTICE} */", "#pragma once"]
    for count, enum in COUNTED_ENUMS.items():
        members = ", ".join(f"{member.name} = {member.value}" for member in enum)
        lines.append(f"typedef enum {{ {members} }} {enum.__name__};")
        lines.append(f"#define {count} {len(enum)}")
    itemsizes = ", ".join(str(dtype.itemsize) for dtype in dtypes.DType)
    comparisons = " || ".join(f"(operation) == {member.name}" for member in operators.COMPARISONS)
    lines += [
        f"#define OPERATOR_COUNT {len(operators.OPERATORS)}",
        f"#define PLATFORM_COUNT {len(platforms.PLATFORMS)}",
        f"static const unsigned char ITEMSIZES[] = {{{itemsizes}}};",
        f"#define is_comparison(operation) ({comparisons})",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
