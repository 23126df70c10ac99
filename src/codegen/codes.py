"""Writes what the rule tables share with the kernels and the core: enums, and `Attributes`.

codes.h defines them, and codes.pxi beside it declares them for Cython.
"""

import sys
from enum import Enum
from pathlib import Path

from tables import (
    NOTICE,
    aclnn_forms,
    attributes,
    braced,
    c_enum,
    dtypes,
    faults,
    limits,
    loops,
    operators,
    platforms,
    promotion,
    resolution,
)

# C has one namespace for all members, so some enums' members get a suffix.
ENUMS: dict[type[Enum], str] = {
    dtypes.DType: "",
    loops.Operation: "",
    loops.LoopKind: "_LOOP",
    faults.Fault: "",
    promotion.Kind: "",
    promotion.ValueClass: "",
    resolution.ScalarRule: "",
    aclnn_forms.CallOption: "",
    operators.Role: "_ROLE",
    operators.ShapeRule: "_SHAPE",
    attributes.AttributeType: "_ATTRIBUTE",
}
NUMBERS = {
    "DTYPE_COUNT": len(dtypes.DType),
    "OPERATION_COUNT": len(loops.Operation),
    "LOOP_KIND_COUNT": len(loops.LoopKind),
    "KIND_COUNT": len(promotion.Kind),
    "VALUE_CLASS_COUNT": len(promotion.ValueClass),
    "PLATFORM_COUNT": len(platforms.PLATFORMS),
}
FIELD_TYPES = {
    attributes.AttributeType.AXES: "AxisSet",
    attributes.AttributeType.FLAG: "int",
    attributes.AttributeType.TOLERANCE: "double",
}
STRUCTS = {
    "AxisSet": ["int is_every_axis", "unsigned named", "unsigned repeated", "long unknown"],
    "Attributes": [f"{FIELD_TYPES[each.type]} {each.name}" for each in attributes.ATTRIBUTES],
}


def loop_facts() -> list[str]:
    """Tables that the compiler can read, so that each fact is a constant in a compiled loop."""
    rows = [loops.LOOPS[operation] for operation in loops.Operation]
    columns = {
        "count_operands": [1 + len(row.inputs) for row in rows],
        "first_loop_kind": [row.kinds[0] for row in rows],
        "may_narrow": [row.may_narrow for row in rows],
    }
    return [
        f"static const unsigned char {name.upper()}[] = {braced(column)};\n"
        f"#define {name}(operation) {name.upper()}[operation]"
        for name, column in columns.items()
    ]


def header() -> str:
    lines = [f"/* {NOTICE} */", "#pragma once"]
    for enum, suffix in ENUMS.items():
        lines.append(c_enum(enum.__name__, {each.name + suffix: each.value for each in enum}))
    for name, fields in STRUCTS.items():
        lines.append(f"typedef struct {{ {'; '.join(fields)}; }} {name};")
    itemsizes = ", ".join(str(dtype.itemsize) for dtype in dtypes.DType)
    lines += [
        *(f"#define {name} {number}" for name, number in NUMBERS.items()),
        f"#define MAX_RANK {limits.MAX_RANK}",
        f"#define SIZE_LIMIT_BITS {limits.SIZE_LIMIT_BITS}",
        f"#define SIZE_LIMIT {limits.SIZE_LIMIT}L",
        f"static const unsigned char ITEMSIZES[] = {{{itemsizes}}};",
        *loop_facts(),
    ]
    return "\n".join(lines) + "\n"


def declarations() -> str:
    lines = [f"# {NOTICE}", 'cdef extern from "codes.h" nogil:']
    for enum, suffix in ENUMS.items():
        lines.append(f"    ctypedef enum {enum.__name__}:")
        lines += (f"        {member.name}{suffix}" for member in enum)
    for name, fields in STRUCTS.items():
        lines += [f"    ctypedef struct {name}:", *(f"        {field}" for field in fields)]
    lines += ["    enum:", *(f"        {name}" for name in NUMBERS)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
    Path(sys.argv[1]).with_suffix(".pxi").write_text(declarations(), encoding="utf-8")
