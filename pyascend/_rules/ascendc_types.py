"""Ascend C's argument types, with CANN's names and defaults."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum


class CMPMODE(IntEnum):
    """Which comparison Compare or Compares makes of `src0` with `src1`."""

    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


class SELMODE(IntEnum):
    """What Select's sources are, and how it goes through `selMask`."""

    VSEL_CMPMASK_SPR = 0  # two tensors; every repeat uses the first repeat's bits
    VSEL_TENSOR_SCALAR_MODE = 1  # a tensor and a scalar; each lane has its own bit
    VSEL_TENSOR_TENSOR_MODE = 2  # two tensors; each lane has its own bit


@dataclass(slots=True)
class UnaryRepeatParams:
    """Strides in 32-byte blocks: from block to block in a repeat, and from repeat to repeat."""

    dstBlkStride: int = 1
    srcBlkStride: int = 1
    dstRepStride: int = 8
    srcRepStride: int = 8


@dataclass(slots=True)
class BinaryRepeatParams:
    """Strides in 32-byte blocks, as in UnaryRepeatParams, for two sources."""

    dstBlkStride: int = 1
    src0BlkStride: int = 1
    src1BlkStride: int = 1
    dstRepStride: int = 8
    src0RepStride: int = 8
    src1RepStride: int = 8


@dataclass(frozen=True, slots=True)
class BinaryConfig:
    """Which source is the scalar when both are tensors: 1 for src1, 0 for src0."""

    scalarTensorIndex: int = 1


class BinaryDefaultType:
    """The default of the reserved parameter `T`."""


DEFAULT_BINARY_CONFIG = BinaryConfig()

for _type in (
    CMPMODE,
    SELMODE,
    UnaryRepeatParams,
    BinaryRepeatParams,
    BinaryConfig,
    BinaryDefaultType,
):
    _type.__module__ = "pyascend.ascendc"
