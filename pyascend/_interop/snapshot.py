"""A copy of a view that repeats its elements, as broadcasts and sliding windows do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _without_broadcast(array: NDArray[Any]) -> NDArray[Any]:
    return array[(*(slice(None if stride else 1) for stride in array.strides), ...)]


def _span(array: NDArray[Any]) -> int:
    """The bytes from its lowest element to the end of its highest."""
    axes = zip(array.shape, array.strides, strict=True)
    return sum((size - 1) * abs(stride) for size, stride in axes) + array.itemsize


def repeats_elements(array: NDArray[Any]) -> bool:
    if array.size == 0:
        return False
    return min(_without_broadcast(array).nbytes, _span(array)) < array.nbytes


class Snapshot:
    """Slices like the view, but stores and pickles no more bytes than the view lies in."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim
        distinct = _without_broadcast(array)
        if _span(distinct) >= distinct.nbytes:  # no overlap is left, so close the gaps
            distinct = distinct.copy()
        axes = zip(distinct.shape, distinct.strides, strict=True)
        self._offset = sum((1 - size) * stride for size, stride in axes if stride < 0)
        self._shape, self._strides = distinct.shape, distinct.strides
        self._bytes = np.zeros(_span(distinct), np.uint8)
        self._distinct()[...] = distinct

    def _distinct(self) -> NDArray[Any]:
        return np.ndarray(self._shape, self.dtype, self._bytes, self._offset, self._strides)

    def __getitem__(self, key: Any) -> Any:
        return np.broadcast_to(self._distinct(), self.shape)[key]
