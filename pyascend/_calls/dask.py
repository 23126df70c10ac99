"""Dask operands: checked at once, computed later, block by block, wherever the blocks are."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import Operand, describe
from pyascend._calls.arguments import Arguments, read_attributes, refuse_none
from pyascend._calls.gradients import refuse_lost_gradients
from pyascend._calls.messages import warn_of_wrap
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature, library_of
from pyascend._errors import Refusal
from pyascend._interop.basics import Use, is_instance
from pyascend._interop.borrowing import borrow
from pyascend._interop.libraries import xarray_contents
from pyascend._interop.metadata import Metadata, combined, without_axes
from pyascend._interop.reading import read
from pyascend._interop.snapshot import Snapshot, repeats_elements
from pyascend._rules.aclnn_forms import CallOption
from pyascend._rules.limits import SIZE_LIMIT
from pyascend._rules.loops import Operation
from pyascend._rules.operators import Role, ShapeRule
from pyascend._shapes import row_major_strides

# How a reduction's results for several blocks become one.
_MERGES = {Operation.ANY: np.any, Operation.ALL: np.all, Operation.COUNT_NONZERO: np.sum}


def is_lazy(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def stays_lazy(arguments: Arguments) -> bool:
    return any(map(is_lazy, arguments.inputs))


def stand_in(value: Any, name: str) -> Any:
    """For a Dask array, an operand with its dtype and shape, but no memory. Unknown sizes are 1."""
    if not is_lazy(value):
        return value
    from dask.array.utils import meta_from_array

    # This refuses masked blocks, and other devices'.
    block = read(meta_from_array(value), name, Use.COPYABLE)
    shape = tuple(1 if math.isnan(size) else int(size) for size in value.shape)
    steps = row_major_strides(shape, value.dtype.itemsize)
    strides = tuple(min(step, SIZE_LIMIT) for step in steps)
    operand = describe(value.dtype, shape, strides, None, 0)
    operand.metadata = block.metadata
    return operand


def wrapped_stand_in(value: Any, name: str) -> Any:
    """The same for an xarray over a Dask array, which a call would compute."""
    is_xarray = is_instance(value, "xarray", "DataArray", "Variable")
    if not (is_xarray and value.chunks is not None and is_lazy(value.data)):
        return value
    operand = stand_in(value.data, name)
    operand.metadata = combined(xarray_contents(value, name).metadata, operand.metadata)
    return operand


class _Input(NamedTuple):
    name: str
    scalar: Any  # None for a tensor, which arrives in blocks
    bits: bytes  # of a scalar, since Dask names a task by its text, in which all NaNs look alike
    metadata: Metadata | None  # such as a unit, which its blocks may have lost

    def operand(self, block: Any) -> Operand:
        # A 0-d block may arrive as a NumPy scalar, but it must count as a tensor.
        tensor = np.asarray(block) if np.isscalar(block) else block
        operand = read(tensor, self.name, Use.COPYABLE)
        operand.metadata = operand.metadata or self.metadata
        return operand


class _Pairing(NamedTuple):
    """An axis on which an input's blocks, of unknown size, meet several of another input's."""

    first: int
    second: int
    axis: int
    is_repeated: bool  # the first has one block, which must then broadcast


class _BlockCall(NamedTuple):
    """What each task runs."""

    label: str
    platform: str  # the caller's, since a worker's own may be another
    inputs: tuple[_Input, ...]
    dtype: Any
    attributes: tuple[tuple[str, Any], ...]
    library: CallOption
    pairings: tuple[_Pairing, ...]
    has_lazy_value: bool  # a fill value, which the caller could not be warned about

    def __call__(self, *blocks: Any, **attributes: Any) -> Any:
        """Dask passes a reduction attributes of its own choice."""
        signature = ONE_CALL_SIGNATURES[self.label]
        try:
            inputs = self._read(list(blocks))
            attributes = dict(self.attributes) | attributes
            arguments = Arguments(inputs, None, self.dtype, self.platform, attributes=attributes)
            call = signature.counted(signature.check(arguments._replace(library=self.library)))
        except Refusal as refusal:
            raise refusal.as_error(self.label) from None
        if self.has_lazy_value:
            warn_of_wrap(self.label, call)
        result = call.allocate()
        call.run()
        return result

    def _read(self, blocks: list[Any]) -> tuple[Any, ...]:
        inputs = [x.operand(blocks.pop(0)) if x.scalar is None else x.scalar for x in self.inputs]
        for i, j, axis, is_repeated in self.pairings:
            if inputs[i].shape[axis] != (1 if is_repeated else inputs[j].shape[axis]):
                raise Refusal(
                    f"{self.inputs[i].name} and {self.inputs[j].name} have chunks of unknown size, "
                    f"and two of them, of shapes {inputs[i].shape} and {inputs[j].shape}, do not "
                    "line up; call compute_chunk_sizes() on both first"
                )
        return tuple(inputs)


def _pairings(inputs: tuple[Any, ...]) -> tuple[_Pairing, ...]:
    """For inputs that broadcast."""
    lazy = [(index, value) for index, value in enumerate(inputs) if is_lazy(value)]
    return tuple(
        _Pairing(i, j, axis, is_repeated=a.numblocks[axis] == 1)
        for (i, a), (j, b) in permutations(lazy, 2)
        for axis in range(-min(a.ndim, b.ndim), 0)
        if math.isnan(a.shape[axis]) and math.isnan(b.shape[axis]) and b.numblocks[axis] > 1
    )


def _unknown_blocks(value: Any, axis: int) -> int:
    """How many blocks there are on an axis of unknown size. For any other, 0."""
    is_unknown = is_lazy(value) and axis < value.ndim and math.isnan(value.shape[axis])
    return int(value.numblocks[axis]) if is_unknown else 0


def _require_paired_blocks(a: Any, mask: Any) -> None:
    """For a mask of the leading axes. Dask would repeat a lone block, as if it were broadcast."""
    rank = read(stand_in(mask, "mask"), "mask", Use.COPYABLE).ndim
    if any(_unknown_blocks(a, axis) != _unknown_blocks(mask, axis) for axis in range(rank)):
        raise Refusal(
            "a and mask cannot be lined up where chunks have unknown sizes; "
            "call compute_chunk_sizes() first"
        )


def _without_spare_blocks(array: Any) -> Any:
    """On an axis of size 0 or 1, Dask would repeat the whole axis for each empty block."""
    spare = {axis: -1 for axis, size in enumerate(array.shape) if size <= 1 < array.numblocks[axis]}
    return array.rechunk(spare) if spare else array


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


# ---- One way to join the blocks for each shape rule ----


def _reduce(task: _BlockCall, call: CheckedCall, arrays: list[Any]) -> Any:
    import dask.array as da

    merge, axes = _MERGES[call.operator.operation], call.reduced_axes
    keeps_axes = call.out.ndim == arrays[0].ndim
    return da.reduction(arrays[0], task, merge, axes, keeps_axes, call.out.dtype, name=task.label)


def _blockwise(
    task: _BlockCall, function: Any, axes: tuple[int, ...], *blocks: Any, **options: Any
) -> Any:
    import dask.array as da

    meta = np.empty((0,) * len(axes), task.dtype)
    try:
        result = da.blockwise(
            function, axes, *blocks, token=task.label, dtype=task.dtype, meta=meta, **options
        )
        _ = result.chunks  # with query planning, they are not aligned until they are asked for
    except ValueError as error:
        names = " and ".join(x.name for x in task.inputs if x.scalar is None)
        raise Refusal(f"the chunks of {names} cannot be aligned: {error}") from None
    return result


def _with_axes(arrays: list[Any], rank: int, *, on_left: bool = False) -> Iterator[Any]:
    """Each array, and then its axes among `rank`, as `blockwise` takes them."""
    for array in arrays:
        yield array
        yield tuple(range(array.ndim) if on_left else range(rank - array.ndim, rank))


def _map(task: _BlockCall, call: CheckedCall, arrays: list[Any]) -> Any:
    rank = call.out.ndim
    return _blockwise(task, task, tuple(range(rank)), *_with_axes(arrays, rank))


def _unknown_size(_: float) -> float:
    return math.nan


def _block_coordinates(task: _BlockCall, block: Any, start: Any) -> Any:
    """A row for each hit, in a block that starts at `start` on the first axis."""
    found = task(block)
    rows = np.stack(found, axis=1) if isinstance(found, tuple) else found
    rows[:, :1] += start
    return rows


def _coordinates(task: _BlockCall, call: CheckedCall, array: Any) -> Any:
    import dask.array as da

    rank, sizes = array.ndim, array.chunks[0] if array.ndim else (1,)
    if any(map(math.isnan, sizes[:-1])):
        raise Refusal(
            f"{task.inputs[0].name} has chunks of unknown size, so their indices are unknown too; "
            "call compute_chunk_sizes() on it first"
        )
    starts = da.from_array(np.cumsum((0, *sizes[:-1])), chunks=1)
    rows = _blockwise(
        task,
        partial(_block_coordinates, task),
        (0, -1),
        *(*_with_axes([array], rank), starts, (0,)),
        new_axes={-1: rank},
        adjust_chunks={0: _unknown_size},
        align_arrays=False,
        concatenate=True,
    )
    return tuple(rows[:, axis] for axis in range(rank)) if call.operator.splits_result else rows


def _compact(task: _BlockCall, call: CheckedCall, arrays: list[Any]) -> Any:
    """For row-major order, a task takes whole slices along the first axis."""
    if Role.MASK not in call.operator.roles:
        return _coordinates(task, call, arrays[0])
    rank = max(operand.ndim for operand in call.inputs)
    mask_rank = rank + 1 - call.out.ndim
    hits = 0 if mask_rank else -1  # a 0-d mask has no axis of its own for them
    sizes = {"adjust_chunks": {0: _unknown_size}} if mask_rank else {"new_axes": {-1: math.nan}}
    blocks = _with_axes(arrays, rank, on_left=call.operator.mask_leads)
    axes = (hits, *range(mask_rank, rank))
    return _blockwise(task, task, axes, *blocks, concatenate=True, **sizes)


_BUILDERS = {ShapeRule.BROADCAST: _map, ShapeRule.REDUCE: _reduce, ShapeRule.COMPACT: _compact}


def _build(
    signature: OpSignature, arguments: Arguments, make_lazy: Callable[[Any, Any], Any]
) -> tuple[CheckedCall, Any]:
    if arguments.out is not None or signature.in_place:
        way_out = "use dtype=, or " if "dtype" in signature.operator.keywords else ""
        raise Refusal(
            "a Dask operand gives a new, lazy result, so there can be no out and no in-place "
            f"form; {way_out}compute the operand first"
        )
    if signature.operator.shape_rule not in _BUILDERS:
        raise Refusal(
            "a block of a Dask operand cannot know how many values the blocks before it take; "
            "compute the operand first"
        )
    values, names = arguments.inputs, signature.input_names
    if signature.operator.mask_leads:
        refuse_none(values, names)
        _require_paired_blocks(*values)
    call = signature.check(arguments._replace(inputs=tuple(map(stand_in, values, names))))
    refuse_lost_gradients(signature, values)
    inputs, arrays = [], []
    for name, value, operand in zip(names, values, call.inputs, strict=True):
        scalar = value if operand.is_scalar else None
        inputs.append(_Input(name, scalar, pickle.dumps(scalar), without_axes(operand)))
        if is_lazy(value):
            arrays.append(_without_spare_blocks(value))
        elif not operand.is_scalar:
            array = borrow(operand, name, Use.COPYABLE).array
            arrays.append(make_lazy(array, next(filter(is_lazy, values))))
    task = _BlockCall(
        signature.label,
        call.platform.name,
        tuple(inputs),
        call.out.dtype,
        tuple(read_attributes(signature.operator, arguments.attributes).items()),
        library_of(call.inputs),
        () if signature.operator.mask_leads else _pairings(values),
        has_lazy_value=signature.takes_value and is_lazy(values[-1]),
    )
    return call, _BUILDERS[signature.operator.shape_rule](task, call, arrays)


def apply(signature: OpSignature, arguments: Arguments) -> tuple[CheckedCall, Any]:
    """Returns the call that was checked, and the lazy result."""
    return _build(signature, arguments, _copied)


def check(signature: OpSignature, arguments: Arguments) -> tuple[CheckedCall, tuple[int, ...]]:
    """Raises as `apply` would, but copies nothing. Returns the call and the result's shape."""
    call, result = _build(signature, arguments, _never_computed)
    return call, (len(result), *result[0].shape) if isinstance(result, tuple) else result.shape
