"""The aten overloads that reach our operators or Cast, and the call that torch_npu makes for each.

Aliases such as `less` and `__ior__` are composites, which torch turns into these.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from pyascend._rules.attributes import AXIS, KEEPDIMS
from pyascend._rules.operators import OPERATORS, Operator, ShapeRule
from pyascend.torch._audit.npu_call import CAST, NpuCall, is_hosts_data, is_plain

Reader = Callable[..., NpuCall | None]  # it takes the overload's arguments


def _elementwise(operator: Operator, *arguments: Any, out: Any = None) -> NpuCall:
    inputs, rest = arguments[: len(operator.inputs)], arguments[len(operator.inputs) :]
    if not isinstance(inputs[0], torch.Tensor):  # only the bitwise operators, which commute
        inputs = inputs[::-1]
    attributes = {each.name: value for each, value in zip(operator.attributes, rest, strict=False)}
    return NpuCall(operator.name, inputs, out, attributes=attributes)


def _in_place(op: str, *inputs: Any) -> NpuCall:
    return NpuCall(op, inputs, inputs[0], in_place=True)


def _reduction(
    op: str, a: Any, dim: Any = None, keepdim: bool = False, *, out: Any = None
) -> NpuCall | None:
    if dim is not None and not isinstance(dim, int) and not dim:  # it reduces nothing
        return None
    axes = None if dim is None or a.ndim == 0 else (dim,) if isinstance(dim, int) else tuple(dim)
    return NpuCall(op, (a,), out, attributes={AXIS.name: axes, KEEPDIMS.name: keepdim})


def _cast(a: Any, dtype: Any, device: Any) -> NpuCall | None:
    """A copy between two devices converts on the CPU, and so does a Python number."""
    if not isinstance(a, torch.Tensor) or dtype in (None, a.dtype):
        return None
    is_moved = device is not None and (
        torch.device(device).type != a.device.type or is_hosts_data(a)
    )
    return None if is_moved else NpuCall(CAST, (a,), dtype=dtype, gives_result=False)


def is_double(dtype: Any = None, device: Any = None, **options: Any) -> bool:
    """Whether these are the keywords of `.double()`, for which torch_npu gives float32."""
    return dtype == torch.float64 and device is None


def _to_copy(a: Any, *, dtype: Any = None, device: Any = None, **options: Any) -> NpuCall | None:
    return _cast(a, torch.float32 if is_double(dtype, device) else dtype, device)


def _copy(target: Any, source: Any, non_blocking: bool = False) -> NpuCall | None:
    return _cast(source, target.dtype, target.device)


def _isnan(a: Any, *, out: Any = None) -> NpuCall:
    return NpuCall("ne", (a, a), out, part_of="isnan")


def _isinf(a: Any, *, out: Any = None) -> NpuCall | None:
    call = NpuCall("eq", (a, math.inf), part_of="isinf", gives_result=False)  # of abs(a)
    return call if a.is_floating_point() else None


def _count_nonzero(a: Any, dim: Any = None, *, out: Any = None) -> NpuCall:
    return NpuCall("ne", (a, 0), part_of="count_nonzero", gives_result=False)


def _isin(a: Any, b: Any, *, invert: bool = False, **options: Any) -> NpuCall:
    """Each element is compared with each member of the set."""
    if is_plain(a) and is_plain(b):
        with torch._C._DisableTorchDispatch():
            a = torch.empty((*a.shape, 1), dtype=a.dtype, device="meta")
            b = torch.empty(b.numel(), dtype=b.dtype, device="meta")
    return NpuCall("ne" if invert else "eq", (a, b), part_of="isin", gives_result=False)


def _readers() -> dict[Any, Reader]:
    by_name: dict[str, Reader] = {}  # torch's names, which are ours too
    for operator in OPERATORS:
        if operator.shape_rule is ShapeRule.REDUCE:
            by_name[operator.name] = partial(_reduction, operator.name)
        elif operator.shape_rule is ShapeRule.BROADCAST:
            by_name[operator.name] = partial(_elementwise, operator)
            if operator.has_in_place:
                by_name[f"{operator.name}_"] = partial(_in_place, operator.name)
    by_name |= {"count_nonzero": _count_nonzero, "isnan": _isnan, "isinf": _isinf}

    aten = torch.ops.aten
    readers = {
        getattr(getattr(aten, name), form): reader
        for name, reader in by_name.items()
        for form in getattr(aten, name).overloads()
    }
    for form in set(aten.where.overloads()) - {"self", "self_out"}:  # the others are composites
        del readers[getattr(aten.where, form)]
    return readers | {
        aten._to_copy.default: _to_copy,
        aten.copy_.default: _copy,
        aten.isin.Tensor_Tensor: _isin,
        aten.isin.Tensor_Tensor_out: _isin,
    }


READERS = _readers()
