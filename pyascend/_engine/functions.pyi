from collections.abc import Callable
from typing import Any

from pyascend._engine.door import Door

def make_function(door: Door) -> Callable[..., Any]: ...
