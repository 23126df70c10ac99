from collections.abc import Callable
from typing import Any

def make_instruction(name: str, kernel: str) -> Callable[..., Any]: ...
