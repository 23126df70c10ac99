"""Rewrites of mask indexing that do not make the host wait.

One is given only if it keeps the values and the gradients, and has no finding on that chip.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import torch

from pyascend._rules.platforms import Platform
from pyascend.torch._audit.chip import is_clean
from pyascend.torch._audit.npu_call import NpuCall, dtype_name
from pyascend.torch._audit.waits import MaskIndex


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
        return _meta(self.mask_shape, torch.bool)

    def mask_calls(self) -> list[NpuCall]:
        mask = _meta(self.mask_shape, self.mask_dtype)
        return [] if self.mask_dtype == torch.bool else [NpuCall("ne", (mask, 0))]

    def where(self) -> NpuCall:
        a = _meta(self.shape, self.dtype)
        return NpuCall("where", (self.new_mask(), a, a))


class _Rewrite(NamedTuple):
    code: str
    calls: list[NpuCall]  # that it makes, and its derivative too
    remark: str = ""


def _meta(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="meta")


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


def for_scalar(index: MaskIndex, value: torch.Tensor, chip: Platform) -> str:
    """`a[mask] = 2.5`. torch has already made the scalar a tensor of the dtype of `a`."""
    indexed, number = Indexed.of(index), 0 if value.is_meta else value.item()
    # An assignment of -1e9 in float16 stores an infinity, whereas a fill would refuse it.
    scalar = f'float("{number}")' if math.isinf(number) else "value"
    fill = NpuCall("masked_fill", (index.a, indexed.new_mask(), number), index.a, in_place=True)
    rewrites = [
        _Rewrite(f"a.masked_fill_({indexed.mask}, {scalar})", [fill]),
        _by_where(indexed, f"a.new_full((), {scalar})"),  # a bare 2.5 would promote integers
    ]
    return _word("it", rewrites, indexed, chip)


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


def for_tensor(index: MaskIndex, values: torch.Tensor, chip: Platform) -> str:
    """`a[mask] = values`."""
    indexed = Indexed.of(index)
    hits = None if index.mask.is_meta else int(index.mask.count_nonzero())
    if values.ndim > len(index.row_shape):
        return "The line must wait: value has an entry for each element that the mask picks."
    # The assignment has dropped any leading axis of size 1, which leaves a view.
    if hits in (1, None) and (values._base is not None or values.is_inference()):
        return (
            "The line must wait if value has an entry for each element that the mask picks. This "
            "call does not show whether it has: run it with a mask that picks several."
        )
    return _word("it", [_by_where(indexed, "value")], indexed, chip)
