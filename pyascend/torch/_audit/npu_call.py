"""One call that torch_npu makes into CANN, in terms of torch's tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import torch
from torch._subclasses import FakeTensor

from pyascend._interop.torch import is_tracing
from pyascend._rules.attributes import AXIS, KEEPDIMS
from pyascend._rules.dtypes import ALL
from pyascend._rules.operators import Operator, Role, ShapeRule
from pyascend._verdict.examination import find_operator

CAST = "cast"
EQUAL = "equal"  # the `torch_name` of `torch.equal`, which stands here as `==` on its operands
_KNOWN_DTYPES = frozenset(getattr(torch, dtype.numpy_name) for dtype in ALL)


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether it is strided, with plain numbers for sizes."""
    return tensor.layout == torch.strided and not (
        tensor.is_nested or tensor.is_quantized or tensor._has_symbolic_sizes_strides
    )


def is_hosts_data(tensor: torch.Tensor) -> bool:
    """Whether its memory is NumPy's or a file's, so that a program for an NPU has yet to move it.

    A run on the CPU does not show that move, since `.to("cpu")` does nothing.
    """
    is_ordinary = type(tensor) in (torch.Tensor, torch.nn.Parameter) and is_plain(tensor)
    return is_ordinary and tensor.is_cpu and not tensor.untyped_storage().resizable()


def has_data(tensor: torch.Tensor) -> bool:
    return not (isinstance(tensor, FakeTensor) or tensor.is_meta or is_tracing())


