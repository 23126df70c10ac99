"""Where a tensor's elements lie in memory that is given separately."""

from __future__ import annotations

from typing import NamedTuple

from pyascend._bindings.layout import lay_over
from pyascend._bindings.operand import Operand
from pyascend._dtypes import NumpyDType
from pyascend._rules.constants import aclFormat
from pyascend.acl._memory import Region


class Layout(NamedTuple):
    dtype: NumpyDType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    offset: int  # in bytes
    format: int = aclFormat.ACL_FORMAT_ND
    storage_shape: tuple[int, ...] | None = None

    @classmethod
    def of(cls, operand: Operand) -> Layout:
        """An array's own layout, in memory that starts at its lowest element."""
        axes = zip(operand.shape, operand.strides, strict=True)
        offset = sum((1 - size) * stride for size, stride in axes if stride < 0)
        return cls(operand.dtype, operand.shape, operand.strides, offset)

    def over(self, region: Region | None) -> Operand:
        """An operand with this layout. If it does not fit, the operand says so."""
        if region is None:
            return lay_over(*self, None)
        return lay_over(*self, region.bytes).within(region.whole)
