"""Arrays of integers, which name a reduction's axes."""

from __future__ import annotations

from collections.abc import Iterable

from pyascend._errors import Refusal
from pyascend.acl._status import instance, integers, returns_status


class aclIntArray:
    """What `aclCreateIntArray` returns."""

    __slots__ = ("__weakref__", "_content", "_destroyed")

    def __init__(self, content: tuple[int, ...] | str) -> None:
        self._content, self._destroyed = content, False  # the values, or else why it has none

    def __repr__(self) -> str:
        return f"<aclIntArray {self._content}>"


def aclCreateIntArray(values: Iterable[int] | None) -> aclIntArray:
    """A copy of `values`; None gives an empty array. The first phase reports bad values."""
    try:
        return aclIntArray(() if values is None else integers(values, "values"))
    except Refusal as refusal:
        return aclIntArray(f"whose {refusal}")


@returns_status
def aclDestroyIntArray(array: aclIntArray | None) -> None:
    """Destroy an array. Executors that were made from it still run."""
    if array is not None:
        if instance(aclIntArray, array, "array")._destroyed:
            raise Refusal("the aclIntArray was already destroyed")
        array._content, array._destroyed = "that was destroyed", True


def read_int_array(value: object, name: str) -> tuple[int, ...]:
    """An aclIntArray's values, or those of a plain sequence."""
    if not isinstance(value, aclIntArray):
        return integers(value, name)
    if isinstance(content := value._content, str):
        raise Refusal(f"{name} is an aclIntArray {content}")
    return content
