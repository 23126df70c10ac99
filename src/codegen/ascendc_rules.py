"""Writes the Ascend C tables and enums: ascendc_rules.h, and for Cython ascendc_rules.pxi."""

import sys
from pathlib import Path

from tables import NOTICE, bit_set, braced, c_enum, platforms  # also makes `_rules` importable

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
        "strided_operands": len(instruction.strides.operands),  # dst is the first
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


def enums() -> dict[str, dict[str, int]]:
    return {
        **{enum.__name__: {member.name: member.value for member in enum} for enum in ENUMS},
        "VectorFault": {fault.name: i for i, fault in enumerate(ascendc_faults.VectorFault)},
        "Caution": {caution.name: 1 << i for i, caution in enumerate(ascendc_faults.Caution)},
    }


def tables() -> dict[tuple[str, str], list[dict[str, int]]]:
    """The rows of each, by the names of its struct and its array."""
    instructions, chips = ascendc.INSTRUCTIONS, platforms.PLATFORMS
    return {
        ("VectorUnit", "VECTOR_UNITS"): [ascendc.vector_unit(chip)._asdict() for chip in chips],
        ("Instruction", "INSTRUCTIONS"): list(map(instruction_row, instructions)),
        ("DTypeSets", "INSTRUCTION_DTYPES"): [
            dtypes_row(row.dtypes_on(chip)) for row in instructions for chip in chips
        ],
    }


if __name__ == "__main__":
    c = [f"/* {NOTICE} */", "#pragma once"]
    cython = [f"# {NOTICE}", 'cdef extern from "ascendc_rules.h" nogil:']
    for name, members in enums().items():
        c.append(c_enum(name, members))
        cython += [f"    ctypedef int {name}", f"    enum:\n        {', '.join(members)}"]
    for (struct, name), rows in tables().items():
        fields, values = f"int {', '.join(rows[0])}", (braced(row.values()) for row in rows)
        c.append(f"typedef struct {{ {fields}; }} {struct};")
        c.append(f"static const {struct} {name}[] = {braced(values)};")
        cython += [
            f"    ctypedef struct {struct}:\n        {fields}",
            f"    const {struct}* {name}",
        ]
    Path(sys.argv[1]).write_text("\n".join(c) + "\n", encoding="utf-8")
    Path(sys.argv[1]).with_suffix(".pxi").write_text("\n".join(cython) + "\n", encoding="utf-8")