def stand_in(shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    """A contiguous tensor with no data, which no mode sees being made."""
    with torch._C._DisableTorchDispatch():
        return torch.empty(tuple(shape), dtype=dtype, device="meta")


def size_of(tensor: torch.Tensor) -> int:
    return 0 if tensor._has_symbolic_sizes_strides else int(tensor.numel())


def _is_real(value: Any) -> bool:
    return not value.is_complex() if torch.is_tensor(value) else isinstance(value, int | float)


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def word_operand(name: str, value: Any) -> str:
    if not isinstance(value, torch.Tensor):
        return repr(value)
    return f"{name} ({'' if value.ndim else '0-d '}{dtype_name(value.dtype)})"


@dataclass
class NpuCall:
    op: str  # the name of one of our operators, or CAST
    inputs: tuple[Any, ...]  # tensors and Python numbers
    out: torch.Tensor | None = None  # the tensor that is written: the first input, in place
    in_place: bool = False
    dtype: torch.dtype | None = None  # that a cast gives
    attributes: dict[str, Any] = field(default_factory=dict)  # by the names in the operator's row
    part_of: str | None = None  # the torch operator that makes this call, if it is another
    gives_result: bool = True  # false if that operator goes on to compute something else
    hits: int | None = None  # of the mask in `a[mask]`, if it has data
    torch_name: str | None = None  # where torch's name for the operator is not ours

    @property
    def name(self) -> str:
        """As a finding gives it."""
        return self.torch_name or self.op

    @cached_property
    def operator(self) -> Operator:
        return find_operator(f"{self.op}_" if self.in_place else self.op)

    @property
    def _reduces(self) -> bool:
        return self.operator.shape_rule is ShapeRule.REDUCE

    @property
    def compares_with_itself(self) -> bool:
        """As for `isnan`, where the user wrote only one tensor."""
        return self.part_of is not None and self.inputs[0] is self.inputs[-1]

    @property
    def tensors(self) -> list[torch.Tensor]:
        return [value for value in (*self.inputs, self.out) if isinstance(value, torch.Tensor)]

    @property
    def has_data(self) -> bool:
        return all(map(has_data, self.tensors))

    @cached_property
    def unmodelled(self) -> str | None:
        """A word for the operands that no verdict covers, if it has such."""
        if not all(map(_is_real, self.inputs)):
            return "complex"
        if not all(map(is_plain, self.tensors)):
            return "sparse, nested, quantized or symbolic"
        dtypes = {self.dtype, *(tensor.dtype for tensor in self.tensors)} - {None}
        if unknown := dtypes - _KNOWN_DTYPES:
            return dtype_name(unknown.pop())  # such as float8, of which CANN's tables say nothing
        return None

    @property
    def is_modelled(self) -> bool:
        return self.unmodelled is None

    @cached_property
    def values(self) -> list[Any]:
        """The inputs that are more than a mask or a truth value."""
        pairs = zip(self.inputs, self.operator.roles, strict=True)
        return [value for value, role in pairs if role in (Role.PROMOTED, Role.VALUE)]

    def _reduced_shape(self) -> tuple[int, ...] | None:
        sizes = self.inputs[0].shape
        rank = len(sizes)
        axes = self.attributes.get(AXIS.name) or range(rank)
        reduced = {axis % rank for axis in axes if -rank <= axis < rank}
        if len(reduced) != len(axes):
            return None
        if self.attributes.get(KEEPDIMS.name):
            return tuple(1 if axis in reduced else size for axis, size in enumerate(sizes))
        return tuple(size for axis, size in enumerate(sizes) if axis not in reduced)

    @cached_property
    def shape(self) -> tuple[int, ...] | None:
        """Of the result, or of what a filter filters. None if torch refuses the shapes."""
        if self._reduces:
            return self._reduced_shape()
        pairs = zip(self.inputs, self.operator.roles, strict=True)
        shapes = [x.shape for x, role in pairs if torch.is_tensor(x) and role is not Role.SOURCE]
        if self.operator.mask_leads:
            data, mask = shapes
            return tuple(data) if data[: len(mask)] == mask else None
        try:
            result = tuple(reduce(torch._C._infer_size, shapes))
        except RuntimeError:
            return None
        is_input = any(x is self.out for x in self.inputs)
        if self.out is not None and is_input and self.out.shape != result:
            return None  # an input cannot be resized
        return result

    @cached_property
    def signature(self) -> tuple[Any, ...]:
        """All of it that a judgement depends on. It holds no tensor."""
        operands = tuple(
            (x.dtype, x.shape, x.stride()) if isinstance(x, torch.Tensor) else (type(x), x)
            for x in (*self.inputs, self.out)
        )
        options = self.in_place, self.dtype, self.gives_result, self.hits, *self.attributes.items()
        return self.op, self.name, operands, options, torch.get_default_dtype()

    def elements(self) -> int:
        """How many it handles."""
        return math.prod(self.inputs[0].shape if self._reduces else self.shape or ())

    def result_dtype(self) -> torch.dtype | None:
        """That of the `out` that torch_npu passes. None if torch cannot promote the inputs."""
        if self.op == CAST:
            return self.dtype
        if self.operator.shape_rule in (ShapeRule.COMPACT, ShapeRule.EXPAND):
            return None  # it is not the caller's to choose
        if self.out is not None:
            return self.out.dtype
        if self._reduces and self.inputs[0].dtype == torch.uint8:
            return torch.uint8
        if self.operator.result is not None:
            return torch.bool
        if self.operator.roles.count(Role.PROMOTED) == 1:
            return self.values[0].dtype
        return self.promoted_dtype()

    def promoted_dtype(self) -> torch.dtype | None:
        """In which torch brings two inputs together. None if there are no such two, or it fails."""
        if self.operator.roles.count(Role.PROMOTED) != 2:
            return None
        try:
            return torch.result_type(*self.values)
        except RuntimeError:
            return None

    def word(self, operands: list[str]) -> str:
        """The call as Python, with these words for its inputs."""
        symbol = None if self.torch_name else self.operator.symbol
        if not symbol:
            return f"{self.name}({', '.join(operands)})"
        return f" {symbol} ".join(operands) if len(operands) == 2 else symbol + operands[0]

    def __str__(self) -> str:
        if self.dtype is not None:
            return f"{word_operand('a', self.inputs[0])} to {dtype_name(self.dtype)}"
        if self.operator.mask_leads:
            return f"a[mask]{' = value' * self.in_place}, with {word_operand('a', self.inputs[0])}"
        names = [parameter.name for parameter in self.operator.inputs]
        if self.compares_with_itself:
            names = ["a"] * len(names)
        text = self.word(list(map(word_operand, names, self.inputs)))
        if self.part_of is not None:
            return f"{text}, which an NPU runs for {self.part_of}"
        if self.out is None:
            return text
        return f"{text}, {'in place' if self.in_place else 'into ' + word_operand('out', self.out)}"
