"""The kernels of the filters, whose units depend on the shapes and the hits, not just the dtype."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .dtypes import BOOL, I8, I64, U8, DType
from .platforms import Family, Platform
from .units import AI_CORE, AICPU, BROADCAST_TO, Stage

Shape = tuple[int, ...]


class FilterCall(NamedTuple):
    chip: Platform
    dtype: DType  # of the data
    shape: Shape  # of the data, as the mask may have enlarged it
    input_shapes: tuple[Shape, ...]
    kernel: Stage  # its own, on the unit that the dtype alone would give it


def masked_select(call: FilterCall) -> Iterator[Stage]:
    if call.chip.family is Family.OLD:
        yield call.kernel
        return
    if len(set(call.input_shapes)) > 1:  # then both are broadcast, even one that need not be
        yield BROADCAST_TO.stage(call.chip, call.dtype)._replace(detail="of a")
        yield BROADCAST_TO.stage(call.chip, BOOL)._replace(detail="of mask")
    yield call.kernel._replace(name="MaskedSelectV3")


def _is_stretched_at_one_end(mask: Shape, shape: Shape) -> bool:
    padded = (1,) * (len(shape) - len(mask)) + mask
    stretched = (own != size for own, size in zip(padded, shape, strict=True) if size != 1)
    return len(list(groupby(stretched))) <= 2


def masked_scatter(call: FilterCall) -> Iterator[Stage]:
    shape, (_, mask, source) = call.shape, call.input_shapes
    if mask == shape:
        yield call.kernel
    elif call.chip.family is not Family.A950:
        picks_rows = mask == (*shape[:-1], 1) and source[-1:] == shape[-1:]
        has_kernel = picks_rows and call.chip.family is Family.A2
        yield call.kernel if has_kernel else call.kernel._replace(unit=AICPU)
    elif _is_stretched_at_one_end(mask, shape):
        yield Stage("Cast", AI_CORE, "of mask to an integer")
        yield Stage("Cumsum", AI_CORE, "of mask")
        yield call.kernel._replace(name="MaskedScatterWithPosition")
    else:
        yield Stage("BroadcastTo", AI_CORE, "of mask")
        yield call.kernel


def nonzero(call: FilterCall) -> Iterator[Stage]:
    is_slow = call.shape == () and call.chip.family is Family.A2
    yield call.kernel._replace(unit=AICPU) if is_slow else call.kernel


def indexing(call: FilterCall) -> Iterator[Stage]:
    """Index or IndexPutImpl, which follow NonzeroV2."""
    if call.chip.family is Family.A2:
        yield Stage("IndexCheck", None, "of the hits' indices")
    yield call.kernel


# ---- The most hits that a kernel takes on the AI Core. None stands for any number. ----


def index_limit(call: FilterCall) -> int | None:
    covers_every_axis = len(call.input_shapes[1]) == len(call.shape)
    return 500_000 if covers_every_axis and call.chip.family is Family.OLD else None


def index_put_limit(call: FilterCall) -> int | None:
    if call.chip.name == "Ascend310B":
        is_limited = call.dtype in (I8, U8, I64)
    elif call.chip.family is Family.A2:
        is_limited = call.dtype in (U8, I64)
    else:
        is_limited = call.chip.family is Family.OLD
    if not is_limited:
        return None
    elements_per_hit = math.prod(call.shape[len(call.input_shapes[1]) :])
    return 100 if elements_per_hit <= 128 else -1
