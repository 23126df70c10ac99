"""Tensors and scalars. Creating one only describes it: the first phase that gets it judges it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pyascend._bindings.executor import HandleBase
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.layout import BadLayout
from pyascend._bindings.operand import Operand, describe
from pyascend._bindings.scalar import cast_scalar
from pyascend._description import Described, Description
from pyascend._dtypes import to_numpy
from pyascend._errors import Refusal, shown
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.constants import DTYPES, PRIVATE_FORMATS, aclDataType, aclFormat
from pyascend._rules.dtypes import BOOL, COMPLEX, FLOATS, INPUTS, INTEGERS, DType
from pyascend.acl._layout import Layout
from pyascend.acl._memory import is_freed, refreshed, region_of
from pyascend.acl._status import instance, integer, integers, member, returns_status


class Handle(HandleBase, Described):
    """Holds an operand, or else why it has none."""

    __slots__ = ("__weakref__", "_destroyed")

    def __init__(self, content: Operand | str) -> None:
        self._content, self._destroyed = content, False

    def _operand(self, name: str, use: Use = Use.BORROWED) -> Operand:
        if isinstance(content := self._content, str):
            raise Refusal(f"{name} is an {type(self).__name__} {content}")
        return refreshed(content, name, use)

    def __description__(self, name: str) -> Description:
        return Description(self._operand(name))

    def _destroy(self) -> None:
        if self._destroyed:
            raise Refusal(f"the {type(self).__name__} was already destroyed")
        self._content, self._destroyed = "that was destroyed", True

    def __repr__(self) -> str:
        content = self._content
        state = content if isinstance(content, str) else f"{content.dtype} {content.shape}"
        return f"<{type(self).__name__} {state}>"


class aclScalar(Handle):
    """What `aclCreateScalar` returns."""

    __slots__ = ()


class aclTensor(Handle):
    """What `aclCreateTensor` returns."""

    __slots__ = ("_layout",)
    _layout: Layout

    def __description__(self, name: str) -> Description:
        operand = self._operand(name)
        dtype, shape, strides = self._layout[:3]
        if isinstance(self._content, Operand) and is_freed(self._content):
            operand = describe(dtype, operand.shape, operand.strides, None, 0, "has freed memory")
        strides = tuple(stride // dtype.itemsize for stride in strides)
        return Description(operand, shape, strides, self._layout.format in PRIVATE_FORMATS)


def _dtype(dataType: int) -> DType:
    data_type = member(aclDataType, dataType, "dataType")
    if data_type not in DTYPES:
        raise Refusal(f"dataType is {data_type.name}, a dtype that no operator takes")
    return DTYPES[data_type]


def _layout(
    viewDims: Any, dataType: int, strides: Any, offset: int, format: int, storageDims: Any
) -> Layout:
    dtype, shape = to_numpy(_dtype(dataType)), integers(viewDims, "viewDims")
    if strides is None:
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    else:
        strides = integers(strides, "strides")
    if len(strides) != len(shape):
        raise Refusal(f"strides is {strides}, but needs one stride for each of viewDims {shape}")
    return Layout(
        dtype,
        shape,
        strides=tuple(stride * dtype.itemsize for stride in strides),
        offset=integer(offset, "offset") * dtype.itemsize,
        format=member(aclFormat, format, "format"),
        storage_shape=None if storageDims is None else integers(storageDims, "storageDims"),
    )


def aclCreateTensor(
    viewDims: Iterable[int],
    dataType: int,
    strides: Iterable[int] | None,
    offset: int,
    format: int,
    storageDims: Iterable[int] | None,
    data: object,
) -> aclTensor:
    """Describe a view of `data`. Strides and offset count elements.

    `strides=None` is row-major, `storageDims=None` is all of `data`, and `data=None` allows a
    first phase without memory. This never fails: the first phase reports a bad description.
    """
    try:
        layout = _layout(viewDims, dataType, strides, offset, format, storageDims)
        region = None if data is None else region_of(data, "data")
        tensor = aclTensor(layout.over(region))
    except BadLayout as error:
        return aclTensor(f"that {error}")
    except Refusal as refusal:
        return aclTensor(f"whose {refusal}")
    tensor._layout = layout
    return tensor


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
            return aclScalar(read(_cast(value, _dtype(dataType)), "value", Use.COPYABLE))
    except Refusal as refusal:
        return aclScalar(f"whose {refusal}")


@returns_status
def aclDestroyTensor(tensor: aclTensor | None) -> None:
    """Destroy the description, not its memory. Executors that were made from it still run."""
    if tensor is not None:
        instance(aclTensor, tensor, "tensor")._destroy()


@returns_status
def aclDestroyScalar(scalar: aclScalar | None) -> None:
    """Destroy a scalar. Executors that were made from it still run."""
    if scalar is not None:
        instance(aclScalar, scalar, "scalar")._destroy()
