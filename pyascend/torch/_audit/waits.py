"""The aten overloads that make the host wait for an NPU, and why each does."""

from __future__ import annotations

from collections.abc import Callable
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

_SIZE = "the result's size depends on the data"
_NO_FIXED_SIZE = "The line must wait for as long as it needs a result of that size."


def host_read(op: str, tensor: torch.Tensor) -> Wait:
    remedy = "The line must wait for as long as Python needs the value."
    return Wait(op, tensor, "Python reads the tensor's data", remedy, is_read=True)


def _reads(op: str) -> WaitReader:
    return lambda a, *args, **kwargs: host_read(op, a)


def _sized_by_data(op: str) -> WaitReader:
    return lambda a, *args, **kwargs: Wait(op, a, _SIZE, _NO_FIXED_SIZE)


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


def _readers() -> dict[Any, WaitReader]:
    aten = torch.ops.aten
    by_operator: dict[Any, WaitReader] = {
        aten.nonzero: _sized_by_data("nonzero"),
        aten.masked_select: _sized_by_data("masked_select"),
        aten.bincount: _sized_by_data("bincount"),
        aten._unique: _sized_by_data("unique"),
        aten._unique2: _sized_by_data("unique"),
        aten.unique_dim: _sized_by_data("unique"),
        aten.unique_consecutive: _sized_by_data("unique_consecutive"),
        aten.unique_dim_consecutive: _sized_by_data("unique_consecutive"),
        aten.masked_scatter_backward: _sized_by_data("masked_select"),
        aten.index_put: _index_put,
        aten.index_put_: _index_put_,
        aten._index_put_impl_: _index_put_,
        aten.one_hot: _one_hot,
        aten._local_scalar_dense: _reads("item"),  # also bool(), int() and float()
        aten.equal: _reads("equal"),
        aten.allclose: _reads("allclose"),
    }
    readers = {
        getattr(operator, form): reader
        for operator, reader in by_operator.items()
        for form in operator.overloads()
    }
    return readers | {
        aten.index.Tensor: _index,
        aten.index.Tensor_out: _index,
        aten.repeat_interleave.Tensor: _repeat_interleave,
        aten.isin.Tensor_Tensor: _isin,
        aten.isin.Tensor_Tensor_out: _isin,
    }


WAIT_READERS = _readers()
