"""Lists and tables, which NumPy joins into one array of one dtype. That must lose nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand
from pyascend._errors import Refusal
from pyascend._rules.dtypes import INPUTS

_NESTING = (list, tuple)
_MAX_DEPTH = 8  # the rank check refuses a deeper list, which may even contain itself


def _items(parts: Sequence[Any], is_wanted: Callable[[type], bool]) -> Iterator[Any]:
    for _ in range(_MAX_DEPTH):
        types = set(map(type, parts))  # spares a long list of numbers a loop in Python
        if wanted := set(filter(is_wanted, types)):
            yield from (part for part in parts if type(part) in wanted)
        if not any(issubclass(cls, _NESTING) for cls in types):
            return
        parts = [item for part in parts if isinstance(part, _NESTING) for item in part]


def arrays_in(parts: Sequence[Any]) -> Iterator[Any]:
    """Whatever is no plain scalar, among nested lists."""
    plain = (*_NESTING, int, float, complex, str, np.generic)
    return _items(parts, lambda cls: not issubclass(cls, plain))


def join_columns(columns: Sequence[Operand], as_objects: Any) -> Any:
    """For a table that converts to objects, as pandas does with nullable or bool columns."""
    if all(column.dtype_code in INPUTS for column in columns):
        with ieee_mode():
            return np.array([column.as_array() for column in columns]).T
    return as_objects


def integers_at_risk(parts: Sequence[Any], whole: Operand) -> Iterable[Any]:
    """The integers among nested lists, unless the joined array shows that all of them fit."""
    if whole.dtype.kind == "f" and (values := whole.as_array()) is not None:
        largest = np.abs(values[np.isfinite(values)]).max(initial=0)
        is_at_risk = largest >= 2 ** (np.finfo(whole.dtype).nmant + 1)
    else:
        is_at_risk = whole.dtype.hasobject  # as it is with an int beyond 64 bits
    return _items(parts, lambda cls: issubclass(cls, int | np.integer)) if is_at_risk else ()


def is_padded(part: Operand, whole: Operand) -> bool:
    """Whether joining has put zeros in front of its bits."""
    return part.dtype.kind in "bu" and part.dtype != whole.dtype


def _keeps_values(part: Operand, dtype: np.dtype[Any]) -> bool:
    values = part.as_array()
    if values is not None and values.dtype.kind in "iu" and dtype.kind == "f":
        # On Linux a long double holds every 64-bit integer.
        return bool(np.array_equal(values.astype(np.longdouble), values.astype(dtype)))
    return bool(np.can_cast(part.dtype, dtype))


def check_part(part: Operand, whole: Operand, name: str) -> None:
    if whole.dtype_code in INPUTS and not _keeps_values(part, whole.dtype):
        raise Refusal(
            f"{name} has a part of dtype {part.dtype}, whose values change when the parts are "
            f"joined as {whole.dtype}; pass the parts one by one, or join them yourself"
        )
