"""Writes the one-call functions, two for each operator, for src/python/functions.pyx to include.

Each is a function of its own, so that it has its own name in errors.
"""

import sys
from pathlib import Path

from tables import NOTICE, operators

TEMPLATE = '''
def {name}(a, b, *, out=None, dtype=None, platform=None):
    """`a {symbol} b`, element by element, by the rules of CANN's aclnn{cann_name}.

    Operands are arrays, CPU tensors or scalars, and broadcast. Returns `out`, or else a
    new array of `dtype` (by default {result}). Raises AclnnError if the call is refused.
    """
    return call_operator("{name}", {index}, a, b, out, dtype, platform)


def {name}_(a, b, *, platform=None):
    """Writes `a {symbol} b` into `a`, in `a`'s dtype, and returns `a`."""
    return call_operator("{name}_", {index}, a, b, a, None, platform)


{name}.__module__ = {name}_.__module__ = "pyascend"
'''


def source() -> str:
    parts = [f"# {NOTICE}"]
    for index, operator in enumerate(operators.OPERATORS):
        result = "bool" if operator.compares else "the compute dtype"
        parts.append(TEMPLATE.format(index=index, result=result, **operator._asdict()))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source(), encoding="utf-8")
