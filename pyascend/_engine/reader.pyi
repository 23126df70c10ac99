from enum import IntEnum

from pyascend._engine.operand import Operand

class Use(IntEnum):
    COPYABLE = 0
    BORROWED = 1
    WRITTEN = 2

def read(value: object, name: str, use: Use) -> Operand: ...
def mark_written(torch_tensor: object) -> int: ...
