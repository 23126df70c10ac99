LEVELS: tuple[str, ...]
SUPPORTED: tuple[str, ...]

def get_isa() -> str:
    """The instruction set in use: "baseline", "avx2" or "avx512". $PYASCEND_ISA caps it."""

def cap_isa(name: str) -> None: ...
