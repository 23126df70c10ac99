"""Writes ascendc_rules.h: the Ascend C tables and enums, as the constants that the core reads."""

import sys
from pathlib import Path

from tables import NOTICE, bit_set, c_enum, platforms  # also makes `_rules` importable

# isort: split
from _rules import ascendc, ascendc_faults, ascendc_types

ENUMS = (
    ascendc.MaskRules,
    ascendc.LaneKernel,
    ascendc.Sources,
    ascendc.CounterList,
    ascendc_faults.Slot,
    ascendc_faults.Parameter,
    ascendc_types.CMPMODE,
    ascendc_types.SELMODE,
)


def instruction_row(instruction: ascendc.Instruction) -> dict[str, int]:
    return {
        "kernel": instruction.kernel,
        "sources": instruction.sources,
        "strided_operands": len(instruction.strides.operands),
        "max_block_stride": instruction.strides.max_block_stride,
        "packed_dtypes": bit_set(instruction.packed_dtypes),
        "undocumented_packed_dtypes": bit_set(instruction.undocumented_packed_dtypes),
        "reserves_set_mask": instruction.reserves_set_mask,
        "cmpmask_slot": -1 if instruction.cmpmask_slot is None else instruction.cmpmask_slot,
        "counter_list": instruction.counter_list,
        "immediate_is_bits": instruction.immediate_is_bits,
    }


def dtypes_row(dtypes: ascendc.DTypes) -> dict[str, int]:
    return {
        "count_form": bit_set(dtypes.in_form(masked=False)),
        "mask_forms": bit_set(dtypes.in_form(masked=True)),
        "eq_only": bit_set(dtypes.eq_only),
        "is_documented": dtypes.is_documented,
    }


def table(struct: str, name: str, rows: list[dict[str, int]]) -> str:
    values = ("{" + ", ".join(str(int(value)) for value in row.values()) + "}" for row in rows)
    return (
        f"typedef struct {{ int {', '.join(rows[0])}; }} {struct};\n"
        f"static const {struct} {name}[] = {{{', '.join(values)}}};"
    )


def header() -> str:
    lines = [f"/* {NOTICE} */", "#pragma once"]
    lines += [c_enum(enum.__name__, {m.name: m.value for m in enum}) for enum in ENUMS]
    faults, cautions = ascendc_faults.VectorFault, ascendc_faults.Caution
    lines.append(c_enum("VectorFault", {fault.name: i for i, fault in enumerate(faults)}))
    lines.append(c_enum("Caution", {caution.name: 1 << i for i, caution in enumerate(cautions)}))
    units = [ascendc.vector_unit(platform)._asdict() for platform in platforms.PLATFORMS]
    dtypes = [
        dtypes_row(instruction.dtypes_on(platform))
        for instruction in ascendc.INSTRUCTIONS
        for platform in platforms.PLATFORMS
    ]
    lines += [
        table("VectorUnit", "VECTOR_UNITS", units),
        table("Instruction", "INSTRUCTIONS", list(map(instruction_row, ascendc.INSTRUCTIONS))),
        table("DTypeSets", "INSTRUCTION_DTYPES", dtypes),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="utf-8")
