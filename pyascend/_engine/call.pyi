from typing import final

from pyascend._engine.operand import Operand

@final
class Call:
    a: Operand
    b: Operand
    out: Operand
    workspace_size: int
    empty: bool
    constant: bool
    wraps: bool
    platform: int
    @property
    def has_memory(self) -> bool: ...
    def touches(self, memory: Operand) -> bool: ...
    def run(self, workspace: object = None) -> int: ...
