"""Device memory, which here is host memory that knows its size and whether it was freed."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyascend._bindings.executor import MemoryBase
from pyascend._bindings.operand import Operand, from_array
from pyascend._bindings.torch_tensors import mark_written
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.borrowing import borrow
from pyascend._interop.metadata import without_axes
from pyascend._interop.reading import note_write, read
from pyascend._rules.constants import aclError, aclrtMemcpyKind, aclrtMemMallocPolicy
from pyascend.acl._device import require_device
from pyascend.acl._status import (
    byte_count,
    instance,
    integer,
    member,
    returns_status,
    returns_status_and,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

ALIGNMENT = 64
_POLICY_FLAGS = (  # these may be ORed into any other policy
    aclrtMemMallocPolicy.ACL_MEM_TYPE_LOW_BAND_WIDTH
    | aclrtMemMallocPolicy.ACL_MEM_TYPE_HIGH_BAND_WIDTH
    | aclrtMemMallocPolicy.ACL_MEM_ACCESS_USER_SPACE_READONLY
)


class DeviceMemory(MemoryBase):
    """What `aclrtMalloc` returns. `numpy.asarray` shows its bytes."""

    __slots__ = ("__weakref__", "_size")

    def __init__(self, size: int) -> None:
        padded = np.empty(size + ALIGNMENT - 1, np.uint8)
        start = -padded.ctypes.data % ALIGNMENT
        # Whoever is using the bytes holds them too, so freeing never pulls them away.
        self._bytes = padded[start : start + size]
        self._size = size

    @property
    def size(self) -> int:
        """In bytes."""
        return self._size

    @property
    def freed(self) -> bool:
        """Whether `aclrtFree` has been called on it."""
        return self._bytes is None

    def __getstate__(self) -> object:
        return None, {"_bytes": self._bytes, "_size": self._size}  # the default omits the base's

    def __len__(self) -> int:
        return self._size

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if (block := self._bytes) is None:
            raise ValueError("this memory was freed")
        return np.array(block, dtype) if copy else np.asarray(block.view(), dtype)

    def __repr__(self) -> str:
        return f"<DeviceMemory of {self._size} bytes{', freed' if self.freed else ''}>"


class Region(NamedTuple):
    """The memory of an argument that stands for a C pointer."""

    bytes: NDArray[np.uint8]
    whole: Operand  # the argument as it was read


def region_of(value: object, name: str, *, writable: bool = False) -> Region:
    if isinstance(value, DeviceMemory):
        if (block := value._bytes) is None:
            raise Refusal(f"{name} is memory that was freed")
        whole = from_array(block)
        whole.watch(value)
        return Region(block, whole)
    if value is None or isinstance(value, int | ctypes.c_void_p):
        found = "None" if value is None else "a bare address"
        raise Refusal(f"{name} is {found}; pass device memory, a contiguous array or a buffer")
    whole = read(value, name, Use.WRITTEN if writable else Use.BORROWED)
    whole, array = borrow(whole, name)
    if not array.flags.forc:
        raise Refusal(f"{name} is not contiguous; pass a contiguous array")
    if writable and whole.why_read_only is not None:
        raise Refusal(f"{name} {whole.why_read_only}, but must be writable")
    return Region(array.ravel("K").view(np.uint8), whole)


def is_freed(operand: Operand) -> bool:
    return isinstance(operand.source, DeviceMemory) and operand.source.freed


def refreshed(operand: Operand, name: str, use: Use) -> Operand:
    """The operand as its source is by now, which may be moved, read-only or in another unit."""
    if operand.is_unchanged() or isinstance(operand.source, DeviceMemory):
        return operand
    whole = read(operand.source, name, use)
    if not operand.is_described:
        return whole
    part = operand.within(whole)
    part.metadata = without_axes(whole) or operand.metadata
    if not operand.has_source_memory_of(whole):
        part.why_unsound = "wraps an array whose memory has since moved; wrap it again"
    return part


def _check_policy(policy: int) -> None:
    policy = integer(policy, "policy")
    if (policy & ~_POLICY_FLAGS) not in list(aclrtMemMallocPolicy):
        allowed = ", ".join(aclrtMemMallocPolicy.__members__)
        raise Refusal(f"policy is {policy}; it must be one of {allowed}")


@returns_status_and
def aclrtMalloc(
    size: int, policy: int = aclrtMemMallocPolicy.ACL_MEM_MALLOC_HUGE_FIRST
) -> DeviceMemory:
    """`(status, memory)`: `size` uninitialised bytes, 64-byte aligned."""
    size = byte_count(size, "size")
    if size == 0:
        raise Refusal("size is 0; it must be at least 1")
    _check_policy(policy)
    require_device()
    try:
        return DeviceMemory(size)
    except (MemoryError, ValueError):  # the latter where NumPy cannot even count that high
        status = aclError.ACL_ERROR_RT_MEMORY_ALLOCATION
        raise Refusal(f"there is no memory for {size} bytes", status) from None


@returns_status
def aclrtFree(memory: DeviceMemory | None) -> None:
    """Free memory from `aclrtMalloc`."""
    memory = instance(DeviceMemory, memory, "memory")
    if memory.freed:
        raise Refusal("memory was already freed")
    memory._bytes = None


@returns_status
def aclrtMemcpy(dst: object, destMax: int, src: object, count: int, kind: int) -> None:
    """Copy `count` bytes."""
    count = byte_count(count, "count")
    if count == 0:
        return
    target, source = region_of(dst, "dst", writable=True), region_of(src, "src")
    member(aclrtMemcpyKind, kind, "kind")
    limits = {
        "destMax": byte_count(destMax, "destMax"),
        "dst's size": target.bytes.size,
        "src's size": source.bytes.size,
    }
    for name, limit in limits.items():
        if count > limit:
            cause = f"count is {count} bytes, more than {name} of {limit}"
            raise Refusal(cause, aclError.ACL_ERROR_RT_PARAM_INVALID)
    mark_written(target.whole.torch_tensor)
    note_write(target.whole.source)
    target.bytes[:count] = source.bytes[:count]
