"""Dask operands: checked at once, computed later, block by block, wherever the blocks are."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyascend._bindings.operand import Operand, describe
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import Refusal
from pyascend._interop import xarray
from pyascend._interop.basics import Use
from pyascend._interop.borrowing import borrow
from pyascend._interop.meaning import Meaning, combined, without_axes
from pyascend._interop.reading import read
from pyascend._interop.snapshot import Snapshot, repeats_elements

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall

_MAX_STRIDE = 2**56  # a stand-in's must not overflow, though they address nothing


def is_lazy(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def stand_in(value: Any, name: str) -> Any:
    """For a Dask array, an operand with its dtype and shape, but no memory. Unknown sizes are 1."""
    if not is_lazy(value):
        return value
    block = read(value._meta, name, Use.COPYABLE)  # refuses masked blocks, and other devices'
    shape = tuple(1 if math.isnan(size) else int(size) for size in value.shape)
    strides = tuple(
        min(math.prod(shape[axis + 1 :]) * value.dtype.itemsize, _MAX_STRIDE)
        for axis in range(len(shape))
    )
    operand = describe(value.dtype, shape, strides, None, 0)
    operand.meaning = block.meaning
    return operand


def wrapped_stand_in(value: Any, name: str) -> Any:
    """The same for an xarray over a Dask array, which a call would compute."""
    if not (xarray.owns(value) and value.chunks is not None and is_lazy(value.data)):
        return value
    operand = stand_in(value.data, name)
    operand.meaning = combined(xarray.contents(value, name).meaning, operand.meaning)
    return operand


class _Input(NamedTuple):
    name: str
    scalar: Any  # None for a tensor, which arrives in blocks
    meaning: Meaning | None  # such as a unit, which its blocks may have lost

    def operand(self, block: Any) -> Operand:
        # A 0-d block may arrive as a NumPy scalar, but it must count as a tensor.
        tensor = np.asarray(block) if np.isscalar(block) else block
        operand = read(tensor, self.name, Use.COPYABLE)
        operand.meaning = operand.meaning or self.meaning
        return operand


class _BlockCall(NamedTuple):
    """What each task runs."""

    label: str
    platform: str  # the caller's, since a worker's own may be another
    dtype: Any
    inputs: tuple[_Input, ...]
    unknown_axes: tuple[int, ...]  # on which blocks are paired without knowing their sizes

    def __call__(self, *blocks: Any) -> Any:
        try:
            call = self._check(list(blocks))
        except Refusal as refusal:
            raise refusal.as_error(self.label) from None
        result = call.allocate()
        call.run()
        return result

    def _check(self, blocks: list[Any]) -> CheckedCall:
        a, b = (x.operand(blocks.pop(0)) if x.scalar is None else x.scalar for x in self.inputs)
        if any(a.shape[axis] != b.shape[axis] for axis in self.unknown_axes):
            raise Refusal(
                f"a and b have chunks of unknown size, and two of them, of shapes {a.shape} and "
                f"{b.shape}, do not line up; call compute_chunk_sizes() on both first"
            )
        return ONE_CALL_SIGNATURES[self.label].check(a, b, None, self.dtype, self.platform)


def _unknown_axes(a: Any, b: Any) -> tuple[int, ...]:
    if not (is_lazy(a) and is_lazy(b)):
        return ()
    return tuple(
        axis
        for axis in range(-min(a.ndim, b.ndim), 0)
        if all(math.isnan(x.shape[axis]) and x.numblocks[axis] > 1 for x in (a, b))
    )


def _copied(array: Any, beside: Any) -> Any:
    """A Dask array of the values that `array` has now."""
    import dask.array as da

    if not repeats_elements(array):
        return da.from_array(array)
    # With the other operand's chunks, no block is stored or sent on its way to another.
    chunks = ["auto"] * array.ndim
    for axis in range(-min(array.ndim, beside.ndim), 0):
        if array.shape[axis] == beside.shape[axis]:
            chunks[axis] = beside.chunks[axis]
    meta = np.empty((0,) * array.ndim, array.dtype)
    return da.from_array(Snapshot(array), tuple(chunks), meta=meta)


def _never_computed(array: Any, beside: Any) -> Any:
    import dask.array as da

    return da.empty(array.shape, dtype=array.dtype, chunks=-1)


def _build(
    signature: OpSignature,
    operands: tuple[Any, Any],
    out: Any,
    dtype: Any,
    platform: str | None,
    make_lazy: Callable[[Any, Any], Any],
) -> tuple[CheckedCall, Any]:
    import dask.array as da

    if out is not None or signature.in_place:
        raise Refusal(
            "a Dask operand gives a new, lazy result, so there can be no out and no in-place "
            "form; use dtype=, or compute the operand first"
        )
    a, b = operands
    call = signature.check(stand_in(a, "a"), stand_in(b, "b"), None, dtype, platform)
    axes, dtype = tuple(range(call.out.ndim)), call.out.dtype
    inputs, arguments = [], []
    for name, value, operand, other in (("a", a, call.a, b), ("b", b, call.b, a)):
        inputs.append(_Input(name, value if operand.is_scalar else None, without_axes(operand)))
        if not operand.is_scalar:
            if not is_lazy(value):
                value = make_lazy(borrow(operand, name, Use.COPYABLE).array, other)
            arguments += [value, axes[len(axes) - value.ndim :]]
    task = _BlockCall(signature.label, call.platform.name, dtype, (*inputs,), _unknown_axes(a, b))
    meta = np.empty((0,) * len(axes), dtype)
    try:
        result = da.blockwise(task, axes, *arguments, token=signature.label, dtype=dtype, meta=meta)
        _ = result.chunks  # with query planning, they are not aligned until they are asked for
    except ValueError as error:
        raise Refusal(f"the chunks of a and b cannot be aligned: {error}") from None
    return call, result


def apply(
    signature: OpSignature, a: Any, b: Any, out: Any, dtype: Any, platform: str | None
) -> tuple[CheckedCall, Any]:
    """Returns the call that was checked, and the lazy result."""
    return _build(signature, (a, b), out, dtype, platform, _copied)


def check(
    signature: OpSignature, a: Any, b: Any, out: Any, dtype: Any, platform: str | None
) -> tuple[CheckedCall, tuple[int, ...]]:
    """Raises as `apply` would, but copies nothing. Returns the call and the result's shape."""
    call, result = _build(signature, (a, b), out, dtype, platform, _never_computed)
    return call, result.shape
