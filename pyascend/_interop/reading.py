"""Makes an operand of whatever the caller passed."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyascend._bindings.dlpack import BadExport, NotHostMemory
from pyascend._bindings.operand import Operand, from_array, from_plain
from pyascend._errors import Refusal
from pyascend._interop import dlpack, torch
from pyascend._interop.basics import Use, is_instance, off_the_cpu


def _has_buffer(value: Any) -> bool:
    try:
        memoryview(value)
    except TypeError:
        return False
    return True


def _read_converted(value: object, name: str, use: Use) -> Operand:
    if use is not Use.COPYABLE and is_instance(value, "dask.array", "Array"):
        raise Refusal(f"{name} is a lazy Dask array, which has no memory to use; compute it first")
    array = np.asanyarray(value)
    # A second conversion lands elsewhere if conversions copy.
    if use is not Use.COPYABLE and (
        isinstance(value, list | tuple)
        or (array.size and not np.may_share_memory(array, np.asarray(value)))
    ):
        raise Refusal(
            f"{name} is a {type(value).__name__}, which has no memory to use in place; "
            "pass an array, a CPU tensor or a buffer"
        )
    return _read_other(array, name, use)


def _read_other(value: Any, name: str, use: Use) -> Operand:
    if isinstance(value, np.ndarray):
        if is_instance(value, "numpy.ma", "MaskedArray"):
            raise Refusal(
                f"{name} is a masked array, whose mask would be lost; "
                "pass its .filled(value) or its .data"
            )
        return from_array(value)
    if torch.is_tensor(value):
        return torch.read(value, name, use)
    if isinstance(value, int):
        bits = (~value).bit_length() + 1 if value < 0 else value.bit_length()
        raise Refusal(f"{name} is an int of {bits} bits, but it must fit int64 or uint64")
    if isinstance(value, complex):
        return read(np.complex128(value), name, use)
    if hasattr(value, "__dlpack__"):
        try:
            return dlpack.read(value, name)
        except (BufferError, TypeError):  # it may still convert, as Arrow's bit-packed bools do
            if not hasattr(value, "__array__"):
                raise
    if _has_buffer(value):
        return from_array(np.asarray(memoryview(value)))
    return _read_converted(value, name, use)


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
    except NotHostMemory as error:
        raise off_the_cpu(name, error) from None
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(
            f"{name} is a {type(value).__name__} that cannot be read as an array: {cause}"
        ) from error
