"""What a message can say of a call: the fields of the texts in _rules/ascendc_faults.py."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyascend._errors import shown
from pyascend._rules.ascendc import BINARY, Instruction, vector_unit
from pyascend._rules.ascendc_faults import Slot
from pyascend._rules.ascendc_types import CMPMODE, SELMODE
from pyascend._rules.dtypes import BOOL, FLOATS, NO_DTYPE, DType, names
from pyascend._rules.platforms import PLATFORMS, Platform
from pyascend.ascendc._advice import way_round
from pyascend.ascendc._arguments import why_out_of_range

_REPEAT_BYTES = 256
# In the order of Parameter, between the mode and the strides.
_PARAMETER_NAMES = ("config.scalarTensorIndex", "count", "mask", "mask[0]", "mask[1]", "repeatTime")
_PARAMETER_HINTS = {
    "cmpMode": "; pass a CMPMODE",
    "selMode": "; pass a SELMODE, as a keyword in the form with no selMask",
    "mask": "; pass a number of lanes, or the integers [low, high]",
}


@dataclass
class Facts:
    """What the core knows. Only the fields that apply to the fault mean anything."""

    instruction: Instruction
    platform: Platform
    is_masked: bool = False
    dtype: DType = NO_DTYPE  # of the lanes
    # The operand at fault: see Tensor in src/core/ascendc/call.pxd.
    slot: int = Slot.DST
    given: Any = None  # the argument itself
    own_dtype: DType = NO_DTYPE
    size: int = 0
    start: int = 0
    offset: int = 0  # `start`, with that of its array
    # The integer argument at fault, and the rest of FaultFacts.
    parameter: int = 0
    number: Any = 0
    repeat: int = 0
    lane: int = 0
    element: int = 0
    limit: int = 0

    def __getitem__(self, field: str) -> object:
        return getattr(self, field)

    # ---- The instruction and the chip ----

    @property
    def chip(self) -> str:
        return self.platform.name

    @property
    def chips_with_it(self) -> str:
        return ", ".join(p.name for p in PLATFORMS if self.instruction.dtypes_on(p).all_forms)

    @property
    def taken(self) -> str:
        return names(self.instruction.dtypes_on(self.platform).in_form(self.is_masked))

    @property
    def packed_dtypes(self) -> str:
        return names(self.instruction.packed_dtypes)

    @property
    def way_round(self) -> str:
        return way_round(self.instruction, self.platform, self.dtype, self.is_masked)

    @property
    def strides_type(self) -> str:
        kind = "BinaryRepeatParams" if self.instruction.strides is BINARY else "UnaryRepeatParams"
        return f"a {kind} or a {len(self.instruction.strides.names)}-tuple"

    # ---- Operands ----

    @property
    def name(self) -> str:
        return self.instruction.operand_name(self.slot)

    @property
    def shown(self) -> str:
        return shown(self.given)

    @property
    def fit_immediate(self) -> str:
        dtype = self.dtype
        if self.instruction.immediate_is_bits:
            return f"an integer that fits {8 * dtype.itemsize} bits, signed or unsigned"
        if dtype in FLOATS:
            return f"a float, or an integer within the range of {dtype.numpy_name}"
        if dtype is BOOL:
            return "True, False, 1 or 0"
        limits = np.iinfo(dtype.numpy_name)
        return f"an integer in the range of {dtype.numpy_name}, {limits.min} to {limits.max}"

    # ---- Integer arguments ----

    @property
    def mode(self) -> str:
        return (CMPMODE if self.instruction.is_comparison else SELMODE)(self.number).name

    @property
    def parameter_name(self) -> str:
        mode = "cmpMode" if self.instruction.is_comparison else "selMode"
        return (mode, *_PARAMETER_NAMES, *self.instruction.strides.names)[self.parameter]

    @property
    def why_out_of_range(self) -> str:
        name = self.parameter_name
        return why_out_of_range(self.number, name, self.limit) + _PARAMETER_HINTS.get(name, "")

    # ---- Memory ----

    @property
    def place(self) -> str:
        return f"repeat {self.repeat}, lane {self.lane}"

    @property
    def lanes(self) -> int:
        return _REPEAT_BYTES // self.dtype.itemsize

    @property
    def repeat_end(self) -> int:
        return (self.repeat + 1) * self.lanes

    @property
    def buffer(self) -> str:
        whole_kib = vector_unit(self.platform).buffer_kib
        whole = f"{self.chip}'s Unified Buffer of {whole_kib} KiB"
        if 0 < self.limit < 1024 * whole_kib:
            return f"the {self.limit // 1024} KiB that this mode's scratch space leaves of {whole}"
        return whole

    @property
    def why_reached(self) -> str:
        """A comparison can reach further than its count or its mask suggests."""
        unit = vector_unit(self.platform)
        if not self.instruction.is_comparison or self.instruction.cmpmask_slot is not None:
            return ""
        if self.slot == Slot.DST:
            group = max(self.lanes, unit.least_result_group)
            return f"; {self.chip} writes results in whole groups of {group} bits"
        if self.is_masked and not unit.masks_comparisons:
            return f"; {self.chip} ignores a comparison's mask, and reads every lane"
        return ""
