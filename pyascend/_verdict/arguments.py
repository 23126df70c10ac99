"""Reads an argument as the device sees it: its dtype, shape and layout, or a scalar's value."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pyascend._bindings.operand import Operand, describe, from_plain
from pyascend._calls import dask
from pyascend._calls.messages import as_input
from pyascend._description import Described
from pyascend._dtypes import from_user, to_numpy
from pyascend._errors import Refusal
from pyascend._interop import torch
from pyascend._interop.basics import Use, is_instance
from pyascend._interop.reading import read
from pyascend._rules.dtypes import DType
from pyascend._rules.limits import SIZE_LIMIT
from pyascend._rules.resolution import Input, Kind
from pyascend._rules.view_copy import is_row_major

Shape = tuple[int, ...]

_MAX_SIZE = 2**63 - 1  # of one axis in an operand


class Argument(NamedTuple):
    name: str  # the caller's, such as a, mask or out
    operand: Operand  # for pyascend's own checks
    dtype: DType
    kind: Kind
    shape: Shape
    strides: Shape | None = None  # in elements; None if it is contiguous
    has_private_format: bool = False

    @property
    def is_scalar(self) -> bool:
        return self.kind is Kind.SCALAR

    @property
    def is_contiguous(self) -> bool:
        return self.strides is None

    @property
    def input(self) -> Input:
        return Input(self.dtype, self.kind)

    @property
    def value(self) -> int | float:
        """A real scalar's, or that of a 0-d array which holds one, as a Python number."""
        array = self.operand.as_array()
        assert array is not None
        number: int | float = array.item()
        return number


def _unless_contiguous(shape: Shape, strides: Shape) -> Shape | None:
    return None if is_row_major(shape, strides) else strides


def from_operand(name: str, operand: Operand) -> Argument:
    dtype, kind = as_input(operand)
    shape, steps = operand.shape, operand.strides
    if operand.ndim > len(shape):  # an operand keeps only as many axes as a tensor may have
        if not isinstance(operand.owner, np.ndarray) or operand.owner.ndim != operand.ndim:
            whole = getattr(operand.owner, "shape", shape + (1,) * (operand.ndim - len(shape)))
            return Argument(name, operand, dtype, kind, tuple(whole))
        shape, steps = operand.owner.shape, operand.owner.strides
    if SIZE_LIMIT in steps:  # it stands for a larger stride in a contiguous tensor with no memory
        return Argument(name, operand, dtype, kind, shape)
    # NumPy allows a stride that is no whole number of elements. Rounding up keeps it a gap.
    strides = tuple(-(-step // dtype.itemsize) for step in steps)
    return Argument(name, operand, dtype, kind, shape, _unless_contiguous(shape, strides))


def from_scalar(name: str, value: Any) -> Argument:
    """A number, a NumPy scalar or a 0-d array."""
    operand = from_plain(value)
    assert operand is not None
    return from_operand(name, operand)


def new_tensor(name: str, dtype: DType, shape: Shape) -> Argument:
    """A contiguous one, with no memory."""
    strides, stride = [], dtype.itemsize
    for size in reversed(shape):
        strides.append(min(stride, SIZE_LIMIT))
        stride *= size
    operand = describe(to_numpy(dtype), shape, tuple(reversed(strides)), None, 0)
    return Argument(name, operand, dtype, Kind.TENSOR if shape else Kind.ZERO_D, shape)


def _read_handle(handle: Described, name: str) -> Argument:
    operand, shape, strides, has_private_format = handle.__description__(name)
    shape = tuple(min(size, _MAX_SIZE) for size in shape)
    gaps = _unless_contiguous(shape, strides)
    return Argument(name, operand, *as_input(operand), shape, gaps, has_private_format)


def _is_out_of_reach(tensor: Any, use: Use) -> bool:
    """Whether a torch tensor has no host memory, or one that a call would read through a copy."""
    if not tensor.is_cpu or is_instance(tensor, "torch._subclasses.fake_tensor", "FakeTensor"):
        return True
    return use is Use.COPYABLE and torch.is_negated(tensor)


def _describe_torch_tensor(tensor: Any, name: str, use: Use) -> Operand:
    torch.require_dense(tensor, name)
    itemsize = tensor.element_size()
    strides = tuple(min(stride * itemsize, SIZE_LIMIT) for stride in tensor.stride())
    operand = describe(from_user(tensor.dtype), tuple(tensor.shape), strides, None, 0)
    if use is Use.WRITTEN and tensor.requires_grad:
        operand.why_read_only = "requires grad (pass its .detach())"
    return operand


def read_argument(value: Any, name: str, use: Use) -> Argument:
    """Raises Refusal if it is neither a tensor nor a scalar."""
    if isinstance(value, Described):
        return _read_handle(value, name)
    if torch.is_tensor(value) and _is_out_of_reach(value, use):
        described = from_operand(name, _describe_torch_tensor(value, name, use))
        shape = tuple(value.shape)
        return described._replace(shape=shape, strides=_unless_contiguous(shape, value.stride()))
    if dask.is_lazy(value):
        raise Refusal(f"{name} is a lazy Dask array, which allows no out and no in-place form")
    if use is Use.COPYABLE:
        value = dask.wrapped_stand_in(value, name)
    return from_operand(name, read(value, name, use))
