"""What the core knows of a call that it refused."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyascend._rules.ascendc import Instruction, LaneKernel, VectorUnit, vector_unit
from pyascend._rules.ascendc_faults import Parameter, Slot, VectorFault
from pyascend._rules.dtypes import DType
from pyascend._rules.platforms import Platform

REPEAT_BYTES = 256


def operand_name(instruction: Instruction, slot: int) -> str:
    if slot == Slot.DST:
        return "dst"
    if slot == Slot.SEL_MASK:
        return "selMask"
    return instruction.source_names[slot - Slot.SRC0]


class TensorFacts(NamedTuple):
    given: Any  # the argument itself
    dtype: DType
    size: int  # in elements
    start: int  # in bytes, from the start of its array
    is_immediate: bool


class RefusedCall(NamedTuple):
    """The fields from `fault` on are those of FaultFacts, in src/core/ascendc/call.pxd."""

    instruction: Instruction
    platform: Platform
    is_masked: bool
    tensors: Sequence[TensorFacts]  # by Slot
    scalar_slot: int
    numbers: Mapping[int, Any]  # by Parameter
    fault: VectorFault
    culprit: int
    repeat: int
    lane: int
    element: int
    limit: int

    @property
    def unit(self) -> VectorUnit:
        return vector_unit(self.platform)

    @property
    def is_comparison(self) -> bool:
        return self.instruction.kernel is LaneKernel.COMPARE_LANES

    @property
    def uses_cmpmask(self) -> bool:
        return self.instruction.cmpmask_slot is not None

    @property
    def name(self) -> str:
        """The name of the operand at fault."""
        return operand_name(self.instruction, self.culprit)

    @property
    def tensor(self) -> TensorFacts:
        """The operand at fault."""
        return self.tensors[self.culprit]

    @property
    def first_vector(self) -> Slot:
        """The operand whose dtype the lanes have."""
        if not self.is_comparison:
            return Slot.DST
        # A call may be refused before the core has chosen its scalar.
        is_scalar = self.scalar_slot == Slot.SRC0 or self.tensors[Slot.SRC0].is_immediate
        return Slot.SRC1 if is_scalar else Slot.SRC0

    @property
    def dtype(self) -> DType:
        return self.tensors[self.first_vector].dtype

    @property
    def lanes(self) -> int:
        """The number of lanes in a repeat."""
        return REPEAT_BYTES // self.dtype.itemsize

    @property
    def parameter_name(self) -> str:
        """The name of the integer argument at fault."""
        if self.culprit >= Parameter.FIRST_STRIDE:
            return self.instruction.strides.names[self.culprit - Parameter.FIRST_STRIDE]
        return {
            Parameter.MODE: "cmpMode" if self.is_comparison else "selMode",
            Parameter.SCALAR_INDEX: "config.scalarTensorIndex",
            Parameter.COUNT: "count",
            Parameter.MASK: "mask",
            Parameter.MASK_LOW: "mask[0]",
            Parameter.MASK_HIGH: "mask[1]",
            Parameter.REPEAT_TIME: "repeatTime",
        }[Parameter(self.culprit)]
