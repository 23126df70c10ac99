from typing import final

from pyascend._engine.call import Call
from pyascend._operators import Operator

@final
class Door:
    operator: Operator
    label: str
    names: tuple[str, str, str]
    in_place: bool
    def __init__(
        self,
        operator: Operator,
        label: str,
        names: tuple[str, str, str],
        *,
        in_place: bool,
        borrows: bool,
    ) -> None: ...
    def prepare(
        self,
        a: object,
        b: object,
        out: object = None,
        dtype: object = None,
        platform: object = None,
        *,
        allocate: bool = False,
    ) -> Call: ...
