"""Makes an operand of whatever the caller passed."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pyascend._bindings.dlpack import BadExport
from pyascend._bindings.operand import Operand, from_plain
from pyascend._errors import Refusal
from pyascend._interop import memory, paddle, parts, torch
from pyascend._interop.basics import Contents, Use, has_nulls, is_instance
from pyascend._interop.libraries import known_contents
from pyascend._interop.matching import check_parts
from pyascend._interop.metadata import (
    Metadata,
    combined,
    metadata_of,
    with_rows,
    without_axes,
)


def _general_contents(value: Any, name: str, use: Use) -> Contents:
    """For an array that libraries.py does not know."""
    if memory.is_read_item_by_item(value):
        return Contents(value, parts=list(value))
    dask = sys.modules.get("dask")  # perhaps a mock, whose answers are mocks too
    if dask and hasattr(value, "__array__") and dask.is_dask_collection(value) is True:
        if use is not Use.COPYABLE:
            raise Refusal(
                f"{name} is a lazy Dask array, which has no memory to use; compute it first"
            )
        return Contents(value.compute(), is_wrapper=True)
    mask = getattr(value, "mask", None)
    if is_instance(value, "numpy.ma", "MaskedArray") or (not callable(mask) and np.any(mask)):
        raise Refusal(
            f"{name} is a masked array, whose mask would be lost; "
            "pass its .filled(value), or its data without the mask"
        )
    null_count = getattr(value, "null_count", 0)
    if isinstance(null_count, int) and null_count > 0:
        raise has_nulls(name, "its library's fill_null")
    return Contents(value, metadata=metadata_of(value))


def _read_joined(contents: Contents, name: str, use: Use) -> Operand:
    """A list or a table. Every rule applies to each of its parts, and between them."""
    part_name = f"a part of {name}"
    # First, since NumPy would convert a part that has to be refused, and that may even crash.
    arrays = [read(value, part_name, Use.COPYABLE) for value in parts.arrays_in(contents.parts)]
    joined = memory.convert(contents.data, name, use)
    if contents.has_rows and joined.dtype.hasobject:
        joined = parts.join_columns(arrays, joined)
    whole = read(joined, name, use)
    for array in arrays:
        parts.check_part(array, whole, name)
        if arrays[0].metadata or array.metadata:
            check_parts(arrays[0], part_name, array, "another")
            whole.metadata = whole.metadata or array.metadata
    if contents.has_rows:  # its columns' axes are not its last ones
        whole.metadata = without_axes(whole)
    if contents.has_rows and any(parts.is_padded(array, whole) for array in arrays):
        whole.metadata = combined(Metadata(has_padded_bits=True), whole.metadata)
    for integer in parts.integers_at_risk(contents.parts, whole):
        parts.check_part(read(integer, part_name, Use.COPYABLE), whole, name)
    return whole


def _read_contents(contents: Contents, name: str, use: Use) -> Operand:
    data = contents.data
    if contents.parts:
        return _read_joined(contents, name, use)
    if np.isscalar(data) and contents.is_wrapper:  # it stands for a 0-d tensor
        data = memory.convert(data, name, use)
    if contents.is_wrapper:
        return read(data, name, use)
    return memory.view(data, name, use) or read(memory.convert(data, name, use), name, use)


def _read_other(value: Any, name: str, use: Use) -> Operand:
    if torch.is_tensor(value):
        operand = torch.read(value, name, use)
        operand.watch(value)
        return operand
    torch.refuse_proxy(value, name)
    if isinstance(value, int):
        bits = (~value).bit_length() + 1 if value < 0 else value.bit_length()
        raise Refusal(f"{name} is an int of {bits} bits, but it must fit int64 or uint64")
    if isinstance(value, complex):
        return read(np.complex128(value), name, use)

    known = known_contents(value, name)
    contents = known or _general_contents(value, name, use)
    operand = _read_contents(contents, name, use)
    operand.why_read_only = contents.why_read_only or operand.why_read_only
    operand.metadata = combined(contents.metadata, operand.metadata)
    if contents.has_rows:
        operand.metadata = with_rows(operand.metadata, operand.ndim)
    if known or operand.metadata or not memory.is_pinned_by_export(value):
        operand.watch(value)
    return operand


def read(value: object, name: str, use: Use) -> Operand:
    """Raises Refusal if `value` is no array or scalar, or is unfit for that use."""
    if type(value) is Operand:
        return value
    if (plain := from_plain(value)) is not None:
        return plain
    try:
        return _read_other(value, name, use)
    except (Refusal, MemoryError):
        raise
    except BadExport as error:
        raise Refusal(f"{name} {error}") from None
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(
            f"{name} is a {type(value).__name__} that cannot be read as an array: {cause}"
        ) from error


def note_write(source: object) -> None:
    """Tells an array's library that it is being written. The bindings tell torch themselves."""
    if paddle.owns(source):
        paddle.note_write(source)
