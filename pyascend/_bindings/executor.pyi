import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from pyascend._bindings.call import CheckedCall

@disjoint_base
class HandleBase:
    _content: object

@disjoint_base
class MemoryBase:
    _bytes: NDArray[np.uint8] | None

def check_if_plain(
    op: int, options: int, takes_scalar: bool, arguments: tuple[object, ...]
) -> CheckedCall | None: ...
def is_ready(call: CheckedCall) -> bool: ...
