from typing import Any, Self, SupportsIndex

from numpy.typing import NDArray
from typing_extensions import disjoint_base

from pyascend._bindings.operand import Operand

@disjoint_base
class TensorBase:
    def __getitem__(self, index: SupportsIndex, /) -> Self:
        """The tensor that starts `index` elements further on, as in Ascend C."""

    def GetSize(self) -> int:
        """The number of elements from here to the end of the array."""

    def GetValue(self, index: SupportsIndex) -> Any:
        """The element at `index`."""

    @property
    def _whole(self) -> Operand | None: ...
    @property
    def _why_unsound(self) -> str | None: ...
    def _adopt(self, whole: Operand) -> bool: ...
    def _share(self, other: TensorBase) -> None: ...
    def _elements(self) -> NDArray[Any]: ...
    def _reinterpreted(self, dtype: int) -> Self: ...
