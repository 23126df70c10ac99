from typing import Self, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import Operand

@disjoint_base
class HandleBase:
    _content: object

@disjoint_base
class MemoryBase:
    _bytes: NDArray[np.uint8] | None

@final
class Binding:
    call: CheckedCall
    def __new__(
        cls,
        arguments: tuple[object, ...],
        call: CheckedCall,
        axes: tuple[int, ...] | None = None,
        keepdims: bool = False,
    ) -> Self: ...
    @property
    def axes(self) -> tuple[int, ...] | None: ...
    @property
    def keepdims(self) -> bool: ...
    @property
    def arguments(self) -> tuple[object, ...]: ...
    @property
    def operands(self) -> list[Operand]: ...
    def ready_call(self) -> CheckedCall | None: ...

def bind_if_plain(
    op: int, options: int, in_place: bool, takes_scalar: bool, arguments: tuple[object, ...]
) -> Binding | None: ...
