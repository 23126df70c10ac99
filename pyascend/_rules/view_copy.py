"""How a chip writes a result into an `out` that is not contiguous. Strides count elements."""

from __future__ import annotations

import math

from .dtypes import BF16, BOOL, COMPLEX, F64, WIDE_UNSIGNED, DType
from .platforms import Family, Platform
from .units import AI_CORE, AICPU, Stage

Shape = tuple[int, ...]

_BLOCK_BYTES = 32
_BUFFER_BYTES = 196608


def is_row_major(shape: Shape, strides: Shape) -> bool:
    """Axes of size 1 do not count."""
    expected = 1
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size != 1 and stride != expected:
            return False
        expected *= size
    return True


def is_ordered_with_gaps(shape: Shape, strides: Shape) -> bool:
    """Whether it would be row-major without its gaps. Here, axes of size 1 count."""
    inner = zip(shape[1:], strides[1:], strides, strict=False)
    return min(strides) > 0 and all(
        stride <= outer and (size - 1) * stride < outer for size, stride, outer in inner
    )


def _is_permutation(shape: Shape, strides: Shape) -> bool:
    order = sorted(range(len(shape)), key=lambda axis: -strides[axis])
    sorted_shape, sorted_strides = (tuple(row[axis] for axis in order) for row in (shape, strides))
    return 0 not in strides and is_row_major(sorted_shape, sorted_strides)


def _has_few_breaks(shape: Shape, strides: Shape) -> bool:
    """A break is an axis that does not carry on where the axes after it end."""
    ends = [size * stride for size, stride in zip(shape[1:], strides[1:], strict=True)] + [1]
    breaks = [axis for axis, end in enumerate(ends) if strides[axis] != end]
    run = math.prod(shape[breaks[-1] + 1 :])
    if any(strides[axis] < run for axis in breaks):
        return False
    return len(breaks) == 1 or (len(breaks) <= 3 and run >= 32)


def _is_special_case(dtype: DType, shape: Shape, strides: Shape) -> bool:
    """The two layouts of rank 3 that have AI Core kernels of their own."""
    itemsize = 8 if dtype == BOOL else dtype.itemsize
    match shape, strides:
        case (_, rows, 2), (pitch, 1, step) if step == rows:
            buffered, written = 4 * rows, 2 * rows
        case (1, rows, columns), (1, 1, pitch):
            buffered, written = rows * (columns + 1), rows
        case _:
            return False
    block = _BLOCK_BYTES // itemsize
    fits = buffered * itemsize < _BUFFER_BYTES
    return fits and (written % block == 0 or pitch - written >= block)


def view_copy(
    chip: Platform, name: str, dtype: DType, shape: Shape, strides: Shape
) -> Stage | None:
    """None if the layout needs the AICPU's kernel, and that does not take the dtype."""
    is_aicpu_dtype, detail = dtype == F64 or dtype in COMPLEX, f"into {name}"
    if _is_permutation(shape, strides):
        return Stage("Transpose", AICPU if is_aicpu_dtype else AI_CORE, detail)
    if is_aicpu_dtype or (dtype == BF16 and chip.family is Family.OLD):
        return Stage("ViewCopy", AICPU, detail)
    if (
        chip.family is Family.A950
        or _has_few_breaks(shape, strides)
        or _is_special_case(dtype, shape, strides)
    ):
        return Stage("ViewCopy", AI_CORE, detail)
    return None if dtype in WIDE_UNSIGNED else Stage("ViewCopy", AICPU, detail)
