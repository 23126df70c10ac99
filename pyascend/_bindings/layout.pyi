from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyascend._bindings.operand import Operand

class BadLayout(Exception): ...

def lay_over(
    dtype: np.dtype[Any],
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    offset: int,
    format: int,
    storage_shape: tuple[int, ...] | None,
    memory: NDArray[Any] | None,
) -> Operand: ...
