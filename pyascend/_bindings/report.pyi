from contextlib import AbstractContextManager
from typing import Any

from pyascend._bindings.call import CheckedCall

STRATEGIES: tuple[str, ...]
MOVERS: tuple[str, ...]

def read_decision(checked: CheckedCall) -> dict[str, Any]: ...
def forced_draft(number: int) -> AbstractContextManager[None]: ...
