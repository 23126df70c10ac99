"""What all handles share, and the simple ones: scalars and arrays of integers.

Creating a handle never fails: the first phase that gets it judges it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pyascend._bindings.executor import HandleBase
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand
from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._errors import Refusal, shown
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.constants import DTYPES, aclDataType
from pyascend._rules.dtypes import BOOL, COMPLEX, FLOATS, INPUTS, INTEGERS, DType
from pyascend.acl._memory import refreshed
from pyascend.acl._status import instance, integers, member, returns_status

_DESTROYED = "that was destroyed"


class Description(NamedTuple):
    """For a verdict: the layout as it was given, of which an operand keeps only what calls need."""

    operand: Operand
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()  # in elements
    has_private_format: bool = False


class Handle(HandleBase):
    """Holds its content, or else a phrase that says why it has none."""

    __slots__ = ("__weakref__",)

    def __init__(self, content: object) -> None:
        self._content = content

    def _open(self, name: str) -> Any:
        if isinstance(content := self._content, str):
            raise Refusal(f"{name} is an {type(self).__name__} {content}")
        return content

    def __repr__(self) -> str:
        content = self._content
        state = f"{content.dtype} {content.shape}" if isinstance(content, Operand) else content
        return f"<{type(self).__name__} {state}>"


class OperandHandle(Handle):
    __slots__ = ()

    def _operand(self, name: str, use: Use = Use.BORROWED) -> Operand:
        return refreshed(self._open(name), name, use)

    def __description__(self, name: str) -> Description:
        return Description(self._operand(name))


def destroy(kind: type[Handle], handle: object, name: str) -> None:
    if handle is None:
        return
    handle = instance(kind, handle, name)
    if handle._content is _DESTROYED:
        raise Refusal(f"the {kind.__name__} was already destroyed")
    handle._content = _DESTROYED


def read_data_type(dataType: int) -> DType:
    data_type = member(aclDataType, dataType, "dataType")
    if data_type not in DTYPES:
        raise Refusal(f"dataType is {data_type.name}, a dtype that no operator takes")
    return DTYPES[data_type]


# ---- Scalars ----


class aclScalar(OperandHandle):
    """What `aclCreateScalar` returns."""

    __slots__ = ()


def _cast(value: Any, code: DType) -> Any:
    """As a C cast would, except that what C leaves undefined is refused."""
    if isinstance(value, np.ndarray) and value.size == 1:  # in C the value comes by pointer
        value = value.flat[0]
    source = read(value, "value", Use.COPYABLE)
    if not source.is_scalar or source.dtype_code not in INPUTS:
        raise Refusal(f"value is {shown(value)}; it must be a bool, an integer or a float")
    dtype = to_numpy(code)
    if code == BOOL or code in COMPLEX:
        return dtype.type(value)
    if source.dtype_code in FLOATS and code in INTEGERS:
        limits = np.iinfo(dtype)
        if not (math.isfinite(value) and limits.min <= int(value) <= limits.max):
            raise Refusal(f"value is {value}, outside the range of {dtype}")
        return dtype.type(int(value))
    return cast_scalar(source, dtype)


def aclCreateScalar(value: object, dataType: int) -> aclScalar:
    """`value`, cast to `dataType`. This never fails: the first phase reports a bad scalar."""
    try:
        with ieee_mode():
            return aclScalar(read(_cast(value, read_data_type(dataType)), "value", Use.COPYABLE))
    except Refusal as refusal:
        return aclScalar(f"whose {refusal}")


@returns_status
def aclDestroyScalar(scalar: aclScalar | None) -> None:
    """Destroy a scalar. Executors that were made from it still run."""
    destroy(aclScalar, scalar, "scalar")


# ---- Arrays of integers, which name axes ----


class aclIntArray(Handle):
    """What `aclCreateIntArray` returns."""

    __slots__ = ()


def aclCreateIntArray(values: Iterable[int] | None) -> aclIntArray:
    """A copy of `values`; None gives an empty array. The first phase reports bad values."""
    try:
        return aclIntArray(() if values is None else integers(values, "values"))
    except Refusal as refusal:
        return aclIntArray(f"whose {refusal}")


@returns_status
def aclDestroyIntArray(array: aclIntArray | None) -> None:
    """Destroy an array. Executors that were made from it still run."""
    destroy(aclIntArray, array, "array")


def read_int_array(value: object, name: str) -> tuple[int, ...]:
    """An aclIntArray's values, or those of a plain sequence."""
    return integers(value._open(name) if isinstance(value, aclIntArray) else value, name)
