"""Ascend C's LocalTensor, over host memory."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Never, SupportsIndex, final

import numpy as np

from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.local_tensor import TensorBase
from pyascend._bindings.operand import describe, from_array
from pyascend._bindings.torch_tensors import mark_written
from pyascend._dtypes import from_user
from pyascend._errors import AscendCError, Refusal, shown
from pyascend._interop.basics import Use
from pyascend._interop.borrowing import borrow
from pyascend._interop.reading import note_write, read
from pyascend._interop.torch import why_mode_forbids_writes
from pyascend._rules import dtypes
from pyascend.ascendc._arguments import bounded, check_sound, why_not_local

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


@final
class LocalTensor(TensorBase):
    """A 1-D contiguous array, not copied.

    `t[i]` is the tensor that starts `i` elements further on, as in Ascend C.
    """

    __module__ = "pyascend.ascendc"
    __slots__ = ()

    def __init__(self, array: object) -> None:
        if type(array) is np.ndarray and self._adopt(from_array(array)):
            return
        if self._whole is not None:  # a call in another thread may be using its memory
            raise AscendCError("LocalTensor: it already has an array")
        if isinstance(array, LocalTensor):  # keeps its place, and so its alignment
            check_sound(array._why_unsound, "LocalTensor: array")
            self._share(array)
            return
        try:
            borrowed = borrow(array, "array")
            whole = read(borrowed.array, "array", Use.BORROWED)
        except Refusal as refusal:
            raise AscendCError(f"LocalTensor: {refusal}") from None
        whole.torch_tensor = borrowed.operand.torch_tensor
        whole.watch(borrowed.operand.source)  # whose library is told of writes
        check_sound(whole.why_unsound_now(), "LocalTensor: array")
        if not self._adopt(whole):
            raise AscendCError(why_not_local(whole, "LocalTensor: array"))

    def _checked_index(self, method: str, index: object, highest: int) -> int:
        check_sound(self._why_unsound, f"LocalTensor{method}: self")
        return bounded(index, f"LocalTensor{method}: the index", highest)

    def __iter__(self) -> Never:
        raise TypeError("t[i] is a LocalTensor, not an element; iterate over numpy.asarray(t)")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        part = self._elements()
        with ieee_mode():
            return np.asarray(part, dtype) if copy is None else np.array(part, dtype, copy=copy)

    def __repr__(self) -> str:
        with ieee_mode():
            return f"LocalTensor({np.asarray(self)!r})"

    def SetValue(self, index: SupportsIndex, value: Any) -> None:
        """Set the element at `index`. An integer must fit the width, signed or unsigned."""
        index = self._checked_index(".SetValue", index, self.GetSize() - 1)
        check_sound(why_locked(self), "LocalTensor.SetValue: self")
        try:
            with ieee_mode():
                _store(self._elements(), index, value)
        except Exception as error:  # converting a value can raise anything
            message = f"LocalTensor.SetValue: cannot store {shown(value)}: {error}"
            raise AscendCError(message) from None
        if self._whole is not None:
            mark_written(self._whole.torch_tensor)
            note_write(self._whole.source)

    def ReinterpretCast(self, dtype: Any) -> LocalTensor:
        """The same bytes at the same address, as whole elements of `dtype`."""
        check_sound(self._why_unsound, "LocalTensor.ReinterpretCast: self")
        wanted = "None" if dtype is None else from_user(dtype)  # NumPy takes None for float64
        code = describe(wanted, (), (), None, 0).dtype_code
        if isinstance(wanted, str) or code == dtypes.NO_DTYPE or not wanted.isnative:
            raise AscendCError(
                f"LocalTensor.ReinterpretCast: dtype is {wanted}; it must be one of "
                f"{dtypes.names(dtypes.ALL)}, in native byte order"
            )
        return self._reinterpreted(code)


def why_locked(tensor: LocalTensor) -> str | None:
    """Whether torch allows a write depends on its mode at the time, not when it was wrapped."""
    wrapped = tensor._whole and tensor._whole.torch_tensor
    return None if wrapped is None else why_mode_forbids_writes(wrapped)


def _store(elements: NDArray[Any], index: int, value: Any) -> None:
    if value is None:  # which NumPy would store as NaN or False
        raise TypeError("it is not a number")
    if elements.dtype.kind in "iu":
        value, bits = operator.index(value), 8 * elements.itemsize
        if not -(1 << (bits - 1)) <= value < 1 << bits:
            raise ValueError(f"it does not fit {bits} bits, signed or unsigned")
        elements, value = elements.view(f"u{elements.itemsize}"), value % (1 << bits)
    elements[index] = value
