"""Rewrites of mask indexing that do not make the host wait.

One is given only if it keeps the values and the gradients, and has no finding on that chip.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch

from pyascend._rules.platforms import Platform
from pyascend.torch._audit.chip import is_clean
from pyascend.torch._audit.history import History
from pyascend.torch._audit.mask_index import MaskIndex
from pyascend.torch._audit.npu_call import NpuCall, dtype_name, has_data, stand_in
from pyascend.torch._audit.origins import ForwardCall
from pyascend.torch._audit.waits import Wait

Remedy = Callable[[Platform], str]  # words a rewrite for that chip, or says why there is none


class _Rewrite(NamedTuple):
    code: str
    calls: list[NpuCall]  # that it makes, and its derivative too
    remark: str = ""


def _broadcast_mask(index: MaskIndex) -> tuple[str, torch.Tensor]:
    """Its code, and a stand-in. Indexing aligns the leading axes, but broadcasting the last."""
    code, added = "mask" if index.mask.dtype == torch.bool else "(mask != 0)", len(index.row_shape)
    mask = stand_in((*index.mask.shape, *[1] * added), torch.bool)
    return f"{code}[...{', None' * added}]" if added else code, mask


def _word(line: str, rewrites: list[_Rewrite], index: MaskIndex, chip: Platform) -> str:
    mask = stand_in(index.mask.shape, index.mask.dtype)
    making_bool = [] if mask.dtype == torch.bool else [NpuCall("ne", (mask, 0))]
    for code, calls, remark in rewrites:
        if all(is_clean(call, chip) for call in (*making_bool, *calls)):
            return f"Write {line} as `{code}`, which keeps the values and the gradients{remark}."
    return (
        f"The line must wait: in {dtype_name(index.a.dtype)}, each rewrite that does not would "
        "have a finding of its own on this chip."
    )


def _where(index: MaskIndex) -> tuple[str, NpuCall]:
    """The code of its mask, and the call."""
    (code, mask), a = _broadcast_mask(index), stand_in(index.a.shape, index.a.dtype)
    return code, NpuCall("where", (mask, a, a))


def _by_where(index: MaskIndex, values: str) -> _Rewrite:
    mask, where = _where(index)
    return _Rewrite(f"a.copy_(torch.where({mask}, {values}, a))", [where])


def _for_scalar(index: MaskIndex, number: float, chip: Platform) -> str:
    """`a[mask] = 2.5`. torch has already converted the number to the dtype of `a`."""
    (code, mask), line, scalar = _broadcast_mask(index), "it", "value"
    # An assignment of -1e9 in float16 stores an infinity, whereas a fill would refuse it.
    if math.isinf(number):
        line = f"it, for a value that is {number} in {dtype_name(index.a.dtype)},"
        scalar = f'float("{number}")'
    fill = NpuCall("masked_fill", (index.a, mask, number), index.a, in_place=True)
    rewrites = [
        _Rewrite(f"a.masked_fill_({code}, {scalar})", [fill]),
        _by_where(index, f"a.new_full((), {scalar})"),  # a bare 2.5 would promote integers
    ]
    return _word(line, rewrites, index, chip)


def _for_copy(index: MaskIndex, chip: Platform) -> str:
    """`a[mask] = b[mask]`."""
    return _word(f"{index.word('a')} = {index.word('b')}", [_by_where(index, "b")], index, chip)


def for_sum(index: MaskIndex, chip: Platform) -> list[str]:
    """`a[mask].sum()`. Multiplying by the mask would let a NaN outside it through."""
    (mask, where), zero = _where(index), "False" if index.a.dtype == torch.bool else "0"
    remark = ", but for the order in which it adds" if index.a.is_floating_point() else ""
    rewrite = _Rewrite(f"torch.where({mask}, a, {zero}).sum()", [where], remark)
    return [_word(f"{index.word('a')}.sum()", [rewrite], index, chip)]


def _for_each_hit(index: MaskIndex, values: torch.Tensor, hits: int | None, chip: Platform) -> str:
    """masked_scatter_ uses its source up in order, and never broadcasts it."""
    must_wait = "The line must wait, since value has an entry for each hit"
    # An axis of one hit might be meant to broadcast over many.
    if hits == 1 or values.shape != (*index.a.shape[: index.axis], hits, *index.row_shape):
        return f"{must_wait}, but not in the shape that masked_scatter_ needs."
    if torch.is_grad_enabled() and values.requires_grad:
        return f"{must_wait}: masked_scatter_ would only move the wait to the backward pass."
    a, (code, mask), rewrites = index.a, _broadcast_mask(index), []
    zeroing = NpuCall("masked_fill", (stand_in(a.shape, a.dtype), mask, 0))
    derivative = [zeroing] if a.requires_grad else []
    for text, given in ((code, mask), (f"{code}.expand_as(a)", stand_in(a.shape, torch.bool))):
        scatter = NpuCall("masked_scatter", (a, given, values), a, in_place=True)
        rewrites.append(_Rewrite(f"a.masked_scatter_({text}, value)", [scatter, *derivative]))
    return _word("it", rewrites, index, chip)


def _for_tensor(index: MaskIndex, values: torch.Tensor, chip: Platform) -> str:
    """`a[mask] = values`."""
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
    return _word("it", [_by_where(index, value)], index, chip)


def find_remedy(wait: Wait, forward: ForwardCall | None, history: History) -> tuple[str, Remedy]:
    """With a name for the call's form, as each form of a line is worded once."""
    index, values = wait.indexing, wait.values
    if forward is not None and forward.is_builtin:
        return "", lambda chip: "It must wait, as this is torch's own derivative."
    if index is None or values is None or not index.can_be_rewritten:
        return "", lambda chip: wait.remedy
    dtype = index.a.dtype
    if values.dtype != dtype:  # which `where` would promote
        return "other dtype", lambda chip: "The line must wait until value has the dtype of a."
    if values.ndim == 0 and history.is_literal(values):
        number = values.item() if has_data(values) else 0
        form = f"{dtype} {number if math.isinf(number) else 'scalar'}"
        return form, partial(_for_scalar, index, number)
    source = history.selection_that_gave(values)
    if source is not None and source.picks_as(index):
        return f"{dtype} copy", partial(_for_copy, index)
    return f"{dtype} of rank {values.ndim}", partial(_for_tensor, index, values)
