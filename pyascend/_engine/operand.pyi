from typing import Any, final

from numpy.typing import NDArray

@final
class Operand:
    is_scalar: bool
    owner: Any
    torch_tensor: Any
    fault: str | None
    why_read_only: str | None
    @property
    def dtype(self) -> Any: ...
    @property
    def ndim(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def has_memory(self) -> bool: ...
    def as_array(self) -> NDArray[Any] | None: ...

def describe(
    dtype: object,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    memory: NDArray[Any] | None,
    offset: int,
    fault: str | None = None,
    torch_tensor: object = None,
) -> Operand: ...
