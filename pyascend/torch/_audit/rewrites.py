"""Rewrites of mask indexing that do not make the host wait.

One is given only if it keeps the values and the gradients, and has no finding on that chip.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import torch

from pyascend._rules.platforms import Platform
from pyascend.torch._audit.chip import is_clean
from pyascend.torch._audit.mask_index import MaskIndex
from pyascend.torch._audit.npu_call import NpuCall, dtype_name, stand_in


class Indexed(NamedTuple):
    """What a rewrite must know of a MaskIndex, without its tensors."""

    shape: tuple[int, ...]
    dtype: torch.dtype
    axis: int
    mask_id: int
    mask_dtype: torch.dtype
    mask_shape: tuple[int, ...]  # with an axis of size 1 for each of `a` that follows the mask's
    added_axes: int
    text: str  # with {} for the tensor's name

    @classmethod
    def of(cls, index: MaskIndex) -> Indexed:
        a, mask, added = index.a, index.mask, len(index.row_shape)
        shape, text = (*mask.shape, *[1] * added), index.word("{}")
        return cls(tuple(a.shape), a.dtype, index.axis, mask._cdata, mask.dtype, shape, added, text)

    @property
    def mask(self) -> str:
        """Indexing aligns a mask with the leading axes, but broadcasting with the last."""
        name = "mask" if self.mask_dtype == torch.bool else "(mask != 0)"
        return f"{name}[...{', None' * self.added_axes}]" if self.added_axes else name

    def new_mask(self) -> torch.Tensor:
        return stand_in(self.mask_shape, torch.bool)

    def mask_calls(self) -> list[NpuCall]:
        mask = stand_in(self.mask_shape, self.mask_dtype)
        return [] if self.mask_dtype == torch.bool else [NpuCall("ne", (mask, 0))]

    def where(self) -> NpuCall:
        a = stand_in(self.shape, self.dtype)
        return NpuCall("where", (self.new_mask(), a, a))


class _Rewrite(NamedTuple):
    code: str
    calls: list[NpuCall]  # that it makes, and its derivative too
    remark: str = ""


def _word(line: str, rewrites: list[_Rewrite], indexed: Indexed, chip: Platform) -> str:
    for code, calls, remark in rewrites:
        if all(is_clean(call, chip) for call in (*indexed.mask_calls(), *calls)):
            return f"Write {line} as `{code}`, which keeps the values and the gradients{remark}."
    return (
        f"The line must wait: in {dtype_name(indexed.dtype)}, each rewrite that does not would "
        "have a finding of its own on this chip."
    )


def _by_where(indexed: Indexed, values: str) -> _Rewrite:
    return _Rewrite(f"a.copy_(torch.where({indexed.mask}, {values}, a))", [indexed.where()])


def for_scalar(index: MaskIndex, number: float, chip: Platform) -> str:
    """`a[mask] = 2.5`. torch has already converted the number to the dtype of `a`."""
    indexed, line, scalar = Indexed.of(index), "it", "value"
    # An assignment of -1e9 in float16 stores an infinity, whereas a fill would refuse it.
    if math.isinf(number):
        line = f"it, for a value that is {number} in {dtype_name(indexed.dtype)},"
        scalar = f'float("{number}")'
    fill = NpuCall("masked_fill", (index.a, indexed.new_mask(), number), index.a, in_place=True)
    rewrites = [
        _Rewrite(f"a.masked_fill_({indexed.mask}, {scalar})", [fill]),
        _by_where(indexed, f"a.new_full((), {scalar})"),  # a bare 2.5 would promote integers
    ]
    return _word(line, rewrites, indexed, chip)


def for_copy(indexed: Indexed, chip: Platform) -> str:
    """`a[mask] = b[mask]`."""
    line = f"{indexed.text.format('a')} = {indexed.text.format('b')}"
    return _word(line, [_by_where(indexed, "b")], indexed, chip)


def for_sum(indexed: Indexed, chip: Platform) -> list[str]:
    """`a[mask].sum()`. Multiplying by the mask would let a NaN outside it through."""
    zero = "False" if indexed.dtype == torch.bool else "0"
    remark = ", but for the order in which it adds" if indexed.dtype.is_floating_point else ""
    rewrite = _Rewrite(f"torch.where({indexed.mask}, a, {zero}).sum()", [indexed.where()], remark)
    return [_word(f"{indexed.text.format('a')}.sum()", [rewrite], indexed, chip)]


def _for_each_hit(index: MaskIndex, values: torch.Tensor, hits: int | None, chip: Platform) -> str:
    """masked_scatter_ uses its source up in order, and never broadcasts it."""
    must_wait = "The line must wait, since value has an entry for each hit"
    # An axis of one hit might be meant to broadcast over many.
    if hits == 1 or values.shape != (*index.a.shape[: index.axis], hits, *index.row_shape):
        return f"{must_wait}, but not in the shape that masked_scatter_ needs."
    if torch.is_grad_enabled() and values.requires_grad:
        return f"{must_wait}: masked_scatter_ would only move the wait to the backward pass."
    a, indexed, rewrites = index.a, Indexed.of(index), []
    zeroing = NpuCall("masked_fill", (stand_in(a.shape, a.dtype), indexed.new_mask(), 0))
    derivative = [zeroing] if a.requires_grad else []
    for text, mask in (("", indexed.new_mask()), (".expand_as(a)", stand_in(a.shape, torch.bool))):
        scatter = NpuCall("masked_scatter", (a, mask, values), a, in_place=True)
        code = f"a.masked_scatter_({indexed.mask}{text}, value)"
        rewrites.append(_Rewrite(code, [scatter, *derivative]))
    return _word("it", rewrites, indexed, chip)


def for_tensor(index: MaskIndex, values: torch.Tensor, chip: Platform) -> str:
    """`a[mask] = values`."""
    indexed = Indexed.of(index)
    hits = index.count_hits()
    if values.ndim > len(index.row_shape):
        return _for_each_hit(index, values, hits, chip)
    # The assignment has dropped any leading axis of size 1, which leaves a view.
    if hits in (1, None) and (values._base is not None or values.is_inference()):
        return (
            "The line must wait if value has an entry for each hit. To learn whether it has, the "
            "audit needs a mask with several hits."
        )
    value = "value"
    if values.ndim == 0 and not values.is_cpu:  # where a scalar leaves no trace
        value = "torch.as_tensor(value, dtype=a.dtype, device=a.device)"
    return _word("it", [_by_where(indexed, value)], indexed, chip)
