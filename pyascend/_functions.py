"""The one-call functions, two for each operator, and `explain`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyascend import _dask
from pyascend._engine.door import Door
from pyascend._engine.functions import make_function
from pyascend._errors import Refusal
from pyascend._explain import Explanation, explain_call
from pyascend._operators import OPERATORS, Operator

_DOC = """`a {symbol} b`, element by element, by the rules of CANN's aclnn{cann_name}.

Operands are arrays, CPU tensors or scalars, and broadcast. Returns `out`, or else a
new array of `dtype` (by default {default}). Raises AclnnError if the call is refused.
"""
_IN_PLACE_DOC = """Writes `a {symbol} b` into `a`, in `a`'s dtype, and returns `a`."""


def _door(operator: Operator, in_place: bool) -> Door:
    label, names = operator.name + "_" * in_place, ("a", "b", "a" if in_place else "out")
    return Door(operator, label, names, in_place=in_place, borrows=False)


def _function(door: Door) -> Callable[..., Any]:
    function = make_function(door)
    function.__name__ = function.__qualname__ = door.label
    function.__module__ = "pyascend"
    function.__doc__ = (_IN_PLACE_DOC if door.in_place else _DOC).format(
        default="bool" if door.operator.compares else "the compute dtype", **door.operator._asdict()
    )
    return function


_DOORS = {door.label: door for op in OPERATORS for door in (_door(op, False), _door(op, True))}
FUNCTIONS = {name: _function(door) for name, door in _DOORS.items()}


def explain(
    op: str, a: Any, b: Any, *, out: Any = None, dtype: Any = None, platform: str | None = None
) -> Explanation:
    """What `op`, such as "lt", would do with these operands. Raises as the call would."""
    door = _DOORS.get(op) if isinstance(op, str) else None
    if door is None:
        raise ValueError(f"unknown operator {op!r}; use one of {', '.join(_DOORS)}")
    try:
        if door.in_place and (out is not None or dtype is not None):
            raise Refusal("an in-place call writes into a, so it takes neither out nor dtype")
        if _dask.is_lazy(a) or _dask.is_lazy(b):
            call, lazy = _dask.apply(door, a, b, out, dtype, platform)
            return explain_call(door, call)._replace(shape=lazy.shape)
        return explain_call(door, door.prepare(a, b, out, dtype, platform))
    except Refusal as refusal:
        raise refusal.as_error(op) from refusal.__cause__
