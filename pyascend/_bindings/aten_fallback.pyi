from types import ModuleType
from typing import Any, final

@final
class Fallback:
    def __init__(self, overload: Any) -> None: ...

def connect(module: ModuleType) -> None: ...
