"""Tensors. Creating one only describes it: the first phase that gets it judges it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from pyascend._bindings.layout import BadLayout, lay_over
from pyascend._bindings.operand import Operand, describe
from pyascend._dtypes import NumpyDType, to_numpy
from pyascend._errors import Refusal
from pyascend._rules.constants import PRIVATE_FORMATS, aclDataType, aclFormat
from pyascend._shapes import row_major_strides
from pyascend.acl._handles import Description, OperandHandle, destroy, read_data_type
from pyascend.acl._memory import Region, is_freed, region_of
from pyascend.acl._status import (
    instance,
    integer,
    integers,
    member,
    null,
    returns_aclnn_status_and,
    returns_status,
)


class Layout(NamedTuple):
    """Where a tensor's elements lie in memory that is given separately."""

    dtype: NumpyDType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    offset: int  # in bytes
    format: aclFormat = aclFormat.ACL_FORMAT_ND
    storage_shape: tuple[int, ...] | None = None

    @classmethod
    def of(cls, operand: Operand) -> Layout:
        """An array's own layout, in memory that starts at its lowest element."""
        axes = zip(operand.shape, operand.strides, strict=True)
        offset = sum((1 - size) * stride for size, stride in axes if stride < 0)
        return cls(operand.dtype, operand.shape, operand.strides, offset)

    @property
    def element_strides(self) -> tuple[int, ...]:
        return tuple(stride // self.dtype.itemsize for stride in self.strides)

    def over(self, region: Region | None) -> Operand:
        """An operand with this layout. If it does not fit, the operand says so."""
        if region is None:
            return lay_over(*self, None)
        return lay_over(*self, region.bytes).within(region.whole)


class aclTensor(OperandHandle):
    """What `aclCreateTensor` returns."""

    __slots__ = ("_layout", "_storage_shape")
    _layout: Layout
    _storage_shape: tuple[int, ...]  # for its getter, which may give less than there is room for

    def __description__(self, name: str) -> Description:
        operand, layout = self._operand(name), self._layout
        if is_freed(operand):
            operand = describe(
                layout.dtype, operand.shape, operand.strides, None, 0, "has freed memory"
            )
        is_private = layout.format in PRIVATE_FORMATS
        return Description(operand, layout.shape, layout.element_strides, is_private)

    def _shrink(self, shape: tuple[int, ...]) -> None:
        """To a result that was written densely from its start, unless it was destroyed since."""
        if isinstance(whole := self._content, Operand):
            strides = row_major_strides(shape, self._layout.dtype.itemsize)
            self._layout = self._layout._replace(shape=shape, strides=strides)
            self._storage_shape = shape
            region = None if whole.owner is None else Region(whole.owner, whole)
            self._content = self._layout.over(region)


def _layout(
    viewDims: Any, dataType: int, strides: Any, offset: int, format: int, storageDims: Any
) -> Layout:
    dtype, shape = to_numpy(read_data_type(dataType)), integers(viewDims, "viewDims")
    strides = row_major_strides(shape) if strides is None else integers(strides, "strides")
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
    tensor._layout, tensor._storage_shape = layout, layout.storage_shape or ()
    return tensor


@returns_status
def aclDestroyTensor(tensor: aclTensor | None) -> None:
    """Destroy the description, not its memory. Executors that were made from it still run."""
    destroy(aclTensor, tensor, "tensor")


# ---- The getters ----


def _live(tensor: object) -> aclTensor:
    if tensor is None:
        raise null("tensor is None")
    tensor = instance(aclTensor, tensor, "tensor")
    tensor._open("tensor")
    return tensor


@returns_aclnn_status_and
def aclGetViewShape(tensor: aclTensor | None) -> tuple[int, ...]:
    """`(status, shape)`. Once a filter has written the tensor, this is the result's shape."""
    return _live(tensor)._layout.shape


@returns_aclnn_status_and
def aclGetStorageShape(tensor: aclTensor | None) -> tuple[int, ...]:
    """`(status, shape)`, which is empty if the tensor was created without one."""
    return _live(tensor)._storage_shape


@returns_aclnn_status_and
def aclGetViewStrides(tensor: aclTensor | None) -> tuple[int, ...]:
    """`(status, strides)`, in elements."""
    return _live(tensor)._layout.element_strides


@returns_aclnn_status_and
def aclGetViewOffset(tensor: aclTensor | None) -> int:
    """`(status, offset)`, in elements."""
    layout = _live(tensor)._layout
    return layout.offset // layout.dtype.itemsize


@returns_aclnn_status_and
def aclGetFormat(tensor: aclTensor | None) -> aclFormat:
    """`(status, format)`."""
    return _live(tensor)._layout.format


@returns_aclnn_status_and
def aclGetDataType(tensor: aclTensor | None) -> aclDataType:
    """`(status, dataType)`."""
    return aclDataType[_live(tensor)._open("tensor").dtype_code.acl_name]
