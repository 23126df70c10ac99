"""Any producer of DLPack tensors."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from pyascend._bindings.dlpack import from_capsule, is_host_memory
from pyascend._bindings.operand import Operand
from pyascend._errors import Refusal
from pyascend._interop.basics import Use, off_the_cpu

# The keywords to try in turn. An older producer raises TypeError for one that it does not know.
_VERSION: dict[str, object] = {"max_version": (1, 0)}
_NO_COPY: dict[str, object] = {"copy": False}
_FOR_COPYABLE = (_VERSION,)
_FOR_BORROWED = (_VERSION | _NO_COPY, _VERSION, _NO_COPY)


def _export(array: Any, use: Use) -> tuple[Operand, bool]:
    """Also returns whether the producer was told not to copy."""
    for keywords in _FOR_COPYABLE if use is Use.COPYABLE else _FOR_BORROWED:
        try:
            return from_capsule(array.__dlpack__(**keywords), array), "copy" in keywords
        except TypeError as error:
            if type(error) is not TypeError:  # a library's own, so it is about the array
                raise
    return from_capsule(array.__dlpack__(), array), False


def _is_copy(array: Any, operand: Operand, was_told_not_to: bool) -> bool:
    if 0 in operand.shape:
        return False
    if operand.owner.is_copy:
        return True
    if operand.owner.is_versioned and was_told_not_to:
        return False
    # An older producer need not say so, but a second copy would land elsewhere.
    with suppress(Exception):  # some have only one capsule to give
        again, _ = _export(array, Use.BORROWED)
        return again.address != operand.address
    return False


def read(array: Any, name: str, use: Use) -> Operand:
    if hasattr(array, "__dlpack_device__"):
        device = array.__dlpack_device__()
        if not is_host_memory(device[0]):
            raise off_the_cpu(name, getattr(array, "device", device))
    operand, was_told_not_to_copy = _export(array, use)
    operand.unknown_dtype = getattr(array, "dtype", "unknown")
    if use is not Use.COPYABLE and _is_copy(array, operand, was_told_not_to_copy):
        raise Refusal(
            f"{name} exports a copy through DLPack, so it has no memory to use in place; "
            "pass an array that lends its own memory"
        )
    return operand
