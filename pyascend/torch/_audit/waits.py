"""The aten overloads that make the host wait for an NPU, and why each does."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch

from pyascend.torch._audit.mask_index import MaskIndex, find_mask_index


class Wait(NamedTuple):
    op: str  # as the finding names it
    tensor: torch.Tensor  # whose data the host waits for
    cause: str
    remedy: str  # or why there is none; rewrites.py may know better
    is_read: bool = False  # of a value, which is a finding only in code for graph capture
    indexing: MaskIndex | None = None
    assigns: bool = False  # through that index
    values: torch.Tensor | None = None  # that are assigned, if a rewrite could do the same

    def __str__(self) -> str:
        if self.indexing is None:
            return self.op
        return self.indexing.word("a") + " = value" * self.assigns


WaitReader = Callable[..., Wait | None]  # it takes the overload's arguments
_aten = torch.ops.aten

_SIZE = "the result's size depends on the data"
_NO_FIXED_SIZE = "The line must wait for as long as it needs a result of that size."


def host_read(op: str, a: torch.Tensor, *args: Any) -> Wait:
    remedy = "The line must wait for as long as Python needs the value."
    return Wait(op, a, "Python reads the tensor's data", remedy, is_read=True)


def _sized_by_data(op: str, a: torch.Tensor, *args: Any, **kwargs: Any) -> Wait:
    return Wait(op, a, _SIZE, _NO_FIXED_SIZE)


def _index(a: Any, indices: Any, *, out: Any = None) -> Wait | None:
    index = find_mask_index(a, indices)
    return index and Wait("masked_index", index.mask, _SIZE, _NO_FIXED_SIZE, indexing=index)


def _index_put(a: Any, indices: Any, *args: Any, **kwargs: Any) -> Wait | None:
    index = find_mask_index(a, indices)
    cause = "the mask becomes a list of indices whose length depends on the data"
    remedy = "The line must wait, as no operator of fixed size does the same."
    return index and Wait("masked_assign", index.mask, cause, remedy, indexing=index, assigns=True)


def _index_put_(
    a: Any, indices: Any, values: Any, accumulate: bool = False, unsafe: bool = False
) -> Wait | None:
    wait = _index_put(a, indices)
    return wait if wait is None or accumulate else wait._replace(values=values)


def _one_hot(a: Any, num_classes: int = -1) -> Wait | None:
    remedy = "It must wait unless you know the number of classes, and pass it as num_classes."
    return Wait("one_hot", a, _SIZE, remedy) if num_classes == -1 else None


def _repeat_interleave(repeats: Any, *, output_size: Any = None, out: Any = None) -> Wait | None:
    remedy = "It must wait unless you know the sum of the repeats, and pass it as output_size."
    return Wait("repeat_interleave", repeats, _SIZE, remedy) if output_size is None else None


def _isin(a: Any, members: Any, **options: Any) -> Wait | None:
    is_large = a.numel() > 0 and members.numel() >= int(10 * a.numel() ** 0.145)  # torch's rule
    cause = "for so large a set it calls unique, and " + _SIZE
    return Wait("isin", a, cause, "It must wait unless the set is smaller.") if is_large else None


WAIT_READERS: dict[Any, WaitReader] = {  # by overload, or by operator for all of them
    _aten.nonzero: partial(_sized_by_data, "nonzero"),
    _aten.masked_select: partial(_sized_by_data, "masked_select"),
    _aten.masked_scatter_backward: partial(_sized_by_data, "masked_select"),
    _aten.bincount: partial(_sized_by_data, "bincount"),
    _aten._unique: partial(_sized_by_data, "unique"),
    _aten._unique2: partial(_sized_by_data, "unique"),
    _aten.unique_dim: partial(_sized_by_data, "unique"),
    _aten.unique_consecutive: partial(_sized_by_data, "unique_consecutive"),
    _aten.unique_dim_consecutive: partial(_sized_by_data, "unique_consecutive"),
    _aten.index: _index,
    _aten.index_put: _index_put,
    _aten.index_put_: _index_put_,
    _aten._index_put_impl_: _index_put_,
    _aten.one_hot: _one_hot,
    _aten.repeat_interleave.Tensor: _repeat_interleave,
    _aten.isin.Tensor_Tensor: _isin,
    _aten.isin.Tensor_Tensor_out: _isin,
    _aten._local_scalar_dense: partial(host_read, "item"),  # also bool(), int() and float()
    _aten.equal: partial(host_read, "equal"),
    _aten.allclose: partial(host_read, "allclose"),
}
