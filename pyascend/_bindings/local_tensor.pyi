from typing import Self, SupportsIndex

from typing_extensions import disjoint_base

from pyascend._bindings.operand import Operand

@disjoint_base
class TensorBase:
    def __getitem__(self, index: SupportsIndex, /) -> Self:
        """The tensor that starts `index` elements further on, as in Ascend C."""

    def GetSize(self) -> int:
        """The number of elements from here to the end of the array."""

    @property
    def _whole(self) -> Operand | None: ...
    @property
    def _start(self) -> int: ...
    @property
    def _dtype_code(self) -> int: ...
    def _adopt(self, whole: Operand) -> bool: ...
    def _share(self, other: TensorBase) -> None: ...
    def _reinterpreted(self, dtype: int) -> Self: ...
