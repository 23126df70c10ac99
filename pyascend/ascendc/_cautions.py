"""The warnings for uses that CANN's pages exclude, but that its source runs."""

from __future__ import annotations

from pyascend._rules.ascendc import Instruction, LaneKernel, MaskRules, vector_unit
from pyascend._rules.ascendc_faults import Caution
from pyascend._rules.dtypes import names
from pyascend._rules.platforms import Platform


def _packed_dtype(instruction: Instruction) -> str:
    is_select = instruction.kernel is LaneKernel.SELECT_LANES
    found = "selMask is int8" if is_select else "dst has a dtype of 16 bits or more"
    return (
        f"{found}, but CANN's pages allow only {names(instruction.packed_dtypes)}. Before the 950, "
        "the source uses the same bytes as for uint8, though a debug build may refuse it. On the "
        "950 it does not compile. ReinterpretCast it to uint8"
    )


def _reserved_set_mask(instruction: Instruction, platform: Platform) -> str:
    unit = vector_unit(platform)
    effect = "the mask argument applies, so MASK_PLACEHOLDER enables no lane"
    if instruction.kernel is LaneKernel.COMPARE_LANES:
        if unit.mask_rules is MaskRules.LISTS_SET_REGISTER:
            effect = f"the vector mask replaces a mask list in normal mode. Otherwise {effect}"
        elif not unit.masks_comparisons:
            effect = "it changes nothing, and every lane is compared"
    return (
        f"CANN's pages allow only isSetMask=True. With isSetMask=False on {platform.name}, {effect}"
    )


def warning_message(caution: Caution, instruction: Instruction, platform: Platform) -> str:
    if caution is Caution.UNDOCUMENTED_PACKED_DTYPE:
        return _packed_dtype(instruction)
    if caution is Caution.RESERVED_SET_MASK:
        return _reserved_set_mask(instruction, platform)
    return {
        Caution.UNDOCUMENTED_FORM: (
            f"CANN's pages list no use of CMPMASK on {platform.name}, but its source has this one"
        ),
        Caution.COMPARISON_IN_PLACE: (
            "dst starts at the first byte of a source, but CANN's pages allow no overlap. The "
            "results are right, because each repeat reads its input before it writes"
        ),
        Caution.SHORT_CMPMASK_DST: (
            "dst has fewer than the 128 bytes that CANN's pages ask for, though only 16 are written"
        ),
    }[caution]
