"""Reads an argument as the device sees it: its dtype, shape and layout, or a scalar's value."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyascend._bindings.operand import Operand, describe, from_plain
from pyascend._calls import dask
from pyascend._calls.messages import as_input
from pyascend._dtypes import from_user, to_numpy
from pyascend._errors import Refusal
from pyascend._interop import torch
from pyascend._interop.basics import Use, is_instance
from pyascend._interop.reading import read
from pyascend._rules.aclnn_forms import CallOption
from pyascend._rules.dtypes import F32, F64, INPUTS, DType
from pyascend._rules.libraries import Library, result_type
from pyascend._rules.limits import SIZE_LIMIT
from pyascend._rules.promotion import Input, Kind
from pyascend._rules.view_copy import is_row_major
from pyascend._shapes import row_major_strides

Shape = tuple[int, ...]

_MAX_SIZE = 2**63 - 1  # of one axis in an operand


class Argument(NamedTuple):
    name: str  # the caller's, such as a, mask or out
    operand: Operand  # for pyascend's own checks
    dtype: DType
    kind: Kind
    shape: Shape
    strides: Shape  # in elements
    has_private_format: bool = False

    @property
    def is_scalar(self) -> bool:
        return self.kind is Kind.SCALAR

    @property
    def is_contiguous(self) -> bool:
        return 0 in self.shape or is_row_major(self.shape, self.strides)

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


def _in_bytes(strides: Shape, itemsize: int) -> Shape:
    """As an operand holds them, which is no larger than the limit."""
    return tuple(min(stride * itemsize, SIZE_LIMIT) for stride in strides)


def from_operand(name: str, operand: Operand) -> Argument:
    dtype, kind = as_input(operand)
    shape, steps, owner = operand.shape, operand.strides, operand.owner
    if operand.ndim > len(shape):  # an operand keeps only as many axes as a tensor may have
        shape = tuple(getattr(owner, "shape", shape + (1,) * (operand.ndim - len(shape))))
        steps = owner.strides if isinstance(owner, np.ndarray) else ()
    # The limit stands for a larger stride in a contiguous tensor with no memory.
    if len(steps) != len(shape) or SIZE_LIMIT in steps:
        return Argument(name, operand, dtype, kind, shape, row_major_strides(shape))
    # NumPy allows a stride that is no whole number of elements. Rounding up keeps it a gap.
    strides = tuple(-(-step // dtype.itemsize) for step in steps)
    return Argument(name, operand, dtype, kind, shape, strides)


def from_scalar(name: str, value: Any) -> Argument:
    """A number, a NumPy scalar or a 0-d array."""
    operand = from_plain(value)
    assert operand is not None
    return from_operand(name, operand)


def new_tensor(name: str, dtype: DType, shape: Shape) -> Argument:
    """A contiguous one, with no memory."""
    strides = row_major_strides(shape)
    operand = describe(to_numpy(dtype), shape, _in_bytes(strides, dtype.itemsize), None, 0)
    return Argument(name, operand, dtype, Kind.TENSOR if shape else Kind.ZERO_D, shape, strides)


def _read_handle(handle: Any, name: str) -> Argument:
    operand, shape, strides, has_private_format = handle.__description__(name)
    shape = tuple(min(size, _MAX_SIZE) for size in shape)
    return Argument(name, operand, *as_input(operand), shape, strides, has_private_format)


def _is_out_of_reach(tensor: Any, use: Use) -> bool:
    """Whether a torch tensor has no host memory, or one that a call would read through a copy."""
    if not tensor.is_cpu or is_instance(tensor, "torch._subclasses.fake_tensor", "FakeTensor"):
        return True
    return use is Use.COPYABLE and torch.is_negated(tensor)


def _describe_torch_tensor(tensor: Any, name: str, use: Use) -> Argument:
    torch.require_dense(tensor, name)
    shape, strides = tuple(tensor.shape), tensor.stride()
    steps = _in_bytes(strides, tensor.element_size())
    operand = describe(from_user(tensor.dtype), shape, steps, None, 0, None, tensor)
    if use is Use.WRITTEN and tensor.requires_grad:
        operand.why_read_only = "requires grad (pass its .detach())"
    return Argument(name, operand, *as_input(operand), shape, strides)


def read_argument(value: Any, name: str, use: Use) -> Argument:
    """Raises Refusal if it is neither a tensor nor a scalar."""
    if is_instance(value, "pyascend.acl", "aclTensor", "aclScalar"):
        return _read_handle(value, name)
    if torch.is_tensor(value) and _is_out_of_reach(value, use):
        return _describe_torch_tensor(value, name, use)
    if dask.is_lazy(value):
        raise Refusal(f"{name} is a lazy Dask array, which allows no out and no in-place form")
    if use is Use.COPYABLE:
        value = dask.wrapped_stand_in(value, name)
    return from_operand(name, read(value, name, use))


def count_hits(mask: Argument, shape: Shape) -> int | None:
    """Of the mask as it is broadcast to that shape. None if it has no data."""
    is_readable = mask.dtype in INPUTS and not mask.operand.why_unsound_now()
    if not is_readable or not mask.operand.has_memory or (array := mask.operand.as_array()) is None:
        return None
    distinct = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return int(np.count_nonzero(distinct)) * math.prod(shape) // max(distinct.size, 1)


def read_dtype(dtype: Any, name: str) -> Argument:
    """A 0-d tensor with no memory, in a dtype that the caller named."""
    return from_operand(name, describe(from_user(dtype), (), (), None, 0))


def torchs_default_float() -> DType:
    module = sys.modules.get("torch")
    return F32 if module is None else read_dtype(module.get_default_dtype(), "").dtype


def with_library_dtype(values: Sequence[Argument], library: CallOption) -> list[Argument]:
    """A chip knows no Python scalars, so two of them take NumPy's or torch's dtype first."""
    if not all(value.operand.is_python_scalar for value in values):
        return list(values)
    a, b = (Input(value.dtype, Kind.PYTHON_SCALAR) for value in values)
    dtype = result_type(a, b, Library.NUMPY)
    if dtype == F64 and library is CallOption.AS_TORCH:
        dtype = torchs_default_float()
    return [value._replace(dtype=dtype) for value in values]
