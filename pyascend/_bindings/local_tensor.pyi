from typing import Any, Never, SupportsIndex, final

from numpy.typing import DTypeLike, NDArray

def bounded(value: object, name: str, highest: int) -> int: ...

@final
class LocalTensor:
    """A 1-D contiguous array, not copied, and taken to start on a 32-byte boundary."""

    def __init__(self, array: object) -> None: ...
    def __getitem__(self, index: SupportsIndex, /) -> LocalTensor:
        """The tensor that starts `index` elements further on, as in Ascend C."""

    def __iter__(self) -> Never: ...
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...
    def GetSize(self) -> int:
        """The number of elements from here to the end of the array."""

    def GetValue(self, index: SupportsIndex) -> Any:
        """The element at `index`."""

    def SetValue(self, index: SupportsIndex, value: object) -> None:
        """Set the element at `index`. An integer must fit the width, signed or unsigned."""
