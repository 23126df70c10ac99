"""Where a tensor's elements lie in memory that is given separately. Python ints never overflow."""

from __future__ import annotations

import math
from typing import NamedTuple

from pyascend._bindings.operand import Operand, describe
from pyascend._dtypes import NumpyDType
from pyascend._errors import shown
from pyascend.acl._memory import Region

LIMIT = 2**56  # bytes or elements; leaves the core room to add and multiply in 64 bits


class Layout(NamedTuple):
    dtype: NumpyDType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    offset: int  # in bytes

    @classmethod
    def of(cls, operand: Operand) -> Layout:
        """An array's own layout, in memory that starts at its lowest element."""
        layout = cls(operand.dtype, operand.shape, operand.strides, 0)
        return layout._replace(offset=-layout.span()[0])

    def span(self) -> tuple[int, int]:
        """The first byte that it touches, and the one after its last."""
        if 0 in self.shape:
            return 0, 0
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        low = self.offset + sum(reach for reach in reaches if reach < 0)
        return low, low + sum(map(abs, reaches)) + self.dtype.itemsize

    def outside(self, size: int | None, what: str) -> str | None:
        """How it fails to fit `size` bytes, if it does. None stands for any size."""
        low, high = self.span()
        if max(-low, high, math.prod(filter(None, self.shape))) > LIMIT:
            return f"has shape {self.shape} and a size or reach that overflows 64-bit addressing"
        if low < 0 or (size is not None and high > size):
            held = "" if size is None else f" of {shown(size)} bytes"
            return f"reaches bytes {low} to {high}, outside its {what}{held}"
        return None

    def over(self, region: Region | None, fault: str | None = None) -> Operand:
        """An operand with this layout. If it does not fit, the operand has that as its fault."""
        fault = fault or self.outside(None if region is None else region.bytes.size, "memory")
        shape = tuple(min(n, 2**63 - 1) for n in self.shape)
        if fault or 0 in shape:  # then no element is ever addressed
            strides, offset = (0,) * len(shape), 0
        else:
            axes = zip(shape, self.strides, strict=True)
            strides, offset = tuple(stride if n > 1 else 0 for n, stride in axes), self.offset
        if region is None:
            return describe(self.dtype, shape, strides, None, offset, fault)
        operand = describe(self.dtype, shape, strides, region.bytes, offset, fault)
        return operand.within(region.whole)
