"""Ascend C's vector instructions: where they exist, what they take, and their mask state."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from pyascend._errors import Refusal
from pyascend._rules.dtypes import I16, I64, INTEGERS, U16, U64, DType, names
from pyascend._rules.platforms import PLATFORMS, Family, Platform

_COUNT_FORM_DTYPES = {Family.HOST: INTEGERS, Family.A950: (I16, U16, I64, U64)}
_MASK_FORM_DTYPES = (I16, U16)
_UNIFIED_BUFFER_BYTES = {Family.A950: 248 * 1024}

WORD = 2**64 - 1
FULL_REGISTER = (WORD, WORD)


def dtypes(platform: Platform, masked: bool) -> tuple[DType, ...]:
    """None at all where the platform lacks the instructions."""
    counted = _COUNT_FORM_DTYPES.get(platform.family, ())
    return _MASK_FORM_DTYPES if masked and counted else counted


def buffer_bytes(platform: Platform) -> int | None:
    return _UNIFIED_BUFFER_BYTES.get(platform.family)


def no_instruction(platform: Platform) -> Refusal:
    homes = " and ".join(home.name for home in PLATFORMS if dtypes(home, masked=False))
    return Refusal(f"platform {platform.name} does not have this instruction; {homes} do")


def wrong_dtype(platform: Platform, masked: bool, dtype: object) -> Refusal:
    form = "mask forms take" if masked else "count form takes"
    allowed = names(dtypes(platform, masked))
    return Refusal(f"dst has dtype {dtype}, but on {platform.name} the {form} {allowed}")


@dataclass(slots=True)
class UnaryRepeatParams:
    """Strides in 32-byte blocks: from block to block in a repeat, and from repeat to repeat."""

    dstBlkStride: int = 1
    srcBlkStride: int = 1
    dstRepStride: int = 8
    srcRepStride: int = 8


@dataclass(frozen=True, slots=True)
class BinaryConfig:
    """Which source is the scalar when both are tensors: 1 for src1, 0 for src0."""

    scalarTensorIndex: int = 1


class BinaryDefaultType:
    """The default of the reserved parameter `T`."""


class _MaskState(threading.local):
    counting = False
    register = FULL_REGISTER  # (low, high)


DEFAULT_BINARY_CONFIG = BinaryConfig()
MASK_STATE = _MaskState()
