from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from pyascend._rules.dtypes import DType

NUMPY_DTYPES: tuple[np.dtype[Any], ...]

@final
class Operand:
    owner: Any
    torch_tensor: Any
    unknown_dtype: object
    fault: str | None
    why_read_only: str | None
    @property
    def dtype(self) -> Any: ...
    @property
    def dtype_code(self) -> DType: ...
    @property
    def is_scalar(self) -> bool: ...
    @property
    def is_beyond_64_bits(self) -> bool: ...
    @property
    def ndim(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def has_memory(self) -> bool: ...
    def current_fault(self) -> str | None: ...
    def as_array(self) -> NDArray[Any] | None: ...

def from_plain(value: object) -> Operand | None: ...
def from_array(array: NDArray[Any]) -> Operand: ...
def beyond_64_bits(is_negative: bool) -> Operand: ...
def describe(
    dtype: object,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    memory: NDArray[Any] | None,
    offset: int,
    fault: str | None = None,
    torch_tensor: object = None,
) -> Operand: ...
