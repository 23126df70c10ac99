"""The aten overloads of our operators, and the aclnn call that torch_npu makes for each."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch._subclasses import FakeTensor

from pyascend._interop.torch import is_tracing
from pyascend._rules.operators import OPERATORS, Operator

# Aliases such as `less` and `__ior__` are composites, which torch turns into these.
_FORMS = ("Tensor", "Scalar", "Scalar_Tensor", "Tensor_out", "Scalar_out", "Scalar_Tensor_out")


class AtenCall(NamedTuple):
    operator: Operator
    a: torch.Tensor
    b: Any  # a tensor, or a Python number
    out: torch.Tensor | None  # the tensor that is written: `a` itself in place
    in_place: bool
    has_data: bool  # unlike meta and fake tensors

    @property
    def tensors(self) -> list[torch.Tensor]:
        return [value for value in (self.a, self.b, self.out) if isinstance(value, torch.Tensor)]

    @property
    def is_modelled(self) -> bool:
        """Whether its inputs are real, and its tensors strided with plain numbers for sizes."""
        inputs_are_real = not self.a.is_complex() and (
            not self.b.is_complex() if torch.is_tensor(self.b) else isinstance(self.b, int | float)
        )
        return inputs_are_real and all(
            tensor.layout == torch.strided
            and not tensor.is_nested
            and not tensor.is_quantized
            and not tensor._has_symbolic_sizes_strides
            for tensor in self.tensors
        )

    def shape(self) -> tuple[int, ...] | None:
        """Of the result. None if torch refuses the shapes, which it does on every device."""
        shape, other = tuple(self.a.shape), tuple(getattr(self.b, "shape", ()))
        try:
            result = shape if other in (shape, ()) else tuple(torch.broadcast_shapes(shape, other))
        except RuntimeError:
            return None
        for value, its_shape in ((self.a, shape), (self.b, other)):
            if value is self.out and its_shape != result:  # an input cannot be resized
                return None
        return result

    def result_dtype(self) -> torch.dtype | None:
        """That of the `out` that torch_npu passes. None if torch cannot promote the inputs."""
        if self.out is not None:
            return self.out.dtype
        try:
            return torch.bool if self.operator.compares else torch.result_type(self.a, self.b)
        except RuntimeError:
            return None

    def __str__(self) -> str:
        other = f"b ({_kind(self.b)})" if isinstance(self.b, torch.Tensor) else repr(self.b)
        text = f"a ({_kind(self.a)}) {self.operator.symbol} {other}"
        if self.out is None:
            return text
        return f"{text}, in place" if self.in_place else f"{text}, into out ({_kind(self.out)})"


def _kind(tensor: torch.Tensor) -> str:
    dtype = str(tensor.dtype).removeprefix("torch.")
    return dtype if tensor.ndim else f"0-d {dtype}"


def _overloads() -> dict[Any, tuple[Operator, bool]]:
    found = {}
    for operator in OPERATORS:
        for name, in_place in ((operator.name, False), (f"{operator.name}_", True)):
            packet = getattr(torch.ops.aten, name)
            for form in set(_FORMS).intersection(packet.overloads()):
                found[getattr(packet, form)] = operator, in_place
    return found


OVERLOADS = _overloads()


def read_call(overload: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> AtenCall:
    operator, in_place = OVERLOADS[overload]
    a, b = args
    if not isinstance(a, torch.Tensor):  # only the bitwise operators, which commute, allow it
        a, b = b, a
    out = a if in_place else kwargs.get("out")
    is_hollow = any(isinstance(x, FakeTensor) or getattr(x, "is_meta", False) for x in (a, b, out))
    return AtenCall(operator, a, b, out, in_place, has_data=not (is_hollow or is_tracing()))
