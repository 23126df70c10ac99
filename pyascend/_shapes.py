"""Arithmetic on shapes. `infer_shape` is for graphs, where sizes and ranks may be unknown."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from itertools import zip_longest

from pyascend._errors import Refusal, shown
from pyascend._rules.constants import aclnnStatus

UNKNOWN_SIZE = -1
UNKNOWN_RANK = (-2,)


def row_major_strides(shape: tuple[int, ...], step: int = 1) -> tuple[int, ...]:
    return tuple(step * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _read_shape(shape: Iterable[int] | None, name: str) -> tuple[int, ...]:
    if shape is None:
        raise Refusal(f"{name} is None; pass a shape", aclnnStatus.ACLNN_ERR_PARAM_NULLPTR)
    try:
        sizes = tuple(map(operator.index, shape))
    except TypeError:
        raise Refusal(f"{name} is {shown(shape)}; a shape is a sequence of integers") from None
    if sizes != UNKNOWN_RANK and min(sizes, default=0) < UNKNOWN_SIZE:
        raise Refusal(
            f"{name} is {shown(sizes)}; a size is -1 or more, and an unknown rank is (-2,)"
        )
    return sizes


def _broadcast(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    if UNKNOWN_RANK in (a, b):
        return UNKNOWN_RANK
    result = []
    for x, y in zip_longest(reversed(a), reversed(b), fillvalue=1):
        decided = {x, y} - {1, UNKNOWN_SIZE}
        if len(decided) > 1:
            raise Refusal(
                f"shape_a is {shown(a)} and shape_b is {shown(b)}, which do not broadcast: the "
                f"sizes {shown(x)} and {shown(y)} must be equal, or one of them 1 or -1"
            )
        if decided:
            result.append(decided.pop())
        else:
            result.append(UNKNOWN_SIZE if UNKNOWN_SIZE in (x, y) else 1)
    return tuple(reversed(result))


def infer_shape(shape_a: Iterable[int], shape_b: Iterable[int]) -> tuple[int, ...]:
    """The broadcast of two shapes, where -1 is an unknown size and (-2,) an unknown rank."""
    try:
        return _broadcast(_read_shape(shape_a, "shape_a"), _read_shape(shape_b, "shape_b"))
    except Refusal as refusal:
        raise refusal.as_error("infer_shape") from None
