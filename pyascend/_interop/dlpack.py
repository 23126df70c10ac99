"""Any producer of DLPack tensors."""

from __future__ import annotations

from typing import Any

from pyascend._bindings.dlpack import from_capsule, is_host_memory
from pyascend._bindings.operand import Operand
from pyascend._interop.basics import is_instance, off_the_cpu


def _export(array: Any, name: str) -> object:
    if hasattr(array, "__dlpack_device__"):
        device = array.__dlpack_device__()
        if not is_host_memory(device[0]):
            raise off_the_cpu(name, getattr(array, "device", device))
    try:
        return array.__dlpack__(max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        return array.__dlpack__()


def read(array: Any, name: str) -> Operand:
    operand = from_capsule(_export(array, name))
    operand.unknown_dtype = getattr(array, "dtype", "unknown")
    if is_instance(array, "jax", "Array"):  # immutable, but its export does not say so
        operand.why_read_only = "is read-only"
    return operand
