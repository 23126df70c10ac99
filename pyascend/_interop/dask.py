"""Dask operands: checked at once, computed later, block by block, wherever the blocks are."""

from __future__ import annotations

import math
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pyascend._bindings.operand import describe
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.borrowing import borrow
from pyascend._interop.reading import read

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall


def is_lazy(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def stand_in(value: Any, name: str) -> Any:
    """For a Dask array, an operand with its dtype and shape, but no memory. Unknown sizes are 1."""
    if not is_lazy(value):
        return value
    read(value._meta, name, Use.COPYABLE)  # refuses masked blocks and those on other devices
    shape = tuple(1 if math.isnan(size) else int(size) for size in value.shape)
    strides = tuple(math.prod(shape[axis + 1 :]) * value.itemsize for axis in range(len(shape)))
    return describe(value.dtype, shape, tuple(min(stride, 2**56) for stride in strides), None, 0)


def _compute_block(name: str, platform: str, dtype: Any, scalars: Any, *blocks: Any) -> Any:
    # A 0-d block may arrive as a NumPy scalar, but it must count as a tensor.
    tensors = (np.asanyarray(block) for block in blocks)
    a, b = (next(tensors) if scalar is None else scalar for scalar in scalars)
    try:
        call = ONE_CALL_SIGNATURES[name].check(a, b, None, dtype, platform)
    except Refusal as refusal:
        raise refusal.as_error(name) from None
    result = call.allocate()
    call.run()
    return result


def apply(
    signature: OpSignature, a: Any, b: Any, out: Any, dtype: Any, platform: str | None
) -> tuple[CheckedCall, Any]:
    """Returns the call that was checked, and the lazy result."""
    import dask.array as da

    if out is not None or signature.in_place:
        raise Refusal(
            "a Dask operand gives a new, lazy result, so there can be no out and no in-place "
            "form; use dtype=, or compute the operand first"
        )
    call = signature.check(stand_in(a, "a"), stand_in(b, "b"), None, dtype, platform)
    rank, dtype = call.out.ndim, call.out.dtype
    scalars = (a if call.a.is_scalar else None, b if call.b.is_scalar else None)
    arguments: list[Any] = []
    for value, operand, name in ((a, call.a, "a"), (b, call.b, "b")):
        if not operand.is_scalar:
            lazy = value if is_lazy(value) else da.asarray(borrow(value, name, Use.COPYABLE).array)
            arguments += [lazy, tuple(range(rank - lazy.ndim, rank))]
    # The platform is bound here, since a worker's own may be another.
    function = partial(_compute_block, signature.label, call.platform.name, dtype, scalars)
    meta = np.empty((0,) * rank, dtype)
    try:
        return call, da.blockwise(
            function, tuple(range(rank)), *arguments, token=signature.label, dtype=dtype, meta=meta
        )
    except ValueError as error:
        raise Refusal(f"the chunks of a and b cannot be aligned: {error}") from None
