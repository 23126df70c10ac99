"""The aten overloads that reach our operators or Cast, and the call that torch_npu makes for each.

Aliases such as `less` and `__ior__` are composites, which torch turns into these.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from pyascend._rules.attributes import AXIS, KEEPDIMS
from pyascend._rules.operators import BY_NAME, OPERATORS, Operator, ShapeRule
from pyascend.torch._audit.mask_index import find_mask_index
from pyascend.torch._audit.npu_call import CAST, EQUAL, NpuCall, is_hosts_data, is_plain, stand_in

Reader = Callable[..., NpuCall | None]  # it takes the overload's arguments
_aten = torch.ops.aten


def _elementwise(operator: Operator, *arguments: Any, out: Any = None) -> NpuCall | None:
    inputs, rest = arguments[: len(operator.inputs)], arguments[len(operator.inputs) :]
    if not isinstance(inputs[0], torch.Tensor):  # only the bitwise operators, which commute
        inputs = inputs[::-1]
    attributes = {each.name: value for each, value in zip(operator.attributes, rest, strict=False)}
    if not all(value >= 0 for value in attributes.values()):
        return None  # torch refuses such a tolerance on every device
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
        a, b = stand_in((*a.shape, 1), a.dtype), stand_in([b.numel()], b.dtype)
    return NpuCall("ne" if invert else "eq", (a, b), part_of="isin", gives_result=False)


def _allclose(*arguments: Any) -> NpuCall | None:
    call = _elementwise(BY_NAME["isclose"], *arguments)
    return call and replace(call, part_of="allclose", gives_result=False)


def _equal(a: Any, b: Any) -> NpuCall:
    return NpuCall("eq", (a, b), gives_result=False, torch_name=EQUAL)


# ---- Filters. They only move values, so a chip that takes one gives torch's result. ----


def _nonzero(a: Any, *, out: Any = None) -> NpuCall | None:
    call = NpuCall("argwhere", (a,), gives_result=False, torch_name="nonzero")
    return call if a.ndim else None  # the host reads a 0-d tensor itself


def _masked_select(a: Any, mask: Any, *rest: Any, out: Any = None) -> NpuCall:
    return NpuCall("masked_select", (a, mask), gives_result=False)


def _masked_scatter_(a: Any, mask: Any, source: Any) -> NpuCall:
    return NpuCall("masked_scatter", (a, mask, source), a, in_place=True, gives_result=False)


def _masked_scatter(a: Any, mask: Any, source: Any, *, out: Any = None) -> NpuCall:
    """torch broadcasts both, and then writes into a copy."""
    call = NpuCall("masked_scatter", (a, mask, source), gives_result=False)
    if not call.is_modelled or call.shape is None:
        return call
    return replace(call, inputs=(*(stand_in(call.shape, x.dtype) for x in (a, mask)), source))


def _index(a: Any, indices: Any, *, out: Any = None) -> NpuCall | None:
    if (index := find_mask_index(a, indices)) is None:
        return None
    inputs = index.with_mask_first(), index.mask
    return NpuCall("masked_index", inputs, gives_result=False, hits=index.count_hits())


def _index_put(a: Any, indices: Any, values: Any, *rest: Any, **options: Any) -> NpuCall | None:
    if (call := _index(a, indices)) is None:
        return None
    # The values' shape decides nothing. torch has made a scalar into a 0-d tensor that is no view.
    is_scalar = values.ndim == 0 and values._base is None
    inputs = *call.inputs, False if is_scalar else stand_in([1], values.dtype)
    return replace(call, op="masked_assign", inputs=inputs, out=inputs[0], in_place=True)


def _namesakes() -> Iterator[tuple[Any, Reader]]:
    """torch's operators that have our names."""
    for operator in OPERATORS:
        namesake = getattr(_aten, operator.name, None)
        if operator.shape_rule is ShapeRule.REDUCE:
            yield namesake, partial(_reduction, operator.name)
        elif operator.shape_rule is ShapeRule.BROADCAST:
            # The other overloads of `where` are composites.
            keys = (namesake.self, namesake.self_out) if namesake is _aten.where else (namesake,)
            yield from ((key, partial(_elementwise, operator)) for key in keys)
            if operator.has_in_place:
                yield getattr(_aten, f"{operator.name}_"), partial(_in_place, operator.name)


READERS: dict[Any, Reader] = dict(_namesakes()) | {  # by overload, or by operator for all of them
    _aten._to_copy: _to_copy,
    _aten.copy_: _copy,
    _aten.isnan: _isnan,
    _aten.isinf: _isinf,
    _aten.count_nonzero: _count_nonzero,
    _aten.isin.Tensor_Tensor: _isin,
    _aten.isin.Tensor_Tensor_out: _isin,
    _aten.allclose: _allclose,
    _aten.equal: _equal,
    _aten.nonzero: _nonzero,
    _aten.masked_select: _masked_select,
    _aten.masked_scatter_backward: _masked_select,
    _aten.masked_scatter_: _masked_scatter_,
    _aten.masked_scatter: _masked_scatter,
    _aten.index: _index,
    _aten.index_put: _index_put,
    _aten.index_put_: _index_put,
    _aten._index_put_impl_: _index_put,
}
